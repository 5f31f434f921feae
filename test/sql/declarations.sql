-- What PostgreSQL knows of a keyspace, and what DDL can do to that.
\set ECHO none
\i test/begin.psql
\pset fieldsep '\n'

CREATE FUNCTION options(keyspace text) RETURNS text[] LANGUAGE sql
RETURN (SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = format('skgen_keyspace.%I', keyspace)::regclass);
CREATE FUNCTION refuses(state text, statement text) RETURNS text LANGUAGE sql
RETURN is((failure(statement)).state, state, statement);

SELECT FROM skgen_create('k', partitions => 2, block_size => 5);
SELECT FROM skgen_alter('k', partitions => 3, key_bits => 63, initial_value => 7);
SELECT gives(options('k'), '{partitions=3,first_partition=0,partition_size=10000000000,minimum_value=1,'
    'maximum_value=9223372036754776000,initial_value=7,key_bits=63,block_size=5,has_history=true}',
    'the options follow the settings');

SELECT lives_ok(format('SELECT skgen_create(%1$L), skgen_next(%1$L), skgen_grant(%1$L, ''public'')', name), name)
FROM unnest(ARRAY['_k', 'K', 'a.b', '"', 'pg_class', repeat('x', 63)]) AS name;
SELECT fails('42704', format('skgen_next(%L)', repeat('x', 64)));

BEGIN;
SELECT FROM skgen_next('k', 0);
SELECT lives_ok('SELECT pg_describe_object(classid, objid, objsubid) FROM pg_locks', 'every lock can be described');
COMMIT;

-- Editing by hand.
CREATE TABLE parent ();
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
SELECT refuses('55000', statement) FROM unnest(ARRAY[
    $$ALTER FOREIGN TABLE skgen_keyspace.k OPTIONS (SET partition_size '5')$$,
    $$ALTER TABLE skgen_keyspace.k OWNER TO regress_owner, OPTIONS (DROP partitions)$$,
    'ALTER FOREIGN TABLE skgen_keyspace.k RENAME TO other',
    'ALTER FOREIGN TABLE skgen_keyspace.k SET SCHEMA public',
    'ALTER FOREIGN TABLE skgen_keyspace.k ADD n int',
    'ALTER FOREIGN TABLE skgen_keyspace.k INHERIT parent',
    'CREATE TRIGGER t BEFORE INSERT ON skgen_keyspace.k EXECUTE FUNCTION nothing()',
    'CREATE FOREIGN TABLE skgen_keyspace.wide (n int) SERVER skgen',
    'CREATE FOREIGN TABLE elsewhere () SERVER skgen',
    'CREATE USER MAPPING FOR CURRENT_USER SERVER skgen',
    'CREATE TABLE skgen_keyspace.t ()',
    'CREATE TABLE skgen_keyspace.t AS SELECT 1',
    'CREATE TYPE skgen_keyspace.e AS ENUM ()',
    'CREATE FUNCTION skgen_keyspace.f() RETURNS int RETURN 1',
    'ALTER TABLE parent SET SCHEMA skgen_keyspace']) AS statement;
SELECT lives_ok($$COMMENT ON FOREIGN TABLE skgen_keyspace.k IS 'orders'$$, 'a comment is allowed');
SELECT gives(skgen_next('k', 0), '3', 'none of that moved the keyspace');

-- Declaring by hand.
SELECT refuses(state, format('CREATE FOREIGN TABLE skgen_keyspace.bad () SERVER skgen OPTIONS (%s)', options))
FROM (VALUES ('22023', $$size '5'$$), ('22023', $$partition_size '0'$$), ('22023', $$kind 'odd'$$),
             ('22023', $$partitions '-1'$$), ('22P02', $$partitions 'many'$$)) AS cases (state, options);

CREATE FOREIGN TABLE skgen_keyspace.hand () SERVER skgen OPTIONS (partitions '2', minimum_value '100');
SELECT gives((partitions, partition_size, last_offset), '(2,10000000000,)', 'a declaration alone is a keyspace')
FROM skgen_keyspaces WHERE keyspace = 'hand';
BEGIN;
SELECT FROM skgen_next('hand', 0);
ROLLBACK;
SELECT gives(skgen_next('hand', 0), '102', 'it keeps its place through a rollback');
RESET ROLE;
SELECT gives(count(*), '1', 'and gets its row at a commit') FROM skgen_catalog.keyspaces WHERE keyspace = 'hand';
SET ROLE regress_owner;
SELECT gives(skgen_next('hand', 0), '103', 'which moves nothing');

-- GRANT and DROP do what the functions do.
GRANT INSERT ON skgen_keyspace.hand TO regress_other;
SET ROLE regress_other;
SELECT gives(skgen_next('hand', 0), '104', 'GRANT INSERT lets a role draw');
SELECT refuses('42501', 'CREATE FOREIGN TABLE skgen_keyspace.mine () SERVER skgen');
SELECT refuses('39P03', 'SELECT skgen_catalog.follow_drops()');
SELECT gives(skgen_next('hand', 0), '105', 'the keyspace goes on');
SET ROLE regress_owner;

