-- skgen_consume, skgen_drop_consumer and skgen_consumers, on one connection.
\set ECHO none
\i test/begin.psql

CREATE FUNCTION take(keyspace text, consumer text, max_keys bigint DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(string_agg(format('%s:%s-%s', partition, first_key, last_key), ' '), '')
    FROM skgen_consume(keyspace, consumer, max_keys));
CREATE FUNCTION lag_of(name text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('%s:%s+%s', partition, last_key, keys_behind), ' ' ORDER BY partition)
    FROM skgen_consumers WHERE consumer = name);
CREATE FUNCTION rows_kept() RETURNS bigint[] LANGUAGE sql AS $$
    SELECT ARRAY[(SELECT count(*) FROM skgen_catalog.consumers), (SELECT count(*) FROM skgen_catalog.positions),
        (SELECT count(*) FROM skgen_catalog.ended_partitions)]$$;

SELECT FROM skgen_create('k', minimum_value => 0, partition_size => 1000, block_size => 32);
SELECT is(take('k', 'c'), '', 'nothing at the start');
SELECT is(lag_of('c'), ':+0', 'but the consumer exists');

SELECT FROM skgen_reserve('k', 0, 5), skgen_reserve('k', 2, 3) AS b;
SELECT is(lag_of('c'), '0:0+5 2:2000+3', 'it is behind in each partition');
SELECT is(take('k', 'c'), '0:1-5 2:2001-2003', 'a range for each');
SELECT is(lag_of('c'), '0:5+0 2:2003+0', 'it has caught up');
SELECT take('k', 'c') AS again, pg_current_xact_id_if_assigned() IS NULL AS no_xid \gset
SELECT ok(:'again' = '' AND :'no_xid', 'a call that finds nothing writes nothing');
SELECT is(take('k', 'C'), '0:1-5 2:2001-2003', 'a new consumer starts from the beginning');

-- The position moves with the transaction.
SELECT FROM skgen_reserve('k', 0, 4);
BEGIN;
SELECT take('k', 'c', 1) AS first \gset
SAVEPOINT s;
SELECT take('k', 'c', 1) AS undone \gset
ROLLBACK TO s;
SELECT take('k', 'c', 1) || ' ' || take('k', 'c', 1) AS twice \gset
ROLLBACK;
SELECT is(concat_ws(' ', :'first', :'undone', :'twice'), '0:6-6 0:7-7 0:7-7 0:8-8', 'through savepoints');
BEGIN;
SELECT FROM skgen_next('k', 0);
SELECT is(take('k', 'c'), '0:6-9', 'a rollback hands keys back; the caller''s own draw must wait');
COMMIT;
SELECT is(take('k', 'c'), '0:10-10', 'until the next transaction');

-- max_keys.
SELECT is(take('k', 'small', 0), '', 'max_keys may be 0');
SELECT is(take('k', 'small', 4), '0:1-4', 'it cuts a range short');
SELECT is(take('k', 'small', 4), '2:2001-2003 0:5-5', 'counts over all partitions, and lets them take turns');

-- Runs.
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_reserve('k', 1, 2);
SELECT is(lag_of('small'), '0:5+5 1:3003+2 2:2003+0', 'the view counts earlier runs');
SELECT is(take('k', 'small', 3), '0:6-8', 'an earlier run comes first');
SELECT is(take('k', 'small'), '0:9-10 1:3004-3005', 'and ends where its partitions did');
SELECT is(take('k', 'late'), '0:1-10 2:2001-2003 1:3004-3005', 'a new consumer gets every run');

SELECT FROM skgen_alter('k', partition_size => 100);
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_reserve('k', 1, 1);
SELECT is(take('k', 'c'), '1:3004-3005 1:3106-3106', 'runs may differ in partition_size');

-- Dropping.
SELECT gives(ARRAY[skgen_drop_consumer('k', 'c'), skgen_drop_consumer('k', 'c')], '{t,f}', 'a consumer is dropped once');
SELECT is(lag_of('c'), NULL, 'and is gone');
SELECT is(take('k', 'c', 2), '0:1-2', 'so it starts again');
RESET ROLE;
SELECT gives(rows_kept(), '{4,5,3}', 'a row for each consumer, and each partition of its unfinished runs');
SELECT FROM skgen_reset('k');
SELECT gives(rows_kept(), '{0,0,0}', 'a reset forgets them all');
SELECT FROM skgen_next('k', 0);
SELECT is(take('k', 'c'), '0:1-1', 'and keys that come again are consumed again');
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_drop('k');
SELECT gives(rows_kept(), '{0,0,0}', 'so does a drop');

