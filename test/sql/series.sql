-- Series in one connection.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create_series('s');
SELECT FROM skgen_create_series('zero', first_number => 0);
SELECT FROM skgen_create('keys');
CREATE VIEW listed AS SELECT string_agg(keyspace || scope::text || last_number, ' ' ORDER BY keyspace, scope) FROM skgen_numbers;

SELECT gives(array_agg(skgen_number('s', n % 2)), '{1,1,2,2,3}', 'each scope has its own numbers') FROM generate_series(1, 5) AS n;
SELECT gives(ARRAY[skgen_number('s', 1), skgen_number('s'), skgen_number('s'), skgen_number('zero', 1)], '{4,1,2,0}',
             'they go on in the next transaction, and start from first_number');
SELECT gives(array_agg(skgen_number(name, 1)), '{5,1,6}', 'the series may change from row to row') FROM unnest('{s,zero,s}'::text[]) AS name;
SELECT is((TABLE listed), 's{}2 s{0}2 s{1}6 zero{1}1', 'skgen_numbers lists each scope');

-- What makes one scope.
CREATE DOMAIN tenant AS int;
CREATE DOMAIN code AS varchar(9);
SELECT gives(ARRAY[skgen_number('s', -7::int2), skgen_number('s', -7), skgen_number('s', -7::int8), skgen_number('s', (-7)::tenant),
                   skgen_number('s', '-7'), skgen_number('s', VARIADIC ARRAY[-7]), skgen_number('s', VARIADIC '{-7}'::text[])],
             '{1,2,3,4,5,6,7}', 'an integer is one scope in any type');
SELECT gives(ARRAY[skgen_number('s', 'ab'), skgen_number('s', 'ab'::code), skgen_number('s', 'ab'::char(5)), skgen_number('s', 'ab'::name),
                   skgen_number('s', 'ab' COLLATE "C")], '{1,2,3,4,5}', 'so is a string');
SELECT gives(ARRAY[skgen_number('s', 'a', 'b'), skgen_number('s', 'a,b'), skgen_number('s', 'ab', ''), skgen_number('s', '', 'ab'),
                   skgen_number('s', ''), skgen_number('s', '', ''), skgen_number('s', 'AB'), skgen_number('s', 'ab '),
                   skgen_number('s', 4), skgen_number('s', 8589934598)], '{1,1,1,1,1,1,1,1,1,1}', 'scopes that look alike are apart');
