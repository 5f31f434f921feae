-- Runs, and moving partitions forward.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0, maximum_value => 1000, partition_size => 100);
SELECT gives(skgen_new_run('k'), '0', 'a run with no keys leaves the starting value');
SELECT FROM skgen_reserve('k', 0, 50) AS a, skgen_reserve('k', 2, 5) AS b;
SELECT gives(skgen_new_run('k'), '205', 'a run starts from the largest key of all partitions');
SELECT gives(last_offset, '205', 'which stays the largest so far') FROM skgen_keyspaces;
SELECT gives(ARRAY[skgen_next('k', 0), skgen_next('k', 1)], '{206,306}', 'the new ranges');
SELECT gives(array(SELECT skgen_partition_of('k', key) FROM unnest('{0,1,150,205,206,306,NULL}'::int[]) AS key),
    '{NULL,0,1,2,0,1,NULL}', 'keys of earlier runs keep their partition');

BEGIN;
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_reserve('k', 3, 10);
ROLLBACK;
SELECT gives(skgen_next('k', 0), '207', 'a rolled-back run leaves the old counters');

BEGIN;
SELECT FROM skgen_next('k', 1);
SAVEPOINT attempt;
SELECT FROM skgen_new_run('k');
SELECT FROM skgen_next('k', 1);
ROLLBACK TO attempt;
COMMIT;
SELECT gives(skgen_next('k', 1), '308', 'and so does one in a failed savepoint');

SELECT gives(array(SELECT CASE g WHEN 2 THEN skgen_new_run('k') ELSE skgen_next('k', 1) END
                   FROM generate_series(1, 3) AS g), '{309,309,410}', 'a call site notices a new run');
BEGIN;
SELECT gives(ARRAY[skgen_new_run('k'), skgen_next('k', 5), skgen_new_run('k')], '{410,911,911}',
    'keys not yet stored count');
ROLLBACK;

SELECT FROM skgen_advance('k', 7, 1011);
SELECT fails('2200H', $$skgen_new_run('k')$$);
SELECT gives(skgen_next('k', 7), '1011', 'the maximum does not stop a draw');
SELECT FROM skgen_alter('k', cycle => true, minimum_value => 300);
SELECT gives(skgen_new_run('k'), '300', 'with cycle, a run starts from the minimum');
SELECT gives(array(SELECT (run, starting_value, last_offset) FROM skgen_runs),
    '{"(1,0,)","(2,0,205)","(3,205,309)","(4,309,1011)","(5,300,)"}', 'skgen_runs');
SELECT gives(array(SELECT skgen_partition_of('k', key) FROM unnest('{150,300,306}'::int[]) AS key),
    '{1,0,0}', 'where runs overlap, the latest counts');

SELECT gives(skgen_reset('k'), '300', 'a reset starts over');
SELECT gives(array(SELECT (run, last_offset) FROM skgen_runs), '{"(1,)"}', 'in run 1');
RESET ROLE;
SELECT is_empty('SELECT 1 FROM skgen_catalog.offsets UNION ALL SELECT 1 FROM skgen_catalog.ended_runs',
    'no run left rows behind, rolled back or not');
SET ROLE regress_owner;

SELECT FROM skgen_create('f', minimum_value => -1, partitions => 3, partition_size => 100000);
SELECT fails('55000', $$skgen_new_run('f')$$);

-- skgen_advance.
SELECT FROM skgen_advance('f', 1, 100050);
SELECT FROM skgen_advance('f', 1, 100010);
SELECT gives(skgen_next('f', 1), '100050', 'a partition moves forward, never back');
SELECT fails('22023', format('skgen_advance(''f'', %s)', arguments))
FROM unnest(ARRAY['1, 99999', '1, 200001', '3, 300000', '0, -9223372036854775808']) AS arguments;
SELECT fails('22004', $$skgen_advance('f', 1, NULL)$$);
SELECT FROM skgen_advance('f', 1, 200000);
SELECT fails('2200H', $$skgen_next('f', 1)$$);

BEGIN;
SELECT FROM skgen_advance('f', 2, 200500);
ROLLBACK;
SELECT FROM skgen_advance('f', 2, 200400);
RESET ROLE;
SELECT gives(max(used), '400', 'an advance is stored even if an aborted one went further')
FROM skgen_catalog.offsets WHERE partition = 2;
SET ROLE regress_owner;

-- skgen_sync, by a scan, by probes, and by probes that give way to a scan.
CREATE TABLE "Old rows" ("Key" int, wide numeric, label text);
INSERT INTO "Old rows" SELECT g, g FROM generate_series(-5, 60000) AS g UNION ALL
    VALUES (200007, 200007), (300000, 1e30), (NULL, 'NaN');
CREATE FUNCTION synced(key_column text, partitions int, size int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE moved bigint;
BEGIN
    PERFORM skgen_drop('s', true), skgen_create('s', partitions, 0, size, -1);
    moved := skgen_sync('s', '"Old rows"', key_column);
    RETURN (moved, skgen_sync('s', '"Old rows"', key_column), sum(size - keys_left))
        FROM skgen_partitions WHERE keyspace = 's';
END $$;
SELECT gives(synced('Key', 3, 100000), '(2,0,60009)', 'without an index');
SELECT gives(synced('wide', 3, 100000), '(2,0,60009)', 'a numeric column');
CREATE INDEX ON "Old rows" ("Key");
ANALYZE "Old rows";
SELECT gives(synced('Key', 3, 100000), '(2,0,60009)', 'with an index');
SELECT gives(synced('Key', 75000, 4), '(15002,0,60005)', 'with few rows in each partition');

SELECT fails('42703', $$skgen_sync('f', '"Old rows"', 'key')$$);
SELECT fails('42804', $$skgen_sync('f', '"Old rows"', 'label')$$);
SELECT fails('42P01', $$skgen_sync('f', 1, 'Key')$$);
ALTER TABLE "Old rows" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT gives(synced('Key', 3, 100000), '(2,0,60009)', 'row security hides nothing from the table''s owner');
GRANT SELECT ON "Old rows" TO regress_other;
SELECT FROM skgen_grant('f', 'regress_other');
SET ROLE regress_other;
SELECT fails('42501', $$skgen_sync('f', '"Old rows"', 'Key')$$);

\i test/end.psql