-- Runs that are known only by their last key, as on a subscriber without ended_partitions.
SELECT FROM skgen_create('k', minimum_value => 0, partition_size => 1000);
SELECT FROM skgen_reserve('k', 0, 5);
SELECT FROM take('k', 'c', 2);
SELECT FROM skgen_reserve('k', 2, 3);
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_reserve('k', 20000, 1);
SELECT FROM skgen_new_run('k');
DELETE FROM skgen_catalog.ended_partitions;
SELECT is(take('k', 'c'), '1:1001-2000 2:2001-2003 0:3-1000 20000:20002004-20002004 :2004-20002003',
    'every key that they can have used is given');
SELECT is(take('k', 'c'), '', 'once');

-- Another server's partitions are left to it.
SELECT FROM skgen_create('shared', minimum_value => 0, partitions => 2, partition_size => 1000);
SELECT FROM skgen_reserve('shared', 0, 1), skgen_reserve('shared', 1, 1) AS b;
SET skgen.local_partitions = '1';
SELECT is(take('shared', 'c'), '1:1001-1001', 'only local partitions are consumed');
RESET skgen.local_partitions;
SELECT is(take('shared', 'c'), '0:1-1', 'until the others are taken over');

-- Among many partitions, a call reads those that have moved.
SELECT FROM skgen_create('many', minimum_value => 0, partition_size => 1000, block_size => 1);
SELECT FROM (SELECT count(skgen_next('many', p)) FROM generate_series(0, 1999) AS p) AS drawn;
SELECT gives(count(*), '2000', 'all at first') FROM skgen_consume('many', 'c');
CREATE FUNCTION take_cheaply() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    positions constant regclass := 'skgen_catalog.positions_pkey';
    scans bigint := pg_stat_get_xact_numscans(positions);
    taken text := take('many', 'c');
BEGIN
    ASSERT pg_stat_get_xact_numscans(positions) - scans < 10;
    RETURN taken;
END
$$;
SELECT is(take_cheaply(), '', 'then none');
SELECT FROM skgen_next('many', 1500), skgen_next('many', 7) AS b;
SELECT is(take_cheaply(), '7:7002-7002 1500:1500002-1500002', 'or those that were drawn from');
SELECT FROM skgen_advance('many', 9, 9101);
SELECT is(take_cheaply(), '9:9002-9100', 'or advanced');
BEGIN;
SELECT FROM skgen_next('many', 8), skgen_reserve('many', 11, 1);
SELECT is(take_cheaply(), '', 'one that is held back');
COMMIT;
SELECT is(take('many', 'c', 1), '8:8002-8002', 'is not forgotten');
SELECT is(take_cheaply(), '11:11002-11002', 'nor one that max_keys left out');
INSERT INTO skgen_catalog.offsets (run_id, partition, used, id, drawn)
SELECT run_id, 12, 50, 1, true FROM skgen_catalog.keyspaces WHERE keyspace = 'many';
SELECT is(take('many', 'c'), '12:12002-12050', 'nor one whose offset came from elsewhere');
SET ROLE regress_owner;

-- An adopted column, with the rows that its sequence gave keys to.
CREATE TABLE orders (id bigserial PRIMARY KEY);
INSERT INTO orders SELECT FROM generate_series(1, 3);
SELECT skgen_adopt('orders') AS adopted \gset
CREATE VIEW new_orders AS
    SELECT array_agg(id ORDER BY id) AS ids FROM skgen_consume(:'adopted', 'c') JOIN orders ON id BETWEEN first_key AND last_key;
SELECT gives(ids, '{1,2,3}', 'rows from before an adoption are consumed') FROM new_orders;
INSERT INTO orders VALUES (DEFAULT), (5000);
SELECT gives(ids, '{4,5000}', 'and so are later ones, with a key that was supplied ahead') FROM new_orders;

