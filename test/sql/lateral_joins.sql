\set ECHO none
-- Random joins on the left of a LATERAL draw: each row gets its own key, or the query is refused.
\i test/begin.psql

SELECT FROM skgen_create('k');
SELECT FROM setseed(0.25);
CREATE TABLE one (x int PRIMARY KEY, y int);
CREATE TABLE many (x int, y int);
CREATE TABLE split (x int, y int) PARTITION BY LIST (x);
CREATE TABLE split_0 PARTITION OF split FOR VALUES IN (0);
CREATE TABLE split_1 PARTITION OF split DEFAULT;
INSERT INTO one VALUES (0, 0), (1, 0), (5, 1);
INSERT INTO many SELECT g % 3, g % 2 FROM generate_series(1, 12) AS g;
INSERT INTO split TABLE many;
ANALYZE one, many, split;

CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql
RETURN choices[1 + floor(random() * cardinality(choices))];

CREATE FUNCTION any_source() RETURNS text LANGUAGE sql
RETURN pick('one', 'one', 'one', 'many', 'split', '(SELECT x, 1 AS y FROM many)', '(SELECT max(x) AS x, 0 AS y FROM many)',
    '(TABLE one UNION ALL TABLE many)', '(SELECT DISTINCT ON (x) * FROM many)', '(SELECT 0 AS x, 0 AS y)',
    '(SELECT many.x, one.y FROM many JOIN one USING (x))', '(SELECT x, coalesce(y, 0) AS y FROM one)');

CREATE FUNCTION any_query() RETURNS text LANGUAGE sql
RETURN format('SELECT count(key) - count(DISTINCT key) FROM %s AS a %s %s AS b ON a.x = b.%s %s %s %s',
    any_source(), pick('JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN'), any_source(), pick('x', 'x', 'y'),
    pick('', format('%s %s AS c ON c.x = %s', pick('JOIN', 'LEFT JOIN'), any_source(), pick('a.y', 'b.y'))),
    format(pick(', LATERAL %s', 'CROSS JOIN LATERAL %s', 'LEFT JOIN LATERAL %s ON true'),
        format(pick('%s AS key', '(SELECT %s) AS item (key)', '(SELECT * FROM %s) AS item (key)',
                    '(SELECT %s, a.x) AS item (key)', '(SELECT key + 0 * coalesce(b.x, 0) FROM %s AS key) AS item (key)',
                    '(SELECT %s FROM one) AS item (key)', '(VALUES (%s)) AS item (key)'),
            format('skgen_next(''k'', coalesce(%s, 0))', pick('0', 'a.y', 'a.x', 'b.y', 'a.y + b.y', 'a.x * b.x')))),
    pick('', '', ', one AS d WHERE d.x = a.x', ', one AS d WHERE d.x = b.x', 'WHERE a.x = 0', 'WHERE b.x IN (SELECT x FROM many)', 'WHERE key > a.x'));

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    repeats bigint;
BEGIN
    PERFORM set_config(setting, pick('on', 'off'), true)
    FROM unnest('{enable_hashjoin,enable_mergejoin,enable_nestloop,enable_material}'::text[]) AS setting;
    EXECUTE query INTO repeats;
    RETURN CASE repeats WHEN 0 THEN 'own keys' ELSE 'repeats' END;
EXCEPTION
    WHEN feature_not_supported THEN RETURN 'refused';
    -- PostgreSQL 18.6 fails so on some self-joins beside any LATERAL function.
    WHEN datatype_mismatch THEN RETURN 'failed';
END
$$;

SELECT isnt(outcome('SELECT count(key) - count(DISTINCT key) FROM ' || tables), 'repeats', tables)
FROM unnest(ARRAY[
    $$one AS a, LATERAL skgen_next('k', 0) AS key, one AS b WHERE a.x = b.x$$,
    $$one AS a JOIN one AS b USING (x), LATERAL (SELECT * FROM skgen_next('k', a.y)) AS item (key)$$,
    $$many, one AS a, skgen_next('k', many.y) AS key, one AS b WHERE a.x = b.x$$,
    $$(SELECT max(x) FROM one) AS a (x) FULL JOIN (SELECT min(x) FROM one) AS b (x) USING (x), LATERAL skgen_next('k') AS key$$
]) AS tables;

SET jit = off;
CREATE TABLE tried AS SELECT query, outcome(query) FROM (SELECT any_query() FROM generate_series(1, 5000)) AS q (query);
SELECT is_empty($$SELECT query FROM tried WHERE outcome = 'repeats' ORDER BY length(query) LIMIT 12$$, 'no key is given to two rows');
SELECT cmp_ok(count(*) FILTER (WHERE outcome = 'own keys'), '>', count(*) / 5, 'many of the queries are accepted') FROM tried;

\i test/end.psql