SELECT gives(skgen_number('s', VARIADIC '{}'::int[]), '3', 'an empty array is the scope of no values');
SELECT FROM skgen_number('s', date '2027-02-01', true, 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'::uuid, date 'infinity', date '0044-03-15 BC');
SET DateStyle = 'SQL, DMY';
SELECT gives(skgen_number('s', date '01/02/2027', true, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, date 'infinity', date '0044-03-15 BC'),
             '2', 'no setting changes a scope');
SELECT gives(scope, '{2027-02-01,true,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,infinity,"0044-03-15 BC"}', 'nor how it is shown')
FROM skgen_numbers WHERE cardinality(scope) = 5;
RESET DateStyle;
CREATE TABLE long AS SELECT string_agg(md5(n::text), '') AS t FROM generate_series(1, 5000) AS n;
SELECT gives(skgen_number('s', t), '1', 'a scope may be long') FROM long;
SELECT gives(ARRAY[skgen_number('s', t || ''), skgen_number('s', t)], '{2,3}', 'whether or not it is toasted') FROM long;

SELECT fails('22004', call) FROM unnest(ARRAY[
    'skgen_number(NULL)', $$skgen_number('s', NULL)$$, $$skgen_number('s', 1, NULL::int)$$, $$skgen_number('s', VARIADIC NULL::int[])$$,
    $$skgen_number('s', VARIADIC '{1,NULL}'::int[])$$, $$skgen_number('s', n) FROM unnest('{0,NULL}'::int[]) AS n$$,
    $$skgen_advance_number('s', NULL, 1)$$, $$skgen_advance_number('s', 1, NULL)$$, 'skgen_create_series(NULL)',
    $$skgen_create_series('t', NULL)$$, $$skgen_create_series('t', 1, NULL)$$]) AS call;
SELECT fails('42804', format('skgen_number(''s'', %s)', value))
FROM unnest(ARRAY['1.0', '1::float8', 'now()', 'ARRAY[1]', '''{}''::jsonb', 'VARIADIC ARRAY[1.0]']) AS value;
SELECT fails('42704', $$skgen_number('none')$$), fails('42710', $$skgen_create_series('s')$$),
       fails('42710', $$skgen_create_series('keys')$$), fails('22023', $$skgen_create_series('t', -9223372036854775808)$$);
SELECT fails('55000', call) FROM unnest(ARRAY[
    $$skgen_number('keys')$$, $$skgen_advance_number('keys', 5)$$, $$skgen_create_series('keys', if_not_exists => true)$$,
    $$skgen_next('s', 0)$$, $$skgen_next('s')$$, $$skgen_next_partition('s')$$, $$skgen_stamp('s', 0, 1)$$, $$skgen_reserve('s', 0, 1)$$,
    $$skgen_advance('s', 0, 5)$$, $$skgen_new_run('s')$$, $$skgen_partition_of('s', 1)$$, $$skgen_alter('s', minimum_value => 5)$$]) AS call;
SELECT FROM skgen_create_series('s', 50, if_not_exists => true);
SELECT gives(skgen_number('s', 'new'), '1', 'if_not_exists leaves a series as it is');
SELECT is_empty($$SELECT FROM skgen_partitions WHERE keyspace = 's'$$, 'a series has no partitions');

-- Advancing.
SELECT gives(skgen_reset('s'), '1', 'skgen_reset returns the first number');
SELECT FROM skgen_drop('zero');
SELECT FROM skgen_advance_number('s', 100, 'a');
SELECT FROM skgen_advance_number('s', 7);
SELECT FROM skgen_advance_number('s', -9223372036854775808, 'b');
SELECT FROM skgen_advance_number('s', 50, 'a');
SELECT is((TABLE listed), 's{}6 s{a}99', 'a scope moves forward, never back');
SELECT FROM skgen_advance_number('s', 9223372036854775807, 'end');
SELECT gives(skgen_number('s', 'end'), '9223372036854775807', 'the largest bigint is given'), fails('2200H', $$skgen_number('s', 'end')$$);

-- Transactions.
SELECT FROM skgen_reset('s');
BEGIN;
SELECT FROM skgen_number('s', 1), skgen_advance_number('s', 9, 2);
ROLLBACK;
BEGIN;
SELECT gives(ARRAY[skgen_number('s', 1), skgen_number('s', 1)], '{1,2}', 'a rollback hands numbers back');
SAVEPOINT outer_one;
SELECT FROM skgen_number('s', 1);
SELECT FROM skgen_number('s', 2);
SAVEPOINT inner_one;
SELECT FROM skgen_number('s', 1);
SELECT FROM skgen_number('s', 2);
RELEASE inner_one;
SELECT FROM skgen_reset('s'), skgen_number('s', 3);
ROLLBACK TO outer_one;
SELECT gives(ARRAY[skgen_number('s', 1), skgen_number('s', 2)], '{3,1}', 'so does one to a savepoint, past a reset too');
SELECT is((TABLE listed), 's{1}3 s{2}1', 'the view shows the transaction''s own numbers');
COMMIT;
BEGIN;
SELECT FROM generate_series(1, 3) AS n WHERE skgen_number('s', 1) > 0;
SELECT gives(ARRAY[skgen_number('s', 5), skgen_reset('s'), skgen_number('s', 1), skgen_number('s', 1)], '{1,1,1,2}', 'a reset takes effect at once');
SELECT FROM skgen_create_series('brief');
SELECT count(skgen_number('brief')) AS ignored FROM generate_series(1, 3) \gset
SELECT FROM skgen_drop('brief');
COMMIT;
SELECT is((TABLE listed), 's{1}2', 'and the commit stores only what is left');
BEGIN READ ONLY;
SELECT failure($$SELECT skgen_number('s')$$) AS refused \gset
ROLLBACK;
SELECT alike(:'refused'::text, '(25006,%', 'a read-only transaction cannot number');

-- A seeded mix of nested savepoints, beside a counter table that must agree.
CREATE TABLE model (scope int PRIMARY KEY, last bigint);
INSERT INTO model SELECT generate_series(0, 29), 0;
CREATE FUNCTION churn(depth int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    which int;
    expected bigint;
BEGIN
    FOR step IN 1..4 LOOP
        which := floor(random() ^ 3 * 30);
        IF random() < 0.5 AND depth > 0 THEN
            BEGIN
                PERFORM churn(depth - 1);
                IF random() < 0.4 THEN RAISE SQLSTATE 'UNDO0'; END IF;
            EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
            END;
        ELSIF random() < 0.1 THEN
            UPDATE model SET last = last + 3 WHERE scope = which RETURNING last INTO expected;
            PERFORM skgen_advance_number('s', expected + 1, 'model', which);
        ELSE
            UPDATE model SET last = last + 1 WHERE scope = which RETURNING last INTO expected;
            ASSERT skgen_number('s', 'model', which) = expected;
        END IF;
    END LOOP;
END $$;
DO $$ BEGIN
    PERFORM setseed(0.5);
    FOR round IN 1..100 LOOP
        PERFORM churn(4);
        IF round % 5 = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
    END LOOP;
END $$;
SELECT set_eq($$SELECT scope[2]::int, last_number FROM skgen_numbers WHERE scope[1] = 'model'$$, 'SELECT * FROM model WHERE last > 0',
              'a series agrees with a counter table');

-- In statements.
CREATE TABLE docs (id int, tenant int, number bigint DEFAULT skgen_number('s', 'default')) PARTITION BY LIST (tenant);
CREATE TABLE docs_1 PARTITION OF docs FOR VALUES IN (1);
CREATE TABLE docs_2 PARTITION OF docs DEFAULT;
COPY docs (id, tenant) FROM STDIN;
1	1
2	2
3	2
\.
SELECT gives(array_agg(number ORDER BY id), '{1,2,3}', 'a default numbers the rows of a COPY') FROM docs;
SELECT fails('2BP01', $$skgen_drop('s')$$);
UPDATE docs SET number = skgen_number('s', 'joined', tenant) FROM generate_series(1, 3);
SELECT gives(array_agg(number ORDER BY tenant, number), '{1,1,2}', 'a row that a join yields again spends one number') FROM docs;
UPDATE docs SET number = skgen_number('s', VARIADIC ARRAY['joined', '1']), tenant = 3 WHERE id = 1;
SELECT results_eq($$UPDATE docs SET number = skgen_number('s', 'joined', 1) WHERE id = 1 RETURNING number, skgen_number('s', 'joined', 1)$$,
                  'VALUES (3::bigint, 4::bigint)', 'a number in RETURNING is spent as well');
SELECT gives(skgen_number('s', 'joined', 1), '5', 'and does not come back');
UPDATE docs SET number = skgen_number('s', 'keyed'), id = skgen_next('keys') FROM generate_series(1, 3);
SELECT gives(skgen_number('s', 'keyed'), '4', 'other volatile functions beside it make no gap');
CREATE TABLE kept (number bigint UNIQUE);
CREATE FUNCTION keep(bigint) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN INSERT INTO kept VALUES ($1); RETURN $1; END';
CREATE FUNCTION inlined() RETURNS bigint RETURN keep(skgen_number('s', 'kept'));
UPDATE docs SET number = keep(skgen_number('s', 'kept')) FROM generate_series(1, 3);
UPDATE docs SET number = inlined() FROM generate_series(1, 3);
SELECT gives(skgen_number('s', 'kept'), '19', 'a number that a function is given is not handed back');
MERGE INTO docs USING (VALUES (2), (3), (4)) AS v (tenant) ON docs.tenant = v.tenant
WHEN MATCHED AND v.tenant = 2 THEN UPDATE SET number = skgen_number('s', 'merged'), tenant = 1
WHEN NOT MATCHED THEN INSERT VALUES (0, v.tenant, skgen_number('s', 'merged'))
WHEN MATCHED THEN UPDATE SET number = skgen_number('s', 'merged');
SELECT gives(array_agg(number ORDER BY number), '{1,2,3,4}', 'each action of a MERGE numbers') FROM docs;
CREATE FUNCTION merged() RETURNS bigint RETURN skgen_number('s', 'merged');
MERGE INTO docs USING (VALUES (4), (5)) AS v (tenant) ON docs.tenant = v.tenant
WHEN MATCHED THEN UPDATE SET number = merged()
WHEN NOT MATCHED THEN INSERT VALUES (0, v.tenant, skgen_number('s', 'merged'));
SELECT gives(array_agg(number ORDER BY number), '{5,6}', 'also beside a function that is inlined') FROM docs WHERE tenant > 3;
DROP TABLE docs;

-- Rights.
SET ROLE regress_other;
SELECT fails('42501', call) FROM unnest(ARRAY[$$skgen_number('s')$$, $$skgen_advance_number('s', 5)$$, $$skgen_reset('s')$$,
                                              $$skgen_drop('s')$$]) AS call;
SELECT is_empty($$SELECT FROM skgen_numbers UNION ALL SELECT FROM skgen_catalog.list_numbers('s')$$, 'others see no scope');
SET ROLE regress_owner;
SELECT FROM skgen_grant('s', 'regress_other');
SET ROLE regress_other;
SELECT gives(skgen_number('s', 1), '3', 'a grantee may number'), fails('42501', $$skgen_reset('s')$$);
SET ROLE regress_owner;

RESET ROLE;
BEGIN;
SELECT count(skgen_number('s', 'hand', n % 2)) AS ignored FROM generate_series(1, 6) AS n \gset
DELETE FROM skgen_catalog.numbers WHERE scope = '{hand,0}';
SELECT gives(ARRAY[skgen_number('s', 'hand', 0), skgen_number('s', 'hand', 1)], '{1,4}', 'a row deleted by hand restarts its scope alone');
COMMIT;

SELECT FROM skgen_drop('s');
SELECT is_empty('TABLE skgen_catalog.numbers', 'a dropped series leaves no row');
\i test/end.psql
