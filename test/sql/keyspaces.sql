-- Creating, altering and dropping keyspaces.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('orders');
SELECT gives(k, '(orders,regress_owner,,0,8589934592,1,9223372036754776000,,f,63,,1,1,,,open,f)', 'the defaults')
FROM skgen_keyspaces AS k;
SELECT fails('42710', $$skgen_create('orders')$$);
SELECT FROM skgen_create('orders', partitions => 2, if_not_exists => true);
SELECT gives(partitions, NULL, 'if_not_exists leaves the keyspace as it is') FROM skgen_keyspaces;

SELECT fails('22004', call) FROM unnest(ARRAY['skgen_create(NULL)', 'skgen_alter(NULL)',
    'skgen_drop(NULL)', $$skgen_grant('orders', NULL)$$, $$skgen_create('x', key_bits => NULL)$$,
    'skgen_new_run(NULL)', 'skgen_reset(NULL)', 'skgen_partition_of(NULL, 1)']) AS call;
SELECT fails('42704', call) FROM unnest(ARRAY[$$skgen_alter('none')$$, $$skgen_drop('none')$$,
    $$skgen_grant('none', 'public')$$, $$skgen_grant('orders', 'no such role')$$,
    $$skgen_alter('orders', owner => 'no such role')$$, $$skgen_next('', 0)$$]) AS call;
SELECT lives_ok($$SELECT skgen_drop('none', if_exists => true)$$, 'if_exists');

-- Names.
SELECT fails('22023', $$skgen_create('')$$);
SELECT fails('22023', $$skgen_create(repeat('x', 64))$$);
SELECT FROM skgen_create(repeat('x', 63));
SELECT fails('42704', $$skgen_next(repeat('x', n), 0) FROM generate_series(63, 64) AS n$$);
SELECT matches((failure(format('SELECT skgen_next(%L, 0)', typed))).hint, 'meant the keyspace "orders"',
    format('a hint for %L', typed))
FROM unnest(ARRAY['Orders', ' orders ', '"orders"']) AS typed;
SELECT matches((failure($$SELECT skgen_next('invoices', 0)$$)).hint, 'skgen_sync',
    'without a near miss, the hint covers a partial copy');
SELECT FROM skgen_create($$it's "odd"; --\$$, 2, 1, 100, -5, 900, 7, true, 20, 3);
SELECT FROM skgen_grant($$it's "odd"; --\$$, 'regress_other');
SELECT FROM skgen_grant($$it's "odd"; --\$$, 'PUBLIC');

-- Transactions.
BEGIN;
SELECT FROM skgen_create('brief');
SELECT FROM skgen_reserve('brief', 0, 100);
SELECT FROM skgen_drop('orders');
ROLLBACK;
SELECT fails('42704', $$skgen_next('brief', 0)$$);
SELECT gives(skgen_next('orders', 0), '2', 'a rolled-back drop leaves the keyspace');
BEGIN;
SELECT FROM skgen_next('orders', 1);
SELECT FROM skgen_drop('orders');
SELECT FROM skgen_create('orders');
COMMIT;
SELECT gives(skgen_next('orders', 1), '8589934594', 'a recreated keyspace starts afresh');

-- Altering.
SELECT FROM skgen_create('fixed', partitions => 2, partition_size => 100, key_bits => 10);
SELECT FROM skgen_alter('fixed', partitions => 3, initial_value => 50, block_size => 7);
SELECT gives(skgen_next('fixed', 2), '202', 'a new partition, from the old starting value');
SELECT gives(skgen_reset('fixed'), '50', 'the new initial value applies from the reset');
SELECT fails('22023', format('skgen_alter(''fixed'', %s)', change)) FROM unnest(ARRAY[
    'partitions => 2', 'key_bits => 9', 'key_bits => 64', 'partitions => 10', 'initial_value => 1000',
    'maximum_value => 0', 'block_size => -1']) AS change;
SELECT fails('55000', $$skgen_alter('orders', partitions => 4)$$);
SELECT gives((partitions, key_bits, initial_value, block_size), '(3,10,50,7)', 'only what was given changed')
FROM skgen_keyspaces WHERE keyspace = 'fixed';

-- Dropping.
CREATE TABLE plain (id bigint DEFAULT skgen_next('orders', 0), other bigint DEFAULT skgen_next('fixed'));
CREATE TABLE "Named" (id int DEFAULT 1 + skgen_next(partition => 0, keyspace => 'orders'::varchar));
CREATE DOMAIN order_id AS bigint DEFAULT skgen_next('orders');
SELECT gives((state, detail), $$(2BP01,"default value for column id of table public.""Named""
default value for column id of table public.plain
type public.order_id")$$, 'a drop names the defaults in its way')
FROM failure($$SELECT skgen_drop('orders')$$);
DROP TABLE "Named";
DROP DOMAIN order_id;
ALTER TABLE plain ALTER id DROP DEFAULT;
SELECT lives_ok($$SELECT skgen_drop('orders')$$, 'other keyspaces'' defaults are no obstacle');
DROP TABLE plain;

-- skgen_ddl().
CREATE VIEW settings AS
SELECT to_jsonb(k) - '{last_offset}'::text[] FROM skgen_keyspaces AS k UNION ALL SELECT to_jsonb(d) FROM skgen_ddl() AS d;
CREATE TABLE before AS TABLE settings;
CREATE TABLE script AS SELECT * FROM skgen_ddl() WITH ORDINALITY AS d (statement, line);
SELECT gives(count(*), '5', 'a row for each keyspace and grant') FROM script;
SELECT FROM skgen_keyspaces, skgen_drop(keyspace);
RESET ROLE;
SELECT is_empty($$SELECT * FROM (SELECT (failure(statement)).state FROM script, generate_series(1, 2) AS pass
    ORDER BY pass, line) AS replayed WHERE state IS NOT NULL$$, 'the script runs twice');
SELECT bag_eq('TABLE settings', 'TABLE before', 'it restores settings, owners and grants');
SELECT is_empty('TABLE skgen_catalog.offsets', 'dropped keyspaces left no offsets');

\i test/end.psql
