-- skgen_partitions, and the conditions that narrow what it reads.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('fixed', partitions => 3, partition_size => 200, minimum_value => 0);
SELECT FROM skgen_create('open', partition_size => 100, minimum_value => 0);
SELECT FROM (VALUES ('fixed', 1, 3), ('fixed', 2, 200), ('open', 9, 1), ('open', 4, 1), ('open', 5, 0)) AS v (k, p, n),
    skgen_reserve(k, p, n);

SELECT gives(p, expected, 'row ' || expected)
FROM (SELECT p, row_number() OVER () AS n FROM skgen_partitions AS p) AS rows
FULL JOIN unnest(ARRAY['(fixed,0,1,200,1,200,0)', '(fixed,1,201,400,204,197,1.5)', '(fixed,2,401,600,,0,100)',
    '(open,4,401,500,402,99,1)', '(open,9,901,1000,902,99,1)']) WITH ORDINALITY AS e (expected, n) USING (n)
ORDER BY n;

BEGIN;
SELECT FROM skgen_advance('open', 6, 650);
SELECT FROM skgen_advance('open', 4, 410);
SELECT gives(array(SELECT next_key FROM skgen_partitions WHERE keyspace = 'open'), '{410,650,902}',
    'a transaction sees the partitions that it has yet to store');
COMMIT;

CREATE TABLE everything AS TABLE skgen_partitions;
SELECT bag_eq('SELECT * FROM skgen_partitions WHERE ' || condition, 'SELECT * FROM everything WHERE ' || condition,
    condition)
FROM unnest(ARRAY['partition = 4', 'partition > 1', '2::smallint >= partition', 'partition < -1',
    'partition BETWEEN 2 AND 6', 'partition > 6 AND partition < 2', 'partition <> 1',
    'partition IN (9, 1, 9, NULL, -3)', 'partition IN (1, 4) AND partition IN (4, 9)',
    'partition = ALL (''{}'')', 'partition = ANY (''{}'')', 'partition = (SELECT NULL::int)',
    'partition = 1.0', 'partition = first_key / 100', 'partition <= 9223372036854775807',
    '''open'' = keyspace', 'keyspace IN (''open'', ''none'')', 'keyspace = repeat(''x'', 100)',
    'keyspace = ''open'' OR partition = 0', 'partition IN (0, 9) AND partition > 3', 'partition IN (2, 6, 7)',
    'partition IN (1, 2) AND partition IN (4, 9)', 'partition = ANY (''{{4,NULL},{0,4}}''::smallint[])',
    'partition = ANY (NULL::int[])', 'keyspace = ANY (''{fixed,NULL,fixed}'')', 'keyspace = ANY (''{}'')',
    'keyspace IN (''open'', ''fixed'') AND keyspace IN (''open'', ''x'')', 'keyspace <> ALL (''{open}'')'
]) AS condition;

-- Lists both shorter and longer than the keyspace.
SELECT FROM skgen_create('sparse');
SELECT FROM (SELECT count(skgen_next('sparse', g * 3)) FROM generate_series(0, 99) AS g) AS drawn;
SELECT is_empty($$
    SELECT step FROM generate_series(1, 160) AS step
    WHERE array(SELECT partition FROM skgen_partitions
                WHERE keyspace = 'sparse' AND partition = ANY (array(SELECT generate_series(0, 400, step))))
       <> array(SELECT g FROM generate_series(0::bigint, 297, step) AS g WHERE g % 3 = 0)$$,
    'every list finds its partitions, once each and in order');
SELECT FROM skgen_drop('sparse');

-- A filter would go through the array for each row, in time that grows with its square.
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql
    AS $$BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END$$;
SELECT is_empty(format($$SELECT * FROM plan_of(%L) AS line WHERE line ~ 'Filter.*ANY'$$,
    'SELECT * FROM skgen_partitions WHERE ' || condition), condition || ' is not tested again')
FROM unnest(ARRAY['partition = ANY (array(SELECT generate_series(1, 9)))',
    'keyspace = ANY (array(SELECT g::text FROM generate_series(1, 9) AS g))']) AS condition;

-- These would not end if the view were read whole.
SELECT FROM skgen_create('huge', partitions => 2000000000, partition_size => 10, minimum_value => -1);
SELECT gives(array(SELECT first_key FROM skgen_partitions WHERE keyspace = 'huge' AND partition IN (7, 1999999999)),
    '{70,19999999990}', 'two of two billion partitions');
SELECT gives(array(SELECT (SELECT first_key FROM skgen_partitions WHERE keyspace = 'huge' AND partition = g)
                   FROM generate_series(1, 3) AS g), '{10,20,30}', 'a correlated subquery');
SELECT gives(count(*), '6', 'any condition on the keyspace alone') FROM skgen_partitions WHERE keyspace !~ '^h';
SELECT gives(array(SELECT partition FROM skgen_partitions WHERE keyspace = 'huge' LIMIT 2), '{0,1}', 'a LIMIT');

\i test/end.psql
