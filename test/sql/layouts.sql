-- The figures that Spark, StreamSets and RTID document, and the edges of a layout.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('streamsets');
SELECT gives(array(SELECT skgen_stamp('streamsets', p, 3) FROM generate_series(0, 2) AS p),
    '{2,3,4,8589934594,8589934595,8589934596,17179869186,17179869187,17179869188}',
    'StreamSets: three partitions');

SELECT FROM skgen_create('saved', initial_value => 8589934644);
SELECT gives(ARRAY[skgen_next('saved', 0), skgen_next('saved', 1)], '{8589934645,17179869237}',
    'StreamSets: from a saved offset');

SELECT FROM skgen_create('example', minimum_value => 0, maximum_value => 500000,
    initial_value => 5, cycle => true);
SELECT gives((skgen_reserve('example', 0, 53)).first_key, '6', 'StreamSets example: first key');
SELECT gives(skgen_reserve('example', 1, 47), '(8589934598,8589934644)',
    'a run may pass the maximum');
SELECT gives(skgen_new_run('example'), '0', 'the next run starts from the minimum');
SELECT gives(last_offset, '8589934644', 'StreamSets example: saved offset')
FROM skgen_runs WHERE keyspace = 'example' AND run = 1;
SELECT gives(skgen_next('example', 0), '1', 'StreamSets example: first key of the second run');

SELECT FROM skgen_create('late', minimum_value => 10, maximum_value => 20, initial_value => 20);
SELECT gives(skgen_next('late', 0), '11', 'an initial value at the maximum gives way to the minimum');

SELECT FROM skgen_create('spark', minimum_value => -1);
SELECT is(skgen_next('spark', p), (p << 33) + n, format('Spark: partition %s, record %s', p, n))
FROM unnest('{0,1,999999999,1073741823}'::bigint[]) AS p, generate_series(0, 1) AS n ORDER BY p, n;
SELECT fails('22023', $$skgen_next('spark', 1073741824)$$);
SELECT gives((skgen_reserve('spark', 1073741823, 8589934590)).last_key, '9223372036854775807',
    'the last key is the largest bigint');
SELECT fails('2200H', $$skgen_next('spark', 1073741823)$$);
SELECT fails('2200H', $$skgen_new_run('spark')$$);

SELECT FROM skgen_create('PERSONID', minimum_value => -1, partitions => 4,
    partition_size => 1000000, block_size => 100);
SELECT FROM unnest('{AUDITID,ENCOUNTERID}'::text[]) AS name,
    skgen_create(name, minimum_value => -1, partitions => 1, partition_size => 100000000000000000);
CREATE TABLE keys (name, nextkey, maxkey, partitionid, max_partitionid) AS VALUES
    ('AUDITID', 1120::bigint, 99999999999999999, 0::bigint, 1::bigint),
    ('ENCOUNTERID', 30, 99999999999999999, 0, 1),
    ('PERSONID', 200, 999999, 0, 4), ('PERSONID', 1000100, 1999999, 1, 4),
    ('PERSONID', 2000100, 2999999, 2, 4), ('PERSONID', 3000100, 3999999, 3, 4);
SELECT FROM keys, skgen_advance(name, partitionid, nextkey);
SELECT bag_eq($$SELECT keyspace, next_key, max_key, partition, partitions
                FROM skgen_partitions JOIN skgen_keyspaces USING (keyspace) WHERE keyspace ~ 'ID$'$$,
    'TABLE keys', 'RTID: the KEYS table');
SELECT gives(skgen_partition_of('PERSONID', 2000100), '2', 'RTID: a key tells its partition');

SELECT FROM skgen_create('from five', partitions => 2, first_partition => 5, partition_size => 10);
SELECT gives(skgen_next('from five', 5), '52', 'a partition''s range follows from its own number');
SELECT fails('22023', format('skgen_next(''from five'', %s)', p)) FROM unnest('{4,7}'::int[]) AS p;

SELECT FROM skgen_create('narrow', partitions => 4, key_bits => 31);
SELECT gives(partition_size, '536870911', 'a fixed keyspace gets the largest size that fits')
FROM skgen_keyspaces WHERE keyspace = 'narrow';

SELECT FROM skgen_create('byte', key_bits => 8);
SELECT gives(skgen_reserve('byte', 0, 254), '(2,255)', 'key_bits cuts an open partition short');
SELECT matches((failure($$SELECT skgen_next('byte', 0)$$)).hint, 'key_bits', 'the hint says so');
SELECT FROM skgen_alter('byte', key_bits => 9);
SELECT gives(skgen_next('byte', 0), '256', 'it goes on without a gap once widened');

SELECT fails('22023', format('skgen_create(''bad'', %s)', arguments)) FROM unnest(ARRAY[
    'partitions => 0', 'partitions => -1', 'partitions => 2147483648', 'first_partition => -1',
    'partition_size => 0', 'block_size => 0', 'key_bits => 0', 'key_bits => 64',
    'minimum_value => 5, maximum_value => 5', 'key_bits => 31, initial_value => 2147483647',
    'partitions => 2, partition_size => 1073741824, key_bits => 31',
    'partitions => 300, key_bits => 8', 'first_partition => 1, key_bits => 31',
    'partitions => 2, first_partition => 9223372036854775807, minimum_value => -9',
    'partitions => 2, partition_size => 9223372036854775807']) AS arguments;

\i test/end.psql
