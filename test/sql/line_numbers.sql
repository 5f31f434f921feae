-- skgen_attach_line_numbers in one connection.
\set ECHO none
\i test/begin.psql

CREATE TABLE lines (doc int, line smallint, sku text, PRIMARY KEY (doc, line), UNIQUE (doc, sku));
INSERT INTO lines VALUES (1, 7, 'old'), (2, -3, 'negative');
SELECT FROM skgen_attach_line_numbers('lines', 'line', ARRAY['doc']);
SELECT results_eq('INSERT INTO lines VALUES (1, NULL), (2, 0), (3, NULL), (2, NULL), (2, 0), (1, 0) RETURNING line::int',
                  'VALUES (8), (1), (1), (2), (3), (9)', 'NULL and 0 go on from each parent''s highest number');
SELECT results_eq('INSERT INTO lines VALUES (4, 0), (4, 5), (4, 0), (4, 3), (4, 0) RETURNING line::int',
                  'VALUES (1), (5), (6), (3), (7)', 'other numbers are kept');
COPY lines (doc, sku) FROM STDIN;
5	a
5	b
6	a
5	c
\.
SELECT results_eq('SELECT line::int FROM lines WHERE doc IN (5, 6) ORDER BY doc, sku', 'VALUES (1), (2), (3), (1)', 'COPY numbers its rows');
INSERT INTO lines VALUES (5, 2, 'replaced'), (5, 0, 'added') ON CONFLICT (doc, line) DO UPDATE SET sku = excluded.sku;
INSERT INTO lines (doc, sku) VALUES (5, 'a'), (5, 'c'), (5, 'e') ON CONFLICT DO NOTHING;
MERGE INTO lines USING (VALUES ('a'), ('f')) AS s (sku) ON doc = 5 AND lines.sku = s.sku
WHEN NOT MATCHED THEN INSERT (doc, sku) VALUES (5, s.sku);
SELECT is(string_agg(line || sku, ' ' ORDER BY line), '1a 2replaced 3c 4added 5e 6f', 'an upsert replaces, and a dropped row leaves no gap')
FROM lines WHERE doc = 5;

BEGIN;
SAVEPOINT undone;
INSERT INTO lines (doc) VALUES (6), (6);
ROLLBACK TO undone;
SELECT throws_ok($$INSERT INTO lines (doc, sku) VALUES (6, 'b'), (6, 'a')$$, '23505', NULL, 'a statement fails halfway');
SELECT results_eq('INSERT INTO lines (doc) VALUES (6) RETURNING line::int', 'VALUES (2)', 'rollbacks leave no gap');
DELETE FROM lines WHERE doc = 5;
SELECT results_eq('INSERT INTO lines (doc) VALUES (5), (5) RETURNING line::int', 'VALUES (1), (2)', 'deleted lines are numbered afresh');

CREATE FUNCTION add_line(doc int) RETURNS text LANGUAGE sql AS 'INSERT INTO lines (doc) VALUES (doc) RETURNING NULL';
INSERT INTO lines (doc, sku) SELECT 7, add_line(7) FROM generate_series(1, 3);
SELECT is(array_agg(line ORDER BY line), '{1,2,3,4,5,6}', 'nested inserts share a parent') FROM lines WHERE doc = 7;

SELECT throws_ok('INSERT INTO lines VALUES (8, 32767), (8, 0)', '22003', 'value 32768 is out of range for column "line" of table "lines"');
SELECT throws_ok('INSERT INTO lines VALUES (NULL, 0)', '22004', 'new row of table "lines" has no parent');

INSERT INTO lines (doc) SELECT generate_series(100, 20099);
DO $$ BEGIN FOR doc IN 100..199 LOOP PERFORM add_line(doc); END LOOP; END $$;
SELECT cmp_ok(count(*), '<=', 16::bigint, 'locks do not pile up, over parents or over statements')
FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
COMMIT;

