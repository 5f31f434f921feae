\set ECHO none
-- skgen_create_partitions.
\i test/begin.psql

CREATE FUNCTION bounds(tbl regclass) RETURNS text[] LANGUAGE sql RETURN ARRAY(
    SELECT relname || replace(substr(pg_get_expr(relpartbound, oid), 11), '''', '')
    FROM pg_class JOIN pg_inherits ON inhrelid = oid WHERE inhparent = tbl ORDER BY oid);
CREATE FUNCTION scanned(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_array(plan, 'strict $.**."Relation Name"');
END
$$;

SELECT FROM skgen_create('k', partitions => 2, first_partition => 1, minimum_value => -1, partition_size => 100);
CREATE TABLE by_key (id bigint PRIMARY KEY, item text) PARTITION BY RANGE (id);
CREATE TABLE by_part (part smallint, id bigint, PRIMARY KEY (part, id)) PARTITION BY LIST (part);
SELECT FROM skgen_attach('by_key', 'id', 'k');
SELECT gives(ARRAY[skgen_create_partitions('by_key', 'k'), skgen_create_partitions('by_part', 'k'),
                   skgen_create_partitions('by_key', 'k'), skgen_create_partitions('by_part', 'k')],
             '{2,2,0,0}', 'the missing partitions are created and counted');
SELECT is(bounds('by_key'), '{by_key_p1 FROM (100) TO (200),by_key_p2 FROM (200) TO (300)}', 'a range for each partition''s keys');
SELECT is(bounds('by_part'), '{by_part_p1 IN (1),by_part_p2 IN (2)}', 'or a list of its number');

SELECT FROM skgen_attach('by_part', 'id', 'k', partition_from => 'part');
SELECT FROM skgen_alter('k', partitions => 4);
ALTER TABLE by_key_p1 RENAME TO renamed;
SELECT gives(ARRAY[skgen_create_partitions('by_key', 'k'), skgen_create_partitions('by_part', 'k')], '{2,2}',
             'growth adds only the new ones, whatever the old are called');
INSERT INTO by_key (item) SELECT 'x' FROM generate_series(1, 400);
SELECT gives(ARRAY(SELECT count(*) FROM by_key GROUP BY tableoid), '{100,100,100,100}', 'every key of the keyspace has a place');
SELECT is(scanned('SELECT * FROM by_key WHERE id = 399'), '["by_key_p3"]', 'a key is pruned to its partition');
SELECT is(scanned('SELECT * FROM by_part WHERE part = 4'), '["by_part_p4"]', 'and so is a partition number');

-- Partitions that are there already.
CREATE TABLE listed (part int) PARTITION BY LIST (part);
CREATE TABLE listed_some PARTITION OF listed FOR VALUES IN (-2, 1, 3, NULL);
CREATE TABLE listed_rest PARTITION OF listed DEFAULT;
CREATE TABLE listed_p2 ();
SELECT FROM skgen_create_partitions('listed', 'k');
SELECT is((bounds('listed'))[3:], '{listed_p2_1 IN (2),listed_p4 IN (4)}', 'a list may cover several, and a name may be taken');
CREATE TABLE ranged (id bigint) PARTITION BY RANGE (id);
CREATE TABLE ranged_old PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (250);
SELECT fails('42P17', $$skgen_create_partitions('ranged', 'k')$$);
CREATE TABLE ranged_more PARTITION OF ranged FOR VALUES FROM (250) TO (300);
CREATE TABLE ranged_top PARTITION OF ranged FOR VALUES FROM (400) TO (MAXVALUE);
SELECT gives(skgen_create_partitions('ranged', 'k'), '1', 'ranges may cover a partition between them');

-- Edges.
SELECT FROM skgen_create('top', partitions => 2, minimum_value => -1, partition_size => 4611686018427387904);
SELECT FROM skgen_create('small', partitions => 2, minimum_value => -1, key_bits => 31);
CREATE DOMAIN small_key AS int;
CREATE TABLE top (id bigint) PARTITION BY RANGE (id);
CREATE TABLE small (id small_key) PARTITION BY RANGE (id);
SELECT fails('22003', $$skgen_create_partitions('small', 'top')$$);
SELECT FROM skgen_create_partitions('top', 'top') AS a, skgen_create_partitions('small', 'small') AS b;
SELECT is(ARRAY[(bounds('top'))[2], (bounds('small'))[2]],
          '{top_p1 FROM (4611686018427387904) TO (MAXVALUE),small_p1 FROM (1073741824) TO (MAXVALUE)}',
          'the last partition may end with its type');

RESET ROLE;
CREATE SCHEMA "Odd s" AUTHORIZATION regress_owner;
CREATE TABLE "Odd s"."A ""long"" name, of the sixty-three bytes that a name may have..." ("The Key" bigint) PARTITION BY RANGE ("The Key");
SELECT oid AS odd, oid::regclass AS odd_name FROM pg_class WHERE relname LIKE 'A "long"%' \gset
ALTER TABLE :odd_name OWNER TO regress_owner;
SELECT FROM skgen_create_partitions(:odd, 'k');
SELECT gives(ARRAY(SELECT format('%s %s %s', relnamespace::regnamespace, right(relname, 3), relowner::regrole)
                   FROM pg_class JOIN pg_inherits ON inhrelid = oid WHERE inhparent = :odd ORDER BY 1 LIMIT 1),
             '{"\"Odd s\" _p1 regress_owner"}', 'partitions get the table''s schema and owner, and a name that fits');
SET ROLE regress_owner;
CREATE TEMP TABLE brief (part int) PARTITION BY LIST (part);
SELECT gives(skgen_create_partitions('brief', 'k'), '4', 'a temporary table gets temporary partitions');

CREATE TABLE head (part int, id bigint, PRIMARY KEY (part, id));
SELECT FROM skgen_attach('head', 'id', 'k', partition_column => 'part');
CREATE TABLE tail (part int, id bigint, head bigint, FOREIGN KEY (part, head) REFERENCES head) PARTITION BY LIST (part);
SELECT FROM skgen_attach('tail', 'id', 'k', parent => 'head');
SELECT gives(skgen_create_partitions('tail', 'k'), '4', 'a child may be partitioned by its parent''s partition');

SELECT FROM skgen_create('open') AS a, skgen_create('huge', partitions => 1000000000) AS b;
CREATE TABLE plain (id bigint);
CREATE TABLE hashed (id bigint) PARTITION BY HASH (id);
CREATE TABLE dated (day date) PARTITION BY RANGE (day);
CREATE TABLE paired (part int, id bigint) PARTITION BY RANGE (part, id);
CREATE TABLE derived (id bigint) PARTITION BY RANGE ((id / 2));
CREATE TABLE elsewise (id bigint, year int) PARTITION BY RANGE (year);
SELECT FROM skgen_attach('elsewise', 'id', 'k');
CREATE TABLE drawn (id bigint DEFAULT skgen_next('top')) PARTITION BY RANGE (id);
SELECT fails(state, format('skgen_create_partitions(%s)', arguments)) FROM (VALUES
    ($$NULL, 'k'$$, '22004'), ($$'top', NULL$$, '22004'), ($$'top', 'K'$$, '42704'), ($$'top', 'open'$$, '55000'),
    ($$'top', 'huge'$$, '54000'), ($$'plain', 'k'$$, '55000'), ($$'hashed', 'k'$$, '55000'), ($$'dated', 'k'$$, '55000'),
    ($$'paired', 'k'$$, '55000'), ($$'derived', 'k'$$, '55000'), ($$'elsewise', 'k'$$, '55000'),
    ($$'by_key', 'top'$$, '55000'), ($$'drawn', 'k'$$, '55000')) AS v (arguments, state);

-- Each of these partitions takes a lock for each index, far more than a server has room for.
SELECT FROM skgen_create('most', partitions => 10000);
CREATE TABLE heavy (id bigint, note text) PARTITION BY RANGE (id);
SELECT format('CREATE INDEX ON heavy (id)')
FROM generate_series(0, (skgen_catalog.lock_capacity() / 10000)::int) \gexec
SELECT (failure($$SELECT skgen_create_partitions('heavy', 'most')$$)).* \gset
SELECT is(:'state' || left(:'hint', 31), '54000Raise max_locks_per_transaction', 'past the lock limit, it refuses before it gets there');

CREATE TABLE fractions (id numeric) PARTITION BY RANGE (id);
CREATE TABLE fractions_low PARTITION OF fractions FOR VALUES FROM ('-Infinity') TO (300.5);
CREATE TABLE fractions_high PARTITION OF fractions FOR VALUES FROM (300.5) TO (400);
SELECT gives(skgen_create_partitions('fractions', 'k'), '1', 'bounds may be any numbers');

SELECT FROM skgen_grant('k', 'regress_other');
SET ROLE regress_other;
SELECT skgen_partition_of('k', 100) AS visible, (failure($$SELECT skgen_create_partitions('by_key', 'k')$$)).state \gset
SET ROLE regress_owner;
SELECT is(:'state'::text, '42501', 'only the table''s owner may');

\i test/end.psql
