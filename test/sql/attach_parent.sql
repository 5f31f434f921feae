-- Parent-child affinity.
\set ECHO none
\i test/begin.psql

-- Partition p of each keyspace holds the keys from p * 1000.
SELECT FROM unnest('{parents,children}'::text[]) AS name,
            skgen_create(name, minimum_value => -1, partitions => 4, partition_size => 1000);

-- A parent that has only its key.
CREATE TABLE orders (id bigint PRIMARY KEY, code text UNIQUE);
CREATE TABLE items (id bigint, order_id int REFERENCES orders);
CREATE TABLE notes (id bigint, code varchar REFERENCES orders (code));
SELECT throws_ok($$SELECT skgen_attach('items', 'id', 'children', parent => 'orders')$$, '55000',
                 'cannot tell the partition of a row of table "orders"');
SELECT FROM skgen_attach('orders', 'id', 'parents');
SELECT FROM skgen_attach('items', 'id', 'children', parent => 'orders');
SELECT FROM skgen_attach('notes', 'id', 'children', parent => 'orders');
INSERT INTO orders VALUES (1005, 'one'), (3005, 'three'), (-1, 'foreign');
SELECT results_eq('INSERT INTO items (order_id) VALUES (3005), (3005), (1005) RETURNING id::int',
                  'VALUES (3000), (3001), (1000)', 'a child follows its parent''s key');
SELECT results_eq($$INSERT INTO notes (code) VALUES ('one'), ('one'), ('three') RETURNING id::int / 1000$$,
                  'VALUES (1), (1), (3)', 'also through a foreign key to another column');
SELECT results_eq($$WITH new AS (INSERT INTO orders VALUES (2005, 'two') RETURNING code)
                    INSERT INTO notes (code) TABLE new RETURNING id::int / 1000$$,
                  'VALUES (2)', 'and a parent inserted by the same statement');
SELECT throws_ok('INSERT INTO items (order_id) VALUES (NULL)', '22004', 'new row of table "items" has no parent');
SELECT throws_ok('INSERT INTO items (order_id) VALUES (1006)', '23503', NULL, 'an unknown parent within the keyspace');
SELECT throws_ok('INSERT INTO items (order_id) VALUES (99999)', '23503', NULL, 'an unknown parent outside it');
SELECT throws_ok($$INSERT INTO notes (code) VALUES ('none')$$, '23503', 'parent of a new row of table "notes" does not exist');
SELECT throws_ok('INSERT INTO items (order_id) VALUES (-1)', '22023', 'parent of a new row of table "items" is in no partition');
SELECT lives_ok('INSERT INTO items VALUES (7, NULL)', 'a row with its own key needs no parent');

RESET ROLE;
CREATE SCHEMA "Else where" AUTHORIZATION regress_owner;
SET ROLE regress_owner;
ALTER TABLE orders RENAME TO "Re named";
ALTER TABLE "Re named" RENAME code TO "Co de";
ALTER TABLE "Re named" SET SCHEMA "Else where";
SELECT results_eq($$INSERT INTO notes (code) VALUES ('three') RETURNING id::int / 1000$$, 'VALUES (3)', 'the parent can be renamed and moved');
ALTER TABLE notes DROP CONSTRAINT notes_code_fkey;
SELECT throws_ok($$INSERT INTO notes (code) VALUES ('one')$$, '55000', 'table "notes" has lost the foreign key that it was attached by');
ALTER TABLE notes ADD FOREIGN KEY (code) REFERENCES "Else where"."Re named" ("Co de");
SELECT results_eq($$INSERT INTO notes (code) VALUES ('one') RETURNING id::int / 1000$$, 'VALUES (1)', 'the foreign key can be replaced');

-- A stored partition comes before the key's.
CREATE TABLE accounts (id bigint PRIMARY KEY, part int);
INSERT INTO accounts VALUES (1, 2), (3001, NULL);
CREATE TABLE entries (id bigint, account bigint REFERENCES accounts);
SELECT FROM skgen_attach('accounts', 'id', 'parents', partition_column => 'part');
SELECT FROM skgen_attach('entries', 'id', 'children', parent => 'accounts');
SELECT results_eq('INSERT INTO entries (account) VALUES (1), (3001), (1) RETURNING id::int / 1000', 'VALUES (2), (3), (2)',
                  'the stored partition counts, and the key''s where it is null');
SELECT FROM skgen_detach('accounts', 'id');
SELECT FROM skgen_attach('accounts', 'id', 'parents', partition_from => 'part');
SELECT results_eq('INSERT INTO entries (account) VALUES (1) RETURNING id::int / 1000', 'VALUES (2)',
                  'the column of partition_from is a stored partition too');
