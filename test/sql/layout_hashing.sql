-- The sizes that skgen chooses, judged by PostgreSQL's own hash function on seeded layouts.
\set ECHO none
\i test/begin.psql

SELECT FROM setseed(0.13);

-- Distinct hashes for each key, among the first keys of so many partitions.
CREATE FUNCTION spread(start bigint, size bigint, partitions bigint, keys bigint) RETURNS float8
LANGUAGE sql RETURN (
    SELECT count(DISTINCT hashint8(start + 1 + p * size + n))::float8 / count(*)
    FROM generate_series(0, partitions - 1) AS p, generate_series(0, least(keys / partitions, size) - 1) AS n);

-- The same as if there were 4096 times as many keys, by leaving out the low bits of the fold.
CREATE FUNCTION spread_when_large(start bigint, size bigint, partitions bigint) RETURNS float8
LANGUAGE sql RETURN (
    SELECT count(DISTINCT ((key # (key >> 32)) & 4294967295) >> 12)::float8 / nullif(count(*), 0)
    FROM generate_series(0, partitions - 1) AS p,
         generate_series(0, least(8192 / partitions, size / 4096) - 1) AS n,
         LATERAL (SELECT start + 1 + p * size + n * 4096) AS k (key));

SELECT cmp_ok(spread(1, 8589934592, 512, 40000), '<', 0.05::float8, 'the measure sees a bad size');
SELECT cmp_ok(spread_when_large(1, 4294960000, 64), '<', 0.5::float8, 'and one that only a large table shows');

SELECT FROM skgen_create('fixed', partitions => 4);
SELECT FROM skgen_create('open');
SELECT gives(array(SELECT partition_size FROM skgen_keyspaces WHERE keyspace IN ('fixed', 'open') ORDER BY keyspace),
    '{10000000000,8589934592}', 'the default sizes');
SELECT cmp_ok(spread(1, 10000000000, partitions, 40000), '>', 0.99::float8,
    format('10^10 hashes well in %s partitions', partitions)) FROM unnest('{4,512,10000}'::int[]) AS partitions;

-- Powers of two are the worst case: what fits is then a power of two as well, or one less.
CREATE TABLE layouts AS
SELECT 'k' || i AS name, bits, (ARRAY[-1, 0, 1, 1000000])[1 + floor(random() * 4)] AS start,
       least(2 ^ CASE WHEN i % 3 = 0 THEN scale ELSE ceil(scale) END, 2147483647)::bigint AS partitions
FROM (SELECT i, bits, greatest(2, bits - 34) + random() * (least(31, bits - 12) - greatest(2, bits - 34)) AS scale
      FROM (SELECT i, 31 + i % 33 AS bits FROM generate_series(1, 99) AS i) AS widths) AS scales;
SELECT FROM layouts, skgen_create(name, partitions, minimum_value => start, key_bits => bits);

CREATE TABLE chosen AS
SELECT l.*, partition_size AS size, least(div(2::numeric ^ bits - 1 - start, l.partitions), 1e10) AS fits,
       least(l.partitions, ceil(2 ^ (2 + random() * 11)))::bigint AS used
FROM layouts AS l JOIN skgen_keyspaces ON keyspace = name ORDER BY name;
SELECT cmp_ok(count(*), '>', 30::bigint, 'the largest size that fits is often a bad one')
FROM chosen WHERE skgen_catalog.hashes_badly(fits::bigint, partitions);
SELECT is_empty('SELECT * FROM chosen WHERE size NOT BETWEEN 0.94 * fits AND fits', 'little room is given up');
SELECT is_empty('SELECT * FROM chosen WHERE spread(start, size, used, 8192) < 0.98', 'a small table hashes well');
SELECT is_empty('SELECT * FROM chosen WHERE spread_when_large(start, size, used) < 0.9', 'so does a large one');
SELECT is_empty('SELECT * FROM chosen WHERE skgen_catalog.hashes_badly(size, partitions)', 'and none is reported');

SELECT is(skgen_catalog.hashes_badly(size, partitions), bad, format('%s partitions of %s', partitions, size))
FROM (VALUES (8589934592, 1, false), (8589934592, 4, false), (8589934592, 8, true), (4294967295, 512, true),
             (4294967297, 512, true), (1073741824, 4, false), (1073741824, 512, true), (1, 9223372036854775807, false),
             (1000000000, 1000000, false), (10000000000, 1000000, false), (1000000000000000, 9000, false),
             (9223372036854775807, 9223372036854775807, false), (8589934592, -1, false)) AS v (size, partitions, bad);
SELECT fails('22023', 'skgen_catalog.hashes_badly(0, 8)');

-- Attaching gives a notice for the first three only.
SELECT FROM skgen_create('binary', partitions => 64, partition_size => 8589934592);
SELECT FROM skgen_create('short', partition_size => 1073741824);
SELECT FROM skgen_create('decimal', partition_size => 10000000000);
CREATE TABLE t (a bigint, b bigint, c bigint, d bigint, e bigint, f bigint, g bigint, tenant int, other bigint);
SET client_min_messages = notice;
SELECT FROM skgen_attach('t', 'a', 'open', partition_from => 'tenant');
SELECT FROM skgen_attach('t', 'b', 'binary');
SELECT FROM skgen_attach('t', 'c', 'short', related_key => 'other', related_keyspace => 'binary');
SELECT FROM skgen_attach('t', 'd', 'open');
SELECT FROM skgen_attach('t', 'e', 'open', related_key => 'other', related_keyspace => 'fixed');
SELECT FROM skgen_attach('t', 'f', 'decimal', partition_from => 'tenant');
SELECT FROM skgen_attach('t', 'g', 'fixed', partition_from => 'tenant');
SET client_min_messages = warning;

\i test/end.psql
