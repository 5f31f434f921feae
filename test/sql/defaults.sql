-- Each row gets its own key wherever an expression is planned outside a query, as COPY's defaults are.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0);
SELECT FROM skgen_create('wheel', partitions => 2);
CREATE FUNCTION all_differ(t regclass, c text, expected bigint, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE found bigint;
BEGIN
    EXECUTE format('SELECT count(DISTINCT %I) FROM %s', c, t) INTO found;
    RETURN is(found, expected, description);
END $$;

CREATE TABLE t AS SELECT g FROM generate_series(1, 100) AS g;
ALTER TABLE t ADD COLUMN a bigint DEFAULT skgen_next('k', 0), ADD COLUMN b bigint DEFAULT skgen_next('wheel'),
    ADD COLUMN c int DEFAULT skgen_next('k', 0) + 1;
ALTER TABLE t ADD COLUMN p int DEFAULT skgen_next_partition('wheel');
SELECT all_differ('t', c, 100, 'ADD COLUMN ' || c) FROM unnest('{a,b,c}'::text[]) AS c;
SELECT all_differ('t', 'p', 2, 'ADD COLUMN with skgen_next_partition');

UPDATE t SET g = 0;
ALTER TABLE t ALTER g TYPE bigint USING skgen_next('k', 1);
SELECT all_differ('t', 'g', 100, 'ALTER TYPE ... USING');

CREATE DOMAIN key AS bigint DEFAULT skgen_next('k', 2);
CREATE DOMAIN checked_key AS key CHECK (VALUE > 0);
ALTER TABLE t ADD COLUMN d key;
ALTER TABLE t ADD COLUMN e checked_key;
SELECT all_differ('t', c, 100, 'ADD COLUMN of domain ' || c) FROM unnest('{d,e}'::text[]) AS c;

SELECT throws_ok(statement, '42P17', NULL, statement) FROM unnest(ARRAY[
    $$CREATE INDEX ON t (skgen_next('k', g))$$,
    $$ALTER TABLE t ADD COLUMN x bigint GENERATED ALWAYS AS (skgen_next('k', 0)) STORED$$,
    $$CREATE TABLE u (g int) PARTITION BY RANGE (skgen_next('k', g))$$]) AS statement;
SELECT fails('42883', $$skgen_catalog.skgen_next('k', 0)$$);

-- A default that takes the size of the table shows whether COPY holds them back in a batch.
CREATE TABLE copied (line text, id bigint DEFAULT skgen_next('k', 3), d key, turn bigint DEFAULT skgen_next('wheel'),
    p int DEFAULT skgen_next_partition('wheel'), pages bigint);
CREATE FUNCTION pages_written() RETURNS bigint LANGUAGE plpgsql STABLE
    AS $$BEGIN RETURN pg_relation_size('copied') / 8192; END$$;
ALTER TABLE copied ALTER pages SET DEFAULT pages_written();
COPY copied (line) FROM stdin;
one
two
three
\.
SELECT gives(array_agg(id % 10 ORDER BY ctid), '{7,8,9}', 'COPY draws in order') FROM copied;
SELECT all_differ('copied', c, 3, 'COPY into ' || c) FROM unnest('{d,turn}'::text[]) AS c;
SELECT gives(max(pages), '0', 'COPY batches its rows') FROM copied;

-- With a domain's check, run for each row of a COPY, changing the keyspace.
CREATE FUNCTION meddle(line text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF line = '1500' THEN
        PERFORM skgen_new_run('k');
        CREATE TABLE added AS SELECT FROM generate_series(1, 10);
        ALTER TABLE added ADD COLUMN id bigint DEFAULT skgen_next('k', 3);
    END IF;
    RETURN true;
END $$;
CREATE DOMAIN meddling AS text CHECK (meddle(VALUE));
CREATE TABLE meddled (line meddling, id bigint DEFAULT skgen_next('k', 3));
CREATE TABLE routed (line int, id bigint DEFAULT skgen_next('wheel')) PARTITION BY HASH (id);
CREATE TABLE routed_0 PARTITION OF routed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE routed_1 PARTITION OF routed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
RESET ROLE;
GRANT pg_execute_server_program TO regress_owner;
SET ROLE regress_owner;
DO $$
BEGIN
    COPY meddled (line) FROM PROGRAM 'seq 3000';
    COPY routed (line) FROM PROGRAM 'seq 3000';
END $$;
CREATE VIEW together AS SELECT id FROM meddled UNION ALL SELECT id FROM added;
SELECT all_differ('together', 'id', 3010, 'COPY from PL/pgSQL, with DDL and a new run in the middle');
SELECT all_differ('routed', 'id', 3000, 'COPY into a partitioned table');

RESET ROLE;
REVOKE EXECUTE ON FUNCTION skgen_next(text) FROM PUBLIC;
SET ROLE regress_owner;
SELECT throws_ok($$COPY routed (line) FROM PROGRAM 'seq 1'$$, '42501', NULL, 'COPY honours a revoked EXECUTE');
RESET ROLE;
GRANT EXECUTE ON FUNCTION skgen_next(text) TO PUBLIC;
REVOKE EXECUTE ON FUNCTION skgen_catalog.skgen_next(text, internal) FROM PUBLIC;
REVOKE USAGE ON SCHEMA skgen_catalog FROM PUBLIC;
SET ROLE regress_owner;
SELECT lives_ok($$COPY routed (line) FROM PROGRAM 'seq 1'$$, 'and needs no right that an INSERT does not');
RESET ROLE;
GRANT USAGE ON SCHEMA skgen_catalog TO PUBLIC;
GRANT EXECUTE ON FUNCTION skgen_catalog.skgen_next(text, internal) TO PUBLIC;

\i test/end.psql