CREATE TABLE heirs () INHERITS (accounts);
INSERT INTO heirs VALUES (1, 0);
SELECT results_eq('INSERT INTO entries (account) VALUES (1) RETURNING id::int / 1000', 'VALUES (2)',
                  'as for the foreign key, inheriting tables are no parents');

-- A primary key of partition and key, on a partitioned parent.
CREATE TABLE person (part smallint, id bigint, PRIMARY KEY (part, id)) PARTITION BY LIST (part);
CREATE TABLE person_low PARTITION OF person FOR VALUES IN (0, 1);
CREATE TABLE person_high PARTITION OF person FOR VALUES IN (2, 3);
CREATE TABLE visit (part smallint, id bigint, person bigint, FOREIGN KEY (person, part) REFERENCES person (id, part));
CREATE TABLE letter (id bigint, person_part int, person bigint, FOREIGN KEY (person_part, person) REFERENCES person);
SELECT FROM skgen_attach('person', 'id', 'parents', partition_column => 'part');
SELECT FROM skgen_attach('visit', 'id', 'children', parent => 'person', partition_column => 'part');
SELECT FROM skgen_attach('letter', 'id', 'children', parent => 'person');
INSERT INTO person VALUES (2, 2100), (3, 50), (1, 60), (2, 60);
SELECT results_eq('INSERT INTO visit (part, person) VALUES (NULL, 2100), (NULL, 50), (1, 60) RETURNING part::int, id::int / 1000',
                  'VALUES (2, 2), (3, 3), (1, 1)', 'a foreign key that includes the partition column is completed');
SELECT throws_ok('INSERT INTO visit (person) VALUES (60)', '21000', NULL, 'unless that is ambiguous');
SELECT throws_ok('INSERT INTO visit (person) VALUES (61)', '23503', NULL, 'or there is no such parent');
SELECT results_eq('INSERT INTO letter (person_part, person) VALUES (3, 50) RETURNING id::int / 1000', 'VALUES (3)',
                  'a foreign key that holds the stored partition');

-- A parent keyed by a default, and a tree.
CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT skgen_next('parents', 2));
CREATE TABLE of_plain (id bigint, plain bigint REFERENCES plain);
SELECT FROM skgen_attach('of_plain', 'id', 'children', parent => 'plain');
INSERT INTO plain DEFAULT VALUES;
SELECT results_eq('INSERT INTO of_plain (plain) TABLE plain RETURNING id::int / 1000', 'VALUES (2)', 'a parent with skgen_next as its default');

CREATE DOMAIN small_key AS int DEFAULT skgen_next(partition => 3, keyspace => 'parents')::int;
CREATE TABLE typed (id small_key PRIMARY KEY);
CREATE TABLE of_typed (id bigint, typed int REFERENCES typed);
SELECT FROM skgen_attach('of_typed', 'id', 'children', parent => 'typed');
INSERT INTO typed DEFAULT VALUES;
SELECT results_eq('INSERT INTO of_typed (typed) TABLE typed RETURNING id::int / 1000', 'VALUES (3)',
                  'or its domain''s, cast and with named arguments');

CREATE TABLE guarded (id bigint, name text PRIMARY KEY, part int);
CREATE TABLE of_guarded (id bigint, name text REFERENCES guarded);
INSERT INTO guarded VALUES (1900, 'hidden', 1);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT FROM skgen_attach('guarded', 'id', 'parents', partition_from => 'part');
SELECT FROM skgen_attach('of_guarded', 'id', 'children', parent => 'guarded');
SELECT results_eq($$INSERT INTO of_guarded (name) VALUES ('hidden') RETURNING id::int / 1000$$, 'VALUES (1)',
                  'forced row security hides no parent from its owner');

CREATE TABLE tree (id bigint PRIMARY KEY, up bigint REFERENCES tree);
SELECT FROM skgen_attach('tree', 'id', 'children', parent => 'tree');
SELECT results_eq('INSERT INTO tree VALUES (1500, NULL), (NULL, 1500), (NULL, 1501) RETURNING id::int',
                  'VALUES (1500), (1501), (1502)', 'a table can be its own parent');

CREATE TABLE transfers (id bigint, payer bigint REFERENCES accounts, payee bigint REFERENCES accounts);
SELECT throws_ok($$SELECT skgen_attach('transfers', 'id', 'children', parent => 'accounts')$$, '55000',
                 'table public.transfers has more than one foreign key to table public.accounts');
SELECT throws_ok($$SELECT skgen_attach('transfers', 'id', 'children', parent => 'tree')$$, '55000',
                 'table public.transfers has no foreign key to table public.tree');

\i test/end.psql
