-- A key near the end of a partition neither uses it up nor is drawn.
\set ECHO none
\i test/begin.psql
\i test/columns.psql

CREATE TABLE orders (id serial PRIMARY KEY);
SELECT skgen_adopt('orders') AS keyspace \gset
INSERT INTO orders VALUES (2147483647), (2147483644);
SELECT draws('orders', 1, 'a sentinel does not move the partition');
UPDATE orders SET id = id;
SELECT draws('orders', 2, 'nor does an update of its row');
SELECT FROM skgen_advance(:'keyspace', 0, 2147483643);
SELECT gives(ARRAY[next_id('orders'), next_id('orders'), next_id('orders')], '{2147483643,2147483645,2147483646}',
             'draws step over it, and skip nothing else');
SELECT fails('2200H', $$next_id('orders')$$);
ALTER TABLE orders ALTER id TYPE bigint;
SELECT draws('orders', 2147483648, 'a wider column goes on above it');

SELECT FROM skgen_create('k', minimum_value => 0);
CREATE TABLE narrow (id int);
INSERT INTO narrow VALUES (5), (2147483647);
SELECT FROM skgen_attach('narrow', 'id', 'k');
INSERT INTO narrow VALUES (2147483000);
SELECT draws('narrow', 6, 'the end of the column''s type counts as an end too');
SELECT FROM skgen_advance('k', 0, 2147482990);
SELECT gives(skgen_reserve('k', 0, 20), '(2147483010,2147483029)', 'a range of keys holds no stray');
INSERT INTO narrow VALUES (2147483600);
SELECT draws('narrow', 2147483601, 'near the end, a supplied key moves the partition');

SELECT FROM skgen_create('told', partitions => 1, partition_size => 1000000, minimum_value => 0);
CREATE TABLE plain (id bigint PRIMARY KEY);
INSERT INTO plain VALUES (999000), (999999);
ALTER TABLE plain ALTER id SET DEFAULT skgen_next('told');
SELECT draws('plain', 999001, 'the last key before the last thousandth is no stray');
SELECT FROM skgen_sync('told');
SELECT draws('plain', 1000000, 'skgen_sync does as it is told');

SELECT FROM skgen_create('runs', partition_size => 1000000, minimum_value => 0);
CREATE TABLE lapped (id bigint);
SELECT FROM skgen_attach('lapped', 'id', 'runs');
INSERT INTO lapped VALUES (500000), (1000000);
SELECT FROM skgen_new_run('runs');
SELECT draws('lapped', 1000001, 'a stray that a new run has in the middle of a partition');

SELECT FROM skgen_create('crowded', partitions => 1, partition_size => 10000000, minimum_value => 0);
CREATE TABLE crowd (id bigint);
SELECT FROM skgen_attach('crowd', 'id', 'crowded');
INSERT INTO crowd SELECT generate_series(9990002, 9996000, 2);
SELECT FROM skgen_advance('crowded', 0, 9990000);
SELECT gives(ARRAY[next_id('crowd'), next_id('crowd')], '{9990000,9996001}', 'thousands of strays are passed at once');

-- Random supplied keys, rejected rows and draws, until each table runs out of keys.
CREATE FUNCTION fill_at_random(seed int, OUT repeats bigint, OUT strays bigint, OUT highest int) LANGUAGE plpgsql AS $$
DECLARE
    base int := 0;
    key int;
BEGIN
    PERFORM setseed(seed / 100.0);
    DROP TABLE IF EXISTS t;
    CREATE TABLE t (id smallserial, drawn boolean DEFAULT true, amount int CHECK (amount > 0), place serial);
    IF seed % 2 = 0 THEN
        CREATE INDEX ON t (id);
    END IF;
    PERFORM skgen_adopt('t', 'id');
    INSERT INTO t SELECT 32767 - random() * 31, false FROM generate_series(1, 6);
    strays := (SELECT count(DISTINCT id) FROM t);
    LOOP
        key := least(base + random() * (32767 - base) / 4, 32767);
        BEGIN
            CASE floor(random() * 4)
                WHEN 0 THEN INSERT INTO t VALUES (key, false);
                WHEN 1 THEN INSERT INTO t VALUES (key, false, 0);
                WHEN 2 THEN INSERT INTO t VALUES (key, false), (DEFAULT, true), (DEFAULT, true);
                ELSE INSERT INTO t DEFAULT VALUES RETURNING id INTO base;
            END CASE;
        EXCEPTION
            WHEN check_violation THEN NULL;
            WHEN sequence_generator_limit_exceeded THEN EXIT;
        END;
    END LOOP;
    SELECT count(*) INTO repeats FROM t AS later JOIN t AS earlier USING (id) WHERE later.drawn AND later.place > earlier.place;
    SELECT max(id) INTO highest FROM t WHERE drawn;
END $$;
SELECT gives((sum(repeats), min(strays) > 1, min(highest) > 32750), '(0,t,t)', 'no stored key is drawn, and keys last to the end')
FROM generate_series(1, 20) AS seed, fill_at_random(seed);

-- A partition's first draw probes the index, which has the row by then.
CREATE TABLE unused (id serial PRIMARY KEY, up integer REFERENCES unused);
SELECT FROM skgen_adopt('unused');
SELECT throws_ok('INSERT INTO unused VALUES (2000000000, -1), (DEFAULT, NULL)', '23503', NULL,
    'a row is rejected after the first draw');
INSERT INTO unused DEFAULT VALUES RETURNING ok(id < 1000, 'and has not moved the partition');

\i test/end.psql
