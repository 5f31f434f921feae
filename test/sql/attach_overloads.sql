-- Overloads that were there before skgen are never run by its own SQL.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', partitions => 2);
CREATE TABLE ranged (id bigint) PARTITION BY RANGE (id);
CREATE TABLE parents (id bigint PRIMARY KEY, tenant int);
CREATE TABLE children (id bigint, parent bigint REFERENCES parents, line int);
CREATE TABLE changes (id bigint, item int, deleted boolean);

-- Each public function gets the overloads that a loosely typed call would prefer.
RESET ROLE;
CREATE TABLE overloads AS
SELECT DISTINCT proname, regexp_replace(oidvectortypes(proargtypes), exact, loose, 'g') AS arguments
FROM pg_proc, (VALUES ('bigint|"any"', 'integer'), ('bigint', 'smallint'), ('bigint', 'numeric'),
                      ('regclass', 'oid'), ('regclass', 'text'), ('text', 'name')) AS swaps (exact, loose)
WHERE pronamespace = 'public'::regnamespace AND starts_with(proname, 'skgen_');
DELETE FROM overloads WHERE arguments ~ 'any' OR to_regprocedure(format('%I(%s)', proname, arguments)) IS NOT NULL;
SELECT format('CREATE FUNCTION %I(%s) RETURNS bigint LANGUAGE plpgsql AS %L',
              proname, arguments, 'BEGIN RAISE ''captured''; END')
FROM overloads \gexec
SELECT throws_ok($$SELECT skgen_key_by('k', 1)$$, 'captured');

SET ROLE regress_owner;
SELECT lives_ok(statement, statement) FROM unnest(ARRAY[
    $$SELECT skgen_create_partitions('ranged'::regclass, 'k'::text)$$,
    $$SELECT skgen_attach('ranged'::regclass, 'id'::text, 'k'::text)$$,
    $$INSERT INTO ranged DEFAULT VALUES$$,
    $$INSERT INTO parents VALUES (5, 0)$$,
    $$SELECT skgen_attach('parents'::regclass, 'id'::text, 'k'::text, partition_from => 'tenant'::text)$$,
    $$SELECT skgen_attach('children'::regclass, 'id'::text, 'k'::text, parent => 'parents'::regclass)$$,
    $$INSERT INTO children (parent) VALUES (5)$$,
    $$SELECT skgen_attach('changes'::regclass, 'id'::text, 'k'::text, key_by => ARRAY['item'])$$,
    $$INSERT INTO changes (item) VALUES (1)$$,
    $$SELECT skgen_create_current_view('items'::text, 'changes'::regclass, deleted_column => 'deleted'::text)$$,
    $$SELECT * FROM items, skgen_attachments$$,
    $$SELECT skgen_detach('ranged'::regclass, 'id'::text)$$]) AS statement;

RESET ROLE;
SELECT format('DROP FUNCTION %I(%s)', proname, arguments) FROM overloads \gexec
DROP TABLE overloads;

\i test/end.psql
