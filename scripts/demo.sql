\set ECHO all
-- An ordinary table, with keys from a sequence.
CREATE TABLE orders (id bigserial PRIMARY KEY, item text);
INSERT INTO orders (item) VALUES ('tea'), ('rye') RETURNING *;

-- One call moves every serial and identity column of a schema to skgen.
CREATE EXTENSION skgen;
SELECT * FROM skgen_adopt_schema('public');
INSERT INTO orders (item) VALUES ('figs') RETURNING *;

-- An import brings its own keys.  A sequence would now run into "duplicate key".
INSERT INTO orders VALUES (4, 'oats'), (500, 'salt');
INSERT INTO orders (item) VALUES ('mace') RETURNING *;

-- A keyspace can have many partitions, each a range of keys of its own.  A load
-- picks each row's partition: here, a million rows over four.
SELECT skgen_create('events', partition_size => 10000000000);
CREATE TABLE events (id bigint PRIMARY KEY, body text);
\timing on
INSERT INTO events
SELECT skgen_next('events', n % 4), 'event ' || n FROM generate_series(1, 1000000) n;
\timing off

-- A key tells which partition it came from.
SELECT skgen_partition_of('events', id) AS partition, count(*), min(id), max(id)
FROM events GROUP BY 1 ORDER BY 1;

SELECT * FROM skgen_partitions ORDER BY keyspace, partition;

-- No rows: nothing is about to go wrong.
SELECT * FROM skgen_check();