GRANT INSERT ON lines TO regress_other;
CREATE POLICY blind ON lines FOR INSERT WITH CHECK (true);
ALTER TABLE lines ENABLE ROW LEVEL SECURITY;
SET ROLE regress_other;
INSERT INTO lines (doc, sku) VALUES (1, 'clerk');
SET ROLE regress_owner;
SELECT is(line::int, 10, 'rows that the inserter cannot see count') FROM lines WHERE sku = 'clerk';

-- Nesting, with an index in another order.
CREATE TABLE parts (junk int, doc varchar, line int, part bigint DEFAULT 0);
CREATE INDEX parts_order ON parts (line, doc, part DESC, junk);
SELECT FROM skgen_attach_line_numbers('parts', 'part', ARRAY['doc', 'line']);
SELECT indexes_are('parts', ARRAY['parts_order'], 'an index that fits is used');
SELECT results_eq($$INSERT INTO parts (doc, line) VALUES ('a', 1), ('a', 2), ('a', 1), ('b', 1), ('a', 1) RETURNING part::int$$,
                  'VALUES (1), (1), (2), (1), (3)', 'a parent may be several columns');
SELECT throws_ok($$INSERT INTO parts VALUES (0, 'z', 1, 9223372036854775807), (0, 'z', 1, 0)$$, '22003', NULL, 'bigint does not wrap');
ALTER TABLE parts DROP junk;
SELECT throws_ok($$INSERT INTO parts (doc, line) VALUES ('a', 1)$$, '55000', 'table "parts" has no index for its line numbers');
SELECT FROM skgen_detach('parts', 'part');
SELECT results_eq($$INSERT INTO parts (doc, line) VALUES ('a', 1) RETURNING part::int$$, 'VALUES (0)', 'skgen_detach stops the numbering');

CREATE INDEX ON parts (doc, line, part) WHERE line > 1;
CREATE INDEX ON parts (doc COLLATE "C", line, part);
CREATE INDEX ON parts (line, line, part);
CREATE INDEX ON parts (doc, line) INCLUDE (part);
SELECT FROM skgen_attach_line_numbers('parts', 'part', ARRAY['doc', 'line']);
SELECT is(count(*), 5::bigint, 'an index is created where none fits') FROM pg_index WHERE indrelid = 'parts'::regclass;
ALTER TABLE parts RENAME part TO piece;
SELECT results_eq($$INSERT INTO parts (doc, line) VALUES ('a', 1) RETURNING piece::int$$, 'VALUES (4)', 'and a rename does no harm');
SELECT results_eq($$SELECT key_column, keyspace, strategy FROM skgen_attachments WHERE tbl = 'parts'::regclass$$,
                  $$VALUES ('piece', NULL, 'line_numbers')$$, 'the view lists line numbers');

-- Siblings in one partition or in several.
CREATE TABLE spread (doc int, month int, line int) PARTITION BY LIST (doc);
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES IN (1);
CREATE TABLE spread_2 PARTITION OF spread FOR VALUES IN (2) PARTITION BY LIST (month);
CREATE TABLE spread_2_1 PARTITION OF spread_2 FOR VALUES IN (1);
SELECT FROM skgen_attach_line_numbers('spread', 'line', ARRAY['doc']);
CREATE TABLE spread_2_2 (line int, month int, doc int);
ALTER TABLE spread_2 ATTACH PARTITION spread_2_2 FOR VALUES IN (2);
SELECT results_eq('INSERT INTO spread VALUES (2, 1), (1, 1), (2, 2), (2, 1), (1, 2), (2, 2) RETURNING line',
                  'VALUES (1), (1), (2), (3), (2), (4)', 'numbers run on across partitions');
SELECT results_eq('INSERT INTO spread_2_1 VALUES (2, 1) RETURNING line', 'VALUES (5)', 'also in an insert into one of them');

-- A parent column that another attachment fills.
SELECT FROM skgen_create('keyed', partitions => 2);
CREATE TABLE keyed (id bigint, part int, line int);
SELECT FROM skgen_attach_line_numbers('keyed', 'line', ARRAY['part']);
SELECT FROM skgen_attach('keyed', 'id', 'keyed', partition_column => 'part');
SELECT results_eq('INSERT INTO keyed SELECT FROM generate_series(1, 3) RETURNING part, line', 'VALUES (0, 1), (1, 1), (0, 2)',
                  'keys are filled before the lines that need them');