-- Whoever may insert into it may draw, and so may read.
GRANT INSERT ON orders TO regress_other;
SET ROLE regress_other;
SELECT gives(skgen_horizon(:'adopted', 0), '5000', 'an inserter has the horizon');
SELECT is(take(:'adopted', 'inserter'), '0:1-5000', 'consumes');
SELECT is(lag_of('inserter'), '0:5000+0', 'sees its consumer');
SELECT ok(skgen_drop_consumer(:'adopted', 'inserter'), 'and drops it');
SET ROLE regress_owner;
REVOKE INSERT ON orders FROM regress_other;
SET ROLE regress_other;
SELECT fails('42501', format(call, :'adopted')) FROM unnest(ARRAY['skgen_horizon(%L, 0)', $$skgen_consume(%L, 'c')$$]) AS call;
SELECT is_empty('TABLE skgen_consumers', 'until it may insert no more');
SET ROLE regress_owner;

-- Plans that run the call again for each row of the table.
SELECT FROM skgen_create('events', minimum_value => 0);
CREATE TABLE events (id bigint DEFAULT skgen_next('events', 0));
CREATE TABLE jobs AS SELECT 'events' AS keyspace, name FROM unnest('{a,b}'::text[]) AS name;
INSERT INTO events DEFAULT VALUES;
ANALYZE events;
INSERT INTO events VALUES (DEFAULT), (DEFAULT);
SELECT gives(array_agg(id ORDER BY id), '{1,2,3}', 'a call in a select list')
FROM (SELECT (skgen_consume('events', 'listed')).*) AS r JOIN events ON id BETWEEN first_key AND last_key;
SELECT gives(array_agg(id ORDER BY id), '{1,2}', 'one in a subquery, with max_keys') FROM events
WHERE EXISTS (SELECT FROM jobs, skgen_consume(keyspace, 'nested', 2) WHERE id BETWEEN first_key AND last_key);
SET join_collapse_limit = 1;
SELECT gives(array_agg(name || id ORDER BY name, id), '{a1,a2,a3,b1,b2,b3}', 'one for each of several consumers')
FROM events CROSS JOIN jobs JOIN skgen_consume(keyspace, name) ON id BETWEEN first_key AND last_key;
RESET join_collapse_limit;
SELECT gives(array_agg(first_key || '-' || last_key), '{1-1,2-3}', 'other arguments make another call')
FROM generate_series(1, 2) AS n, skgen_consume('events', 'batches', n);

BEGIN;
SELECT FROM skgen_advance('events', 0, 1000);
ROLLBACK;
SELECT is(lag_of('listed'), '0:3+' || (skgen_horizon('events', 0) - 3), 'an advance that rolled back puts no one behind');

-- The ends of bigint.
SELECT FROM skgen_create('lowest', minimum_value => -9223372036854775808),
    skgen_create('highest', minimum_value => 9223372036854775805, maximum_value => 9223372036854775807) AS b;
SELECT FROM skgen_reserve('lowest', 0, 2), skgen_reserve('highest', 0, 2) AS b;
SELECT is(take('lowest', 'c', 9223372036854775807), '0:-9223372036854775807--9223372036854775806', 'the lowest keys');
SELECT is(take('highest', 'c') || take('highest', 'c'), '0:9223372036854775806-9223372036854775807', 'the highest');

-- Bad input.
SELECT fails('42704', call) FROM unnest(ARRAY[$$skgen_consume('missing', 'c')$$, $$skgen_drop_consumer('missing', 'c')$$]) AS call;
SELECT fails('22004', call) FROM unnest(ARRAY[$$skgen_consume(NULL, 'c')$$, $$skgen_consume('lowest', NULL)$$,
    $$skgen_drop_consumer(NULL, 'c')$$, $$skgen_drop_consumer('lowest', NULL)$$]) AS call;
SELECT fails('22023', call) FROM unnest(ARRAY[$$skgen_consume('lowest', '')$$, $$skgen_consume('lowest', repeat('x', 256))$$,
    $$skgen_consume('lowest', 'c', -1)$$]) AS call;
SELECT isnt(take('lowest', repeat('x', 255)), '', 'the longest name');
BEGIN READ ONLY;
SELECT (failure($$SELECT skgen_consume('lowest', 'c')$$)).state AS consuming,
    (failure($$SELECT skgen_drop_consumer('lowest', 'c')$$)).state AS dropping \gset
COMMIT;
SELECT is(:'consuming' || ' ' || :'dropping', '25006 25006', 'both are writes');

\i test/end.psql