CREATE TABLE uses (id bigint DEFAULT skgen_next('hand', 0));
SELECT refuses('2BP01', 'DROP FOREIGN TABLE skgen_keyspace.hand CASCADE');
SET check_function_bodies = off;
SELECT refuses('2BP01', 'DROP FOREIGN TABLE skgen_keyspace.hand');
RESET check_function_bodies;
DROP TABLE uses;
DROP FOREIGN TABLE skgen_keyspace.hand;
SELECT fails('42704', $$skgen_next('hand')$$);
SELECT lives_ok($$SELECT skgen_create('hand')$$, 'its name is free again');

-- DROP OWNED does not take what another role's column uses.
RESET ROLE;
CREATE SCHEMA theirs AUTHORIZATION regress_other;
SET ROLE regress_other;
SELECT lives_ok($$SELECT skgen_create('theirs')$$, 'CREATE on any schema lets a role create a keyspace');
SET ROLE regress_owner;
CREATE TABLE uses (id bigint DEFAULT skgen_next('theirs', 0));
RESET ROLE;
SELECT refuses('2BP01', 'DROP OWNED BY regress_other'), refuses('2BP01', 'DROP OWNED BY regress_other CASCADE');
DROP TABLE uses;
DROP OWNED BY regress_other;
SELECT fails('42704', $$skgen_next('theirs')$$);

-- Default privileges are for tables.
SET ROLE regress_owner;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_other;
SELECT FROM skgen_create('called');
CREATE FOREIGN TABLE skgen_keyspace.declared () SERVER skgen;
SET ROLE regress_other;
SELECT fails('42501', $$skgen_next('called')$$), fails('42501', $$skgen_partition_of('declared', 1)$$);
SET ROLE regress_owner;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM regress_other;

-- No ordinary role can put a closer match beside one of our functions.
CREATE FUNCTION harmless(text, integer) RETURNS bigint RETURN 0;
CREATE FUNCTION pg_temp.skgen_next(text, integer) RETURNS bigint RETURN 0;
RESET ROLE;
CREATE SCHEMA apart AUTHORIZATION regress_owner;
SET ROLE regress_owner;
CREATE DOMAIN apart.skgen_create AS text;
CREATE FUNCTION apart.skgen_next(text, integer) RETURNS bigint RETURN 0;
SELECT refuses('42501', statement) FROM unnest(ARRAY[
    'CREATE FUNCTION skgen_next(text, integer) RETURNS bigint RETURN 0',
    'CREATE PROCEDURE skgen_partition_of(text, integer) BEGIN ATOMIC END',
    'CREATE AGGREGATE skgen_next(varchar) (SFUNC = textcat, STYPE = text)',
    'CREATE DOMAIN skgen_create AS text',
    'CREATE TYPE skgen_next AS RANGE (subtype = integer)',
    'CREATE TYPE span AS RANGE (subtype = integer, multirange_type_name = skgen_next)',
    'ALTER DOMAIN apart.skgen_create SET SCHEMA public',
    'ALTER FUNCTION harmless RENAME TO skgen_next',
    'ALTER ROUTINE apart.skgen_next SET SCHEMA public']) AS statement;
SELECT lives_ok('CREATE FUNCTION skgen_mine() RETURNS int RETURN 1', 'a name that we do not have is free');
DROP FUNCTION pg_temp.skgen_next(text, integer);

-- Emptying the catalog leaves the keyspaces, unused.
RESET ROLE;
SELECT skgen_next('called', 0) + skgen_next('declared', 0) + skgen_new_run('called') AS used \gset
CREATE VIEW firsts AS SELECT skgen_next('called', 0) AS called, skgen_next('declared', 0) AS declared;
SELECT 'TRUNCATE ' || string_agg(format('%I.%I', schemaname, tablename), ', ')
FROM pg_tables WHERE schemaname = 'skgen_catalog' \gexec
SELECT gives(firsts, '(2,2)', 'after TRUNCATE') FROM firsts;
SET session_replication_role = replica;
SELECT format('DELETE FROM %I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = 'skgen_catalog' \gexec
RESET session_replication_role;
SELECT gives(firsts, '(2,2)', 'after DELETE with triggers off') FROM firsts;
SELECT gives((owner, partitions), '(regress_owner,3)', 'with their owners and settings')
FROM skgen_keyspaces WHERE keyspace = 'k';
DROP VIEW firsts;

-- C code reads the catalog by position, so it must be as expected.
SELECT is((failure(format('ALTER TABLE skgen_catalog.%s; SELECT skgen_create(''new''), skgen_next(''new''), '
                          'skgen_new_run(''new'')', change))).state, '55000', change)
FROM unnest(ARRAY['keyspaces ADD extra bigint', 'keyspaces DROP cycle', 'offsets ADD extra bigint',
                  'ended_runs ALTER last_offset TYPE numeric', 'keyspaces RENAME TO renamed']) AS change;

\i test/end.psql