-- A seeded mix of all that can come between two rows of one statement.
-- A parent comes in two spellings, as 1 and 1.0, and 0 stands for none.
CREATE TABLE mixed (doc numeric, line int, sku int UNIQUE, edits int DEFAULT 0);
CREATE INDEX ON mixed (doc, line);
SELECT FROM skgen_attach_line_numbers('mixed', 'line', ARRAY['doc']);
CREATE FUNCTION meddle(parent numeric, n int) RETURNS int LANGUAGE sql AS $$
    INSERT INTO mixed (doc) SELECT parent WHERE n % 41 = 0;
    DELETE FROM mixed WHERE n % 43 = 0 AND doc = parent AND line = (SELECT max(line) FROM mixed WHERE doc = parent);
    SELECT CASE WHEN n % 13 = 0 THEN -n ELSE n END $$;
CREATE FUNCTION pg_temp.mix(conflict_action text, parents int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE mixed;
    PERFORM setseed(0.25);
    INSERT INTO mixed (line, sku) SELECT 1, -generate_series(0, 1500, 13);
    EXECUTE format('INSERT INTO mixed (doc, line, sku) SELECT nullif(doc, $2), (doc = $2)::int, meddle(nullif(doc, $2), n)
                    FROM (SELECT round((random() * $1)::int, (random() < 0.2)::int) AS doc, n
                          FROM generate_series(1, 1500) AS n) AS s
                    WHERE doc <> $2 OR n %% 41 <> 0
                    ON CONFLICT (sku) DO %s', conflict_action) USING parents, 0;
    RETURN is_empty('SELECT doc FROM mixed WHERE doc IS NOT NULL GROUP BY doc
                     HAVING max(line) <> count(*) OR count(DISTINCT line) <> count(*)',
                    format('1..N over %s parents with DO %s', parents, conflict_action));
END $$;
SELECT pg_temp.mix(action, parents) FROM unnest('{NOTHING,UPDATE SET edits = 1}'::text[]) AS action, unnest('{2,20}'::int[]) AS parents;

TRUNCATE mixed;
SET work_mem = '64kB';
INSERT INTO mixed (doc) SELECT generate_series(1, 9000) / 2 % 1500;
SELECT is_empty('SELECT doc FROM mixed GROUP BY doc HAVING sum(line) <> 21', 'more parents than work_mem remembers');

CREATE FUNCTION regroup() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.doc := NULL; RETURN NEW; END $$;
CREATE TRIGGER "~takes_away" BEFORE INSERT ON mixed FOR EACH ROW WHEN (NEW.sku = 4) EXECUTE FUNCTION regroup();
SELECT results_eq($$INSERT INTO mixed (doc, sku) SELECT -1, generate_series(1, 6) RETURNING line$$,
                  'VALUES (1), (2), (3), (4), (4), (5)', 'a row that a later trigger takes from its parent leaves no gap');

CREATE TABLE t (doc int, line int, one int DEFAULT 1, txt text, js json, routes int) PARTITION BY LIST (routes);
SELECT throws_ok(format('SELECT skgen_attach_line_numbers(%s)', arguments), state, NULL, arguments)
FROM (VALUES ($$'t', 'line', NULL$$, '22004'), ($$'t', NULL, '{doc}'$$, '22004'), ($$'t', 'line', '{}'$$, '22023'),
             ($$'t', 'line', '{line}'$$, '22023'), ($$'t', 'line', '{doc,doc}'$$, '22023'), ($$'t', 'line', '{none}'$$, '42703'),
             ($$'t', 'one', '{doc}'$$, '55000'), ($$'t', 'txt', '{doc}'$$, '42804'), ($$'t', 'routes', '{doc}'$$, '55000'),
             ($$'t', 'line', '{js}'$$, '42704'), ($$'lines', 'line', '{sku}'$$, '42710')) AS refused (arguments, state);

\i test/end.psql
