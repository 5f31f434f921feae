-- The functions that draw keys.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('a', minimum_value => 0, partition_size => 1000);
SELECT FROM skgen_create('b', minimum_value => 100000, partition_size => 1000);

SELECT gives(ARRAY[skgen_next('a', 1::smallint), skgen_next('a', 1), skgen_next('a', 1::bigint)],
    '{1001,1002,1003}', 'every integer type, and several call sites, share a counter');
SELECT gives(array(SELECT skgen_next(k, p) FROM (VALUES ('a', 2), ('b', 2), ('a', 3), ('b', 2), ('a', 2)) AS v (k, p)),
    '{2001,102001,3001,102002,2002}', 'keyspace and partition change from row to row');

CREATE FUNCTION draw(keyspace text) RETURNS bigint LANGUAGE plpgsql
    AS 'BEGIN RETURN skgen_next(keyspace, 4); END';
SELECT gives(ARRAY[draw('a'), draw('b'), draw('a')], '{4001,104001,4002}',
    'the keyspace changes between PL/pgSQL calls');

SELECT fails('22004', call) FROM unnest(ARRAY['skgen_next(NULL, 0)', $$skgen_next('a', NULL)$$,
    'skgen_next(NULL)', 'skgen_next_partition(NULL)', $$skgen_stamp('a', 0, NULL)$$,
    $$skgen_reserve('a', NULL, 1)$$, $$draw(k) FROM unnest('{a,NULL}'::text[]) AS k$$]) AS call;
SELECT fails('22023', call) FROM unnest(ARRAY[$$skgen_next('a', -1)$$, $$skgen_stamp('a', 0, -1)$$,
    $$skgen_reserve('a', 0, -1)$$, $$skgen_stamp('a', -1, 0)$$]) AS call;

-- Bulk.
SELECT gives(array(SELECT * FROM skgen_stamp('a', 5, 0)), '{}', 'no keys for 0');
SELECT gives(skgen_reserve('a', 5, 0), '(,)', 'no range for 0');
SELECT gives(array(SELECT skgen_stamp('a', 5, n) FROM generate_series(0, 3) AS n),
    '{5001,5002,5003,5004,5005,5006}', 'a stamp for each row');
SELECT gives(array(SELECT (SELECT skgen_stamp('a', 6, n) LIMIT 1) FROM generate_series(3, 5) AS n),
    '{6001,6004,6008}', 'a stamp that is cut short starts over');
SELECT gives(skgen_reserve('a', 7, 998), '(7001,7998)', 'a reservation');
SELECT fails('2200H', $$skgen_stamp('a', 7, 3)$$);
SELECT fails('2200H', $$skgen_reserve('a', 7, 9223372036854775807)$$);
SELECT gives(skgen_reserve('a', 7, 2), '(7999,8000)', 'a request that does not fit consumes nothing');
SELECT matches((failure($$SELECT skgen_next('a', 7)$$)).hint, 'skgen_new_run', 'a full partition does not spill');

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;
SELECT gives(plan_of(query) -> 'Plan Rows', '123', 'the planner knows the count of ' || query)
FROM unnest(ARRAY[$$SELECT * FROM skgen_stamp('a', 0, 123)$$,
    $$SELECT skgen_stamp(count => 123, keyspace => 'a', partition => 0)$$]) AS query;

-- Round-robin.
SELECT gives(ARRAY[skgen_next_partition('b'), skgen_next('b'), skgen_next('b')], '{0,100001,100002}',
    'an open keyspace stays in its first partition');
SELECT FROM skgen_create('wheel', partitions => 3, first_partition => 1, partition_size => 10, minimum_value => -1);
SELECT gives(array(SELECT skgen_next_partition('wheel') FROM generate_series(1, 4)), '{1,2,3,1}', 'turns');
SELECT gives(array(SELECT skgen_next('wheel') FROM generate_series(1, 3)), '{20,30,10}', 'keys take the same turns');
SELECT FROM skgen_advance('wheel', 2, 30);
SELECT gives(array(SELECT skgen_next_partition('wheel') FROM generate_series(1, 4)), '{3,1,3,1}',
    'a full partition is skipped, and the others share evenly');
SELECT gives(count(DISTINCT skgen_next('wheel')), '18', 'every key is reached') FROM generate_series(1, 18);
SELECT fails('2200H', $$skgen_next('wheel')$$);
SELECT fails('2200H', $$skgen_next_partition('wheel')$$);

-- Order.
CREATE TABLE source AS SELECT g, md5(g::text) FROM generate_series(1, 20000) AS g;
SELECT FROM skgen_create('ordered', minimum_value => 0);
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
\set stamped 'SELECT skgen_next(''ordered'', 0) AS key, md5 FROM source ORDER BY md5'
SELECT matches(plan_of('CREATE TABLE copied AS ' || :'stamped')::text, 'Gather Merge', 'the plan stays parallel');
CREATE TABLE copied AS :stamped;
SELECT is_empty('SELECT * FROM (SELECT key, rank() OVER (ORDER BY md5) FROM copied) AS r WHERE key <> rank',
    'a parallel CREATE TABLE AS stamps in order');
SELECT max(key) AS highest FROM (:stamped) AS s \gset
SELECT gives(:highest, '40000', 'a parallel query draws without a transaction id');

CREATE FUNCTION mislabelled() RETURNS bigint LANGUAGE plpgsql PARALLEL SAFE
    AS $$BEGIN RETURN skgen_next('ordered', 0); END$$;
SET parallel_leader_participation = off;
SELECT max(skgen_next('ordered', 1)) - max(skgen_next('ordered', 2)) AS apart FROM source \gset
SELECT gives(:apart, '-8589934592', 'the planner keeps draws out of workers');
\set VERBOSITY sqlstate
SELECT max(mislabelled()) FROM source;
SELECT gives(:'SQLSTATE'::text, '25000', 'a worker cannot draw');
RESET ROLE;
SELECT ok(max(used) >= 40000, 'the parallel query''s commit wrote the offset')
FROM skgen_catalog.offsets JOIN skgen_catalog.keyspaces USING (run_id) WHERE keyspace = 'ordered' AND partition = 0;

\i test/end.psql
