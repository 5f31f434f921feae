-- skgen_check: behind and stray_key, and who may learn of them.
\set ECHO none
\i test/begin.psql
\i test/check.psql

SELECT finds('', 'an empty database is healthy');

SELECT FROM skgen_create('it''s', partitions => 4, partition_size => 1000000, minimum_value => 0);
CREATE TABLE "Plain" ("the id" bigint PRIMARY KEY DEFAULT skgen_next('it''s', 0));
CREATE TABLE adopted (id serial PRIMARY KEY);
SELECT FROM skgen_adopt('adopted');
INSERT INTO "Plain" VALUES (DEFAULT), (-1), (4000001);
INSERT INTO adopted VALUES (DEFAULT), (500);
SELECT finds('', 'drawn keys, keys outside the keyspace and those of an adopted column are no problem');

INSERT INTO "Plain" VALUES (2);
SELECT gives(detail, 'Key 2 is stored, but partition 0 goes on from 2.', 'the very next key') FROM skgen_check();
SELECT mends('behind "Plain".the id', 'a key that was supplied to a default');
SELECT gives(skgen_next('it''s', 0), '3', 'the partition goes on above it');

INSERT INTO "Plain" VALUES (50), (2000007), (3000001);
SELECT gives(detail, 'Key 50 is stored, but partition 0 goes on from 4. In all, 3 partitions are behind.',
    'each partition is looked at') FROM skgen_check();
SELECT mends('behind "Plain".the id', 'in one row');

INSERT INTO "Plain" VALUES (60);
DELETE FROM "Plain" WHERE "the id" = 60;
SELECT finds('', 'a deleted row does not count');

ALTER TABLE "Plain" DROP CONSTRAINT "Plain_pkey";
INSERT INTO "Plain" VALUES (70), (1000070);
SELECT mends('behind "Plain".the id', 'a column with no index');

INSERT INTO "Plain" VALUES (80), (1000000), (1999999);
SELECT mends('behind "Plain".the id, stray_key "Plain".the id, stray_key "Plain".the id', 'strays beside it');
SELECT cmp_ok(max(percent_used), '<', 1.0, 'those remedies use no partition up') FROM skgen_partitions;
DROP TABLE "Plain";

CREATE TABLE deferred (id serial PRIMARY KEY, up integer REFERENCES deferred INITIALLY DEFERRED);
SELECT FROM skgen_adopt('deferred');
INSERT INTO deferred VALUES (5000, 5000);
SELECT finds('', 'a key that moves its partition at the commit');
SET CONSTRAINTS ALL IMMEDIATE;
DROP TABLE deferred;

INSERT INTO adopted VALUES (2147483647);
SELECT mends('stray_key adopted.id', 'a sentinel in an adopted column');
SELECT gives(array(SELECT id FROM adopted ORDER BY id), '{1,500,501}', 'its row has an ordinary key now');
SELECT FROM skgen_reset((SELECT keyspace FROM skgen_columns WHERE tbl = 'adopted'::regclass));
SELECT mends('behind adopted.id', 'a keyspace that was reset under its rows');

CREATE TABLE attached (id bigint, tenant int);
SELECT FROM skgen_attach('attached', 'id', 'it''s', partition_from => 'tenant');
INSERT INTO attached VALUES (3000000, 2);
SELECT mends('stray_key attached.id', 'a sentinel in an attached column');
SELECT gives(skgen_partition_of('it''s', id), '2', 'its row stays in the partition') FROM attached;

SELECT FROM skgen_create('tree');
CREATE TABLE tree (id bigint PRIMARY KEY DEFAULT skgen_next('tree', 0)) PARTITION BY HASH (id);
CREATE TABLE tree_0 PARTITION OF tree FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE tree_1 PARTITION OF tree FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE elder (id bigint DEFAULT skgen_next('tree', 1));
CREATE TABLE younger () INHERITS (elder);
INSERT INTO tree SELECT generate_series(10, 20);
INSERT INTO younger VALUES (8589934600);
SELECT mends('behind elder.id, behind tree.id', 'partitions and children are told of under their parent');
SELECT FROM skgen_new_run('tree');
SELECT finds('', 'keys of an earlier run are not ahead');

-- Who learns what.
SELECT FROM skgen_create('secret'), skgen_grant('secret', 'regress_other');
CREATE TABLE secret (id bigint PRIMARY KEY DEFAULT skgen_next('secret', 0), tenant name);
INSERT INTO secret VALUES (987654, 'nobody'), (8589934590, 'nobody');
CREATE FUNCTION tells_keys() RETURNS boolean LANGUAGE sql
RETURN EXISTS (SELECT FROM skgen_check() AS c WHERE c::text ~ '[0-9]');
\set both '''behind secret.id, stray_key secret.id'''

SET ROLE regress_other;
SELECT finds('', 'the right to draw tells nothing of rows');
SET ROLE regress_owner;
GRANT SELECT (id) ON secret TO regress_other;
SET ROLE regress_other;
SELECT finds(:both, 'a role that may read the column is told'), ok(tells_keys(), 'with the keys');
SET ROLE regress_owner;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secret USING (tenant = current_user);
SET ROLE regress_other;
SELECT finds('', 'under row security it is told nothing');
RESET ROLE;
GRANT pg_monitor TO regress_other;
SET ROLE regress_other;
SELECT finds(:both, 'pg_monitor is told'), ok(NOT tells_keys(), 'but no key or partition');
SET ROLE regress_owner;
SELECT ok(tells_keys(), 'the owner is told the keys');
ALTER TABLE secret FORCE ROW LEVEL SECURITY;
SELECT finds(:both, 'under forced row security the owner is told'), ok(NOT tells_keys(), 'but no key');
DROP TABLE secret;

-- Its remedy would let a stranger's table use up the keyspace.
RESET ROLE;
REVOKE pg_monitor FROM regress_other;
GRANT CREATE ON SCHEMA public TO regress_other;
SET ROLE regress_other;
CREATE TABLE bait (id bigint DEFAULT skgen_next('tree', 0));
INSERT INTO bait VALUES (9000000000);
RESET ROLE;
SELECT finds('no_right bait.id', 'the keys of a table whose owner may not draw do not count');

\i test/end.psql
