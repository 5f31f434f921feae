-- A multi-tenant table moves from bigserial to a range of keys for each tenant.
-- No row is rewritten, and the application's statements stay as they are.
\set ON_ERROR_STOP on

-- Before: the tenants' keys are interleaved.
CREATE TABLE invoice (id bigserial PRIMARY KEY, tenant_id int NOT NULL CHECK (tenant_id > 0), total numeric);
CREATE TABLE payment (invoice_id bigint NOT NULL REFERENCES invoice, amount numeric);
INSERT INTO invoice (tenant_id, total) SELECT 1 + n % 3, n FROM generate_series(1, 1000) AS n;
INSERT INTO payment SELECT id, total FROM invoice WHERE id % 10 = 0;

-- The move is one transaction, so no insert falls between the two sources of keys.
BEGIN;

-- An open keyspace needs no set-up for a new tenant.  This one has a billion keys
-- for each of nine million tenants, all small enough for a JavaScript client.
SELECT skgen_create('invoice', partition_size => 1000000000, minimum_value => 0, key_bits => 53);

ALTER TABLE invoice ALTER COLUMN id DROP DEFAULT;
DROP SEQUENCE invoice_id_seq;

-- Attaching moves the keyspace past the old keys, which all lie in partition 0.
SELECT skgen_attach('invoice', 'id', 'invoice', partition_from => 'tenant_id');

COMMIT;

-- After: the same INSERT, and a new key tells its tenant.
INSERT INTO invoice (tenant_id, total) VALUES (1, 10), (2, 20), (1, 30), (4711, 40)
RETURNING id, skgen_partition_of('invoice', id) AS tenant;

SELECT partition, next_key FROM skgen_partitions WHERE keyspace = 'invoice' ORDER BY partition;
