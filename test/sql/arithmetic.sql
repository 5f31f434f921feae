-- The key arithmetic against numeric, on seeded layouts at the edges of 64 bits.
\set ECHO none
\i test/begin.psql

SELECT FROM setseed(0.25);

-- A power of two, give or take a little, of either sign if asked.
CREATE FUNCTION edgy(signed boolean) RETURNS bigint LANGUAGE sql RETURN
    greatest(CASE WHEN signed THEN -9223372036854775808 ELSE 1 END, least(9223372036854775807,
        trunc(2::numeric ^ (ARRAY[0, 1, 8, 31, 33, 53, 61, 62, 63, 63])[1 + floor(random() * 10)])
        * CASE WHEN signed AND random() < 0.5 THEN -1 ELSE 1 END + floor(random() * 5)::int - 2));

CREATE TABLE layouts AS
SELECT 'k' || i AS name, least(edgy(true), 9223372036854775806) AS start, edgy(false) AS size,
       (ARRAY[8, 31, 53, 63, 63, 63])[1 + floor(random() * 6)] AS bits,
       CASE WHEN random() < 0.4 THEN least(edgy(false), 2147483647) END AS partitions,
       CASE WHEN random() < 0.2 THEN edgy(false) ELSE 0 END AS first
FROM generate_series(1, 600) AS i;

CREATE VIEW model AS
SELECT *, CASE WHEN partitions IS NULL THEN start + 1 + first::numeric * size <= ceiling
               ELSE start + (first::numeric + partitions) * size <= ceiling
                    AND first::numeric + partitions - 1 <= 9223372036854775807 END AS works,
       least(coalesce(first::numeric + partitions - 1, div(ceiling - start - 1, size)),
             9223372036854775807) AS last
FROM layouts, LATERAL (SELECT trunc(2::numeric ^ bits) - 1 AS ceiling) AS c;

CREATE TABLE created AS
SELECT name, works, (failure(format(
    'SELECT skgen_create(%L, %L, %L, %L, %L, 9223372036854775807, key_bits => %s)',
    name, partitions, first, size, start, bits))).state
FROM model;
SELECT is_empty($$SELECT * FROM created WHERE state IS DISTINCT FROM CASE WHEN NOT works THEN '22023' END$$,
    'exactly the layouts that cannot work are refused');
SELECT ok(count(*) FILTER (WHERE works) > 100 AND count(*) FILTER (WHERE NOT works) > 100,
    'both kinds are well represented') FROM created;

CREATE TABLE ranges AS
SELECT DISTINCT name, p::bigint, start + 1 + p * size AS low, least(start + (p + 1) * size, ceiling) AS high
FROM model, unnest(ARRAY[first, div(first + last, 2), last]) AS p WHERE works;

SELECT is_empty('SELECT * FROM ranges WHERE skgen_next(name, p) <> low', 'first keys');
SELECT is_empty($$SELECT * FROM ranges WHERE (failure(format(
    'SELECT skgen_reserve(%L, %s, %s)', name, p, high - low + 1))).state IS DISTINCT FROM '2200H'$$,
    'one key too many is refused');
SELECT is_empty($$SELECT * FROM ranges, skgen_reserve(name, p, (high - low)::bigint)
    WHERE high > low AND (first_key, last_key) IS DISTINCT FROM (low + 1, high)$$,
    'the rest of each partition is still there');
SELECT is_empty($$SELECT * FROM ranges WHERE (SELECT (first_key::numeric, max_key::numeric, keys_left::int)
    FROM skgen_partitions WHERE keyspace = name AND partition = p) IS DISTINCT FROM (low, high, 0)$$,
    'skgen_partitions agrees');
SELECT is_empty($$SELECT * FROM model, unnest(ARRAY[first - 1::numeric, last + 1]) AS p
    WHERE works AND p <= 9223372036854775807
      AND (failure(format('SELECT skgen_next(%L, %s)', name, p))).state IS DISTINCT FROM '22023'$$,
    'the partitions on either side are refused');

CREATE TABLE keys AS
SELECT name, key::bigint,
       CASE WHEN key > start AND key <= ceiling AND p BETWEEN first AND last THEN p END AS expected
FROM ranges AS r (name, partition) JOIN model USING (name),
     unnest(ARRAY[low - 1, low, high, high + 1, edgy(true)]) AS key,
     div(key - start - 1, size) AS p
WHERE key <= 9223372036854775807;
SELECT is_empty('SELECT * FROM keys WHERE skgen_partition_of(name, key) IS DISTINCT FROM expected',
    'skgen_partition_of');

\i test/end.psql
