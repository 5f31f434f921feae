-- skgen_key_by: pinned values, agreement between types, spread and growth.
\set ECHO none
\i test/begin.psql

DO $$ BEGIN
    PERFORM skgen_create('wide', partitions => 1000000);
    PERFORM skgen_create('eight', partitions => 8, first_partition => 10);
    PERFORM skgen_create('open');
END $$;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (n int, m mood);
CREATE DOMAIN code AS varchar(5);
CREATE DOMAIN quantity AS smallint;

-- Users' stored keys depend on these.  If one changes, the code is wrong.
SELECT is(ARRAY[skgen_key_by('wide', 0), skgen_key_by('wide', 42), skgen_key_by('wide', -9000000000),
                skgen_key_by('wide', ''), skgen_key_by('wide', 'Zoë'), skgen_key_by('wide', NULL),
                skgen_key_by('wide', 'eu', 7), skgen_key_by('wide', true), skgen_key_by('wide', 1.5),
                skgen_key_by('wide', 1.5::float8), skgen_key_by('wide', date '2020-02-29'),
                skgen_key_by('wide', timestamptz '2020-02-29 12:00Z'), skgen_key_by('wide', '\x00ff'::bytea),
                skgen_key_by('wide', uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')],
          '{685872,407836,531962,150067,868662,921412,851702,605481,891609,798390,404173,100349,83265,273093}',
          'values keep their partitions from release to release');

SELECT is_empty($$
    SELECT n FROM generate_series(-300, 300) n
    WHERE skgen_key_by('wide', n) <> ANY (ARRAY[skgen_key_by('wide', n::smallint), skgen_key_by('wide', n::bigint),
                                                skgen_key_by('wide', n::quantity)])$$,
    'the integer types and their domains agree');
SELECT is(ARRAY[skgen_key_by('wide', 'glad'::varchar), skgen_key_by('wide', 'glad'), skgen_key_by('wide', 'glad'::code),
                skgen_key_by('wide', 'glad'::char(9)), skgen_key_by('wide', 'glad'::name),
                skgen_key_by('wide', 'glad'::mood), skgen_key_by('wide', 'glad' COLLATE "POSIX")],
          array_fill(skgen_key_by('wide', 'glad'::text), '{7}'),
          'strings, literals, enum labels and deterministic collations agree');
SELECT is(skgen_key_by('wide', 1.50), skgen_key_by('wide', 1.5), 'equal numerics agree');
SELECT is(skgen_key_by('wide', VARIADIC ARRAY['a', NULL, 'b']), skgen_key_by('wide', 'a', NULL, 'b'),
          'a VARIADIC array stands for its elements');
SELECT is(skgen_key_by('wide', NULL::int), skgen_key_by('wide', NULL::text), 'all nulls agree');
SELECT is(count(DISTINCT p), 8::bigint, 'order, boundaries, nulls and repeats all matter')
FROM unnest(ARRAY[skgen_key_by('wide', 'a-', 'b'), skgen_key_by('wide', 'a', '-b'), skgen_key_by('wide', 'b', 'a-'),
                  skgen_key_by('wide', 'a', NULL), skgen_key_by('wide', 'a', ''), skgen_key_by('wide', 'a'),
                  skgen_key_by('wide', 1, 1), skgen_key_by('wide', 2, 2)]) AS p;

CREATE TABLE placed AS SELECT n, skgen_key_by('eight', n) AS was FROM generate_series(1, 16000) n;
SELECT results_eq('SELECT was, count(*) BETWEEN 1850 AND 2150 FROM placed GROUP BY 1 ORDER BY 1',
                  'SELECT generate_series(10::bigint, 17), true', 'values spread evenly from first_partition');
DO $$ BEGIN PERFORM skgen_alter('eight', partitions => 10); END $$;
SELECT is_empty($$SELECT * FROM placed WHERE skgen_key_by('eight', n) NOT IN (was, 18, 19)$$,
                'growth moves values to the new partitions only');
SELECT ok(count(*) BETWEEN 3000 AND 3400, 'and no more than their share')
FROM placed WHERE skgen_key_by('eight', n) <> was;
SELECT is(ARRAY(SELECT skgen_key_by(k, 42) FROM unnest('{wide,eight,wide}'::text[]) k),
          ARRAY[skgen_key_by('wide', 42), skgen_key_by('eight', 42), skgen_key_by('wide', 42)],
          'the keyspace may change from row to row');

SELECT throws_ok(format('SELECT skgen_key_by(%s)', arguments), state, NULL, arguments)
FROM (VALUES ($$'open', 1$$, '55000'), ($$'missing', 1$$, '42704'), ($$NULL, 1$$, '22004'),
             ($$'wide', VARIADIC NULL::int[]$$, '22004'), ($$'wide', VARIADIC '{}'::int[]$$, '22023'),
             ($$'wide', '{}'::json$$, '42883'), ($$'wide', ROW(1, 2)$$, '42883'),
             ($$'wide', ARRAY['sad'::mood]$$, '0A000'), ($$'wide', ROW(1, 'sad')::pair$$, '0A000'),
             ($$'wide', 'placed'::regclass$$, '0A000')) AS refused (arguments, state);

CREATE OPERATOR ### (FUNCTION = skgen_key_by, LEFTARG = text, RIGHTARG = "any");
SELECT throws_ok($$SELECT 'wide' ### 1$$, '0A000', 'skgen_key_by must be called as a function');

SET ROLE regress_other;
SELECT throws_ok($$SELECT skgen_key_by('wide', 1)$$, '42501', NULL, 'it needs the right to see the keyspace');
SET ROLE regress_owner;

\i test/end.psql
