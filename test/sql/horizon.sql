-- skgen_horizon, on one connection.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0, partition_size => 1000, block_size => 32);
CREATE TABLE t (id bigint PRIMARY KEY DEFAULT skgen_next('k', 0));

SELECT gives(skgen_horizon('k', 0), '0', 'one below the first key at the start');
SELECT gives(skgen_horizon('k', 3), '3000', 'in any partition');
SELECT is_empty('TABLE skgen_partitions', 'asking uses no partition');

INSERT INTO t SELECT FROM generate_series(1, 3);
SELECT gives(skgen_horizon('k', 0), '3', 'the last key drawn, not the end of its block');

BEGIN;
INSERT INTO t DEFAULT VALUES;
SELECT skgen_horizon('k', 0) AS within \gset
ROLLBACK;
SELECT gives(:within, '3', 'the caller''s own transaction has not ended');
SELECT gives(skgen_horizon('k', 0), '4', 'one that rolled back has');

BEGIN READ ONLY;
SELECT skgen_horizon('k', 0) AS horizon \gset
SELECT pg_current_xact_id_if_assigned() IS NULL AS no_xid \gset
COMMIT;
SELECT ok(:horizon = 4 AND :'no_xid', 'it writes nothing');

SELECT FROM skgen_advance('k', 0, 101);
SELECT gives(skgen_horizon('k', 0), '100', 'skipped keys count');
BEGIN;
SELECT FROM skgen_advance('k', 0, 901);
ROLLBACK;
SELECT gives(skgen_horizon('k', 0), '100', 'unless a restart would bring them back');

SELECT FROM skgen_reserve('k', 1, 1000);
BEGIN;
SELECT fails('2200H', $$skgen_next('k', 1)$$);
SELECT gives(skgen_horizon('k', 1), '2000', 'a full partition ends at its last key, and a failed draw holds nothing');
COMMIT;
SELECT gives(array_agg(skgen_horizon('k', p)), '{100,2000,2000}', 'the partition may change from row to row')
FROM generate_series(0, 2) AS p;

SELECT FROM skgen_new_run('k');
SELECT gives(ARRAY[skgen_horizon('k', 0), skgen_horizon('k', 1)], '{2000,3000}', 'a new run starts above the old one');
SELECT FROM skgen_reset('k');
SELECT gives(skgen_horizon('k', 0), '0', 'a reset starts again');

-- The ends of bigint.
SELECT FROM skgen_create('lowest', minimum_value => -9223372036854775808);
SELECT gives(skgen_horizon('lowest', 0), '-9223372036854775808', 'below the lowest key');
SELECT FROM skgen_create('highest', minimum_value => 9223372036854775805, maximum_value => 9223372036854775807);
SELECT FROM skgen_reserve('highest', 0, 2);
SELECT gives(skgen_horizon('highest', 0), '9223372036854775807', 'at the highest key');

-- Plans.
SELECT FROM skgen_create('outbox', minimum_value => 0);
CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT skgen_next('outbox', 0), payload text);
INSERT INTO outbox (payload) SELECT 'x' FROM generate_series(1, 20000);
ANALYZE outbox;
CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan;
END
$$;
SELECT matches(jsonb_path_query_first(plan_of($$
    SELECT * FROM outbox WHERE id > 19990 AND id <= skgen_horizon('outbox', 0) ORDER BY id$$),
    '$.**."Index Cond"')::text, 'id > 19990.*id <= skgen_horizon', 'it bounds an index scan');
SELECT matches(jsonb_path_query_first(plan_of($$
    SELECT count(payload) FROM skgen_consume('outbox', 'c') AS r JOIN outbox ON id BETWEEN r.first_key AND r.last_key$$),
    '$.**."Index Cond"')::text, 'first_key.*last_key', 'and so do a consumer''s ranges');

SET plan_cache_mode = force_generic_plan;
PREPARE poll(bigint) AS SELECT count(*) FROM outbox WHERE id > $1 AND id <= skgen_horizon('outbox', 0);
SELECT results_eq('EXECUTE poll(19990)', ARRAY[10::bigint], 'a prepared statement');
INSERT INTO outbox DEFAULT VALUES;
SELECT results_eq('EXECUTE poll(19990)', ARRAY[11::bigint], 'does not keep the horizon in its plan');
RESET plan_cache_mode;

-- Bad input.
SELECT fails('42704', $$skgen_horizon('missing', 0)$$);
SELECT fails('22004', call) FROM unnest(ARRAY[$$skgen_horizon(NULL, 0)$$, $$skgen_horizon('k', NULL)$$]) AS call;
SELECT FROM skgen_create('fixed', partitions => 2, first_partition => 5);
SELECT fails('22023', format('skgen_horizon(%L, %s)', keyspace, partition))
FROM (VALUES ('k', -1), ('k', 9223372036854775807), ('fixed', 4), ('fixed', 7)) AS calls (keyspace, partition);

SELECT FROM skgen_create_series('series');
SELECT fails('55000', call) FROM unnest(ARRAY[$$skgen_horizon('series', 0)$$, $$skgen_consume('series', 'c')$$,
    $$skgen_drop_consumer('series', 'c')$$]) AS call;

-- Rights.
SELECT FROM skgen_consume('outbox', 'c');
CREATE FUNCTION rights() RETURNS text LANGUAGE sql RETURN concat_ws(' ',
    coalesce((failure($$SELECT skgen_horizon('outbox', 0)$$)).state, 'reads'),
    (SELECT count(*) FROM skgen_consumers),
    coalesce((failure($$SELECT skgen_consume('outbox', 'c')$$)).state, 'consumes'),
    coalesce((failure($$SELECT skgen_drop_consumer('outbox', 'none')$$)).state, 'drops'));
SET ROLE regress_other;
SELECT is(rights(), '42501 0 42501 42501', 'a stranger may do nothing');
SELECT fails('42501', '* FROM skgen_catalog.' || name)
FROM unnest('{consumers,positions,ended_partitions,prepared_draws}'::text[]) AS name;
RESET ROLE;
GRANT pg_monitor TO regress_other;
SET ROLE regress_other;
SELECT is(rights(), 'reads 1 42501 42501', 'pg_monitor may read');
RESET ROLE;
REVOKE pg_monitor FROM regress_other;
SELECT FROM skgen_grant('outbox', 'regress_other');
SET ROLE regress_other;
SELECT is(rights(), 'reads 1 consumes drops', 'the right to draw is enough for all');

RESET ROLE;
SET skgen.local_partitions = '1';
SELECT fails('55000', $$skgen_horizon('k', 0)$$);
SELECT gives(skgen_horizon('k', 1), '1000', 'only this server''s partitions have a horizon');
RESET skgen.local_partitions;

\i test/end.psql
