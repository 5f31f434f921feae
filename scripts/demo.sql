\set ECHO all
CREATE EXTENSION skgen;
SELECT skgen_create('orders');

-- A column default draws from partition 0.
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT skgen_next('orders', 0), item text);
INSERT INTO orders (item) VALUES ('tea'), ('rye'), ('figs') RETURNING *;

-- A load picks each row's partition: here, a million rows over four more.
\timing on
INSERT INTO orders
SELECT skgen_next('orders', 1 + n % 4), 'item ' || n FROM generate_series(1, 1000000) n;
\timing off

-- A key tells which partition it came from.
SELECT skgen_partition_of('orders', id) AS partition, count(*), min(id), max(id)
FROM orders GROUP BY 1 ORDER BY 1;

SELECT * FROM skgen_partitions ORDER BY partition;
