-- Changing an open keyspace's partition_size from its next run.
\set ECHO none
\i test/begin.psql

CREATE TABLE drawn (key bigint PRIMARY KEY, partition bigint);
CREATE PROCEDURE draw() LANGUAGE sql AS $$
    INSERT INTO drawn SELECT skgen_next('k', n % 3), n % 3 FROM generate_series(1, 9) AS n $$;
CREATE VIEW sizes AS SELECT partition_size, next_partition_size FROM skgen_keyspaces WHERE keyspace = 'k';

SELECT FROM skgen_create('k', minimum_value => 0);
CALL draw();
SELECT FROM skgen_alter('k', partition_size => 100);
SELECT gives(sizes, '(8589934592,100)', 'the current run keeps its size') FROM sizes;
SELECT gives(skgen_next('k', 1), '8589934596', 'and goes on');
SELECT matches(skgen_ddl(), 'partition_size => 100,', 'a copy starts with the new one');

SELECT gives(skgen_new_run('k'), '17179869187', 'the next run starts above every key');
SELECT gives(sizes, '(100,)', 'with the new size') FROM sizes;
SELECT gives(skgen_next('k', 2), '17179869388', 'which places its keys');
CALL draw();
SELECT FROM skgen_alter('k', partition_size => 10000000000), skgen_new_run('k');
CALL draw();
SELECT gives(count(*), '27', 'keys of every run keep their partitions')
FROM drawn WHERE skgen_partition_of('k', key) = partition;

SELECT FROM skgen_alter('k', partition_size => 5);
SELECT FROM skgen_alter('k', partition_size => 10000000000);
SELECT gives(sizes, '(10000000000,)', 'a change can be taken back') FROM sizes;
SELECT FROM skgen_alter('k', partition_size => 5), skgen_reset('k');
SELECT gives(skgen_next('k', 1), '6', 'a reset applies it too');

SELECT FROM skgen_create('fixed', partitions => 2), skgen_create('narrow', first_partition => 5, key_bits => 40) AS other;
SELECT fails('55000', $$skgen_alter('fixed', partition_size => 5)$$);
SELECT lives_ok($$SELECT skgen_alter('fixed', partition_size => 10000000000)$$, 'a fixed keyspace may keep its size');
SELECT fails('22023', $$skgen_alter('k', partition_size => 0)$$);
SELECT fails('22023', $$skgen_alter('narrow', partition_size => 1000000000000)$$);

\i test/end.psql
