-- skgen.local_partitions on one server.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('fixed', partitions => 10, partition_size => 100, minimum_value => -1);
SELECT FROM skgen_create('open', partition_size => 100, minimum_value => -1);
SELECT fails('42501', $$set_config('skgen.local_partitions', '1', true)$$);

RESET ROLE;
SET skgen.local_partitions = ' 8, 2 - 3,3-4 ,9-20';
SELECT gives(array(SELECT skgen_next_partition('fixed') FROM generate_series(1, 6)), '{2,3,4,8,9,2}',
    'turns go to the local partitions');
SELECT gives(skgen_next('open'), '200', 'an open keyspace uses its first local one');
SELECT fails('55000', call) FROM unnest(ARRAY[$$skgen_next('fixed', 5)$$, $$skgen_stamp('open', 0, 1)$$,
    $$skgen_reserve('open', 21, 1)$$, $$skgen_new_run('open')$$, $$skgen_reset('fixed')$$,
    $$skgen_next('fixed', 2), set_config('skgen.local_partitions', p::text, true) FROM generate_series(1, 2) AS p$$,
    $$set_config('skgen.local_partitions', '10', true), skgen_next('fixed')$$]) AS call;
SELECT fails('22023', $$skgen_next('fixed', 10)$$);
SELECT lives_ok($$SELECT skgen_advance('fixed', 5, 550)$$, 'another server''s partition can be moved forward');

SELECT gives((state, detail), format('(22023,"%s")', replace(fault, '"', '""')), format('%L is refused', value))
FROM (VALUES ('a', 'Expected a partition number at "a".'), ('1,', 'Expected a partition number at the end.'),
    ('-1', 'Expected a partition number at "-1".'), ('3-1', 'Expected a rising range at "3-1".'),
    ('1 2', 'Expected a comma at "2".'), ('1-2-3', 'Expected a comma at "-3".'),
    ('99999999999999999999', 'Expected a number that fits in bigint at "99999999999999999999".')) AS v (value, fault),
    failure(format('SET skgen.local_partitions = %L', value));
RESET skgen.local_partitions;
SELECT gives(skgen_next('fixed', 5), '550', 'empty means all');

\i test/end.psql
