-- skgen_attach_line_numbers with a series, in one connection.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create_series('s');
CREATE TABLE lines (doc int, line int, sku text, edits int DEFAULT 0, UNIQUE (doc, sku));
CREATE FUNCTION add_line(doc int, sku text DEFAULT NULL, line int DEFAULT 0) RETURNS int LANGUAGE sql
AS 'INSERT INTO lines VALUES (doc, line, sku) ON CONFLICT DO NOTHING RETURNING line';
CREATE FUNCTION last_of(doc int) RETURNS bigint LANGUAGE sql
AS $$ SELECT last_number FROM skgen_numbers WHERE keyspace = 's' AND scope = ARRAY[doc::text] $$;

INSERT INTO lines VALUES (1, 7002), (1, 7001), (2, -3), (NULL, 9), (3, NULL);
ALTER TABLE lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT FROM skgen_attach_line_numbers('lines', 'line', '{doc}', series => 's');
ALTER TABLE lines DISABLE ROW LEVEL SECURITY;
DELETE FROM lines;
SELECT gives(ARRAY[add_line(1), add_line(2), add_line(3)], '{7003,1,1}', 'lines that were there at attaching count, even hidden ones');
DELETE FROM lines;
SELECT gives(add_line(1), '7004', 'no number comes back after a delete');
SELECT results_eq($$SELECT keyspace, strategy FROM skgen_attachments$$, $$VALUES ('s', 'line_numbers')$$, 'the view names the series');
SELECT fails('2BP01', $$skgen_drop('s')$$), fails('22004', 'add_line(NULL)');

SELECT results_eq('INSERT INTO lines VALUES (4, 0), (4, 5), (4, NULL), (4, 3), (NULL, 8), (4, 0), (4, 20) RETURNING line',
                  'VALUES (1), (5), (6), (3), (8), (7), (20)', 'a supplied number is kept');
DELETE FROM lines;
SELECT gives(ARRAY[add_line(4), skgen_number('s', 4), add_line(4)], '{21,22,23}', 'and moves the scope, which skgen_number shares');
UPDATE lines SET line = 50 WHERE line = 23;
SELECT gives(add_line(4), '51', 'a number that an UPDATE stored is not given');

-- ON CONFLICT.
INSERT INTO lines (doc, sku) VALUES (5, 'a'), (5, 'a'), (5, 'b'), (6, 'a'), (5, 'b') ON CONFLICT DO NOTHING;
SELECT gives(last_of(5), '2', 'dropped rows leave no gap, the statement''s last one included');
INSERT INTO lines (doc, sku) VALUES (5, 'a'), (5, 'c'), (5, 'b') ON CONFLICT (doc, sku) DO UPDATE SET edits = 1;
SELECT gives(last_of(5), '3', 'nor do rows that become updates');
INSERT INTO lines (doc, sku) VALUES (5, 'a') ON CONFLICT (doc, sku) DO UPDATE SET line = excluded.line;
DELETE FROM lines WHERE doc = 5 AND line = 4;
SELECT gives(last_of(5), '4', 'unless the update stores the number');
SELECT FROM add_line(5, 'b', 900);
SELECT gives(last_of(5), '4', 'a dropped row''s own number moves nothing');
SELECT gives(ARRAY[add_line(5, 'b'), skgen_number('s', 5), add_line(5, 'b'), last_of(5), add_line(5)], '{NULL,5,NULL,5,6}',
             'the number is back within the transaction');
WITH dropped AS (INSERT INTO lines (doc, sku) VALUES (5, 'b') ON CONFLICT DO NOTHING RETURNING line)
INSERT INTO lines (doc) SELECT 5 FROM (SELECT count(*) FROM dropped) AS s WHERE count = 0;
SELECT gives(last_of(5), '7', 'and within the statement');
BEGIN;
SELECT FROM add_line(5, 'b');
SAVEPOINT undone;
SELECT FROM add_line(5);
ROLLBACK TO undone;
COMMIT;
SELECT gives(last_of(5), '7', 'a savepoint that is rolled back does not bring the gap back');

-- A line that was stored has used its number, whatever the transaction does next.
CREATE FUNCTION next_after(statement text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    PERFORM skgen_create_series('trial');
    CREATE TABLE trial (doc char(4), day date, line int);
    PERFORM skgen_attach_line_numbers('trial', 'line', '{doc,day}', 'trial');
    INSERT INTO trial VALUES ('a', '2027-02-01');
    EXECUTE statement;
    RAISE SQLSTATE 'UNDO0' USING MESSAGE = skgen_number('trial', 'a', '2027-02-01');
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN SQLERRM;
END $$;
CREATE TABLE statements AS
SELECT unnest('{SELECT,DELETE FROM trial,UPDATE trial SET line = -1,TRUNCATE trial,DROP TABLE trial,ALTER TABLE trial DROP day CASCADE}'::text[]) AS s;
SELECT gives(next_after(s), '2', s) FROM statements;
RESET ROLE;
SET track_counts = off;
SET DateStyle = 'SQL, DMY';
SET ROLE regress_owner;
SELECT gives(next_after(s), '2', s || ', with nothing counted') FROM statements;
RESET ALL;
SET client_min_messages = warning;

-- A seeded mix of conflicts and nested inserts, over partitions that share their parents.
CREATE TABLE mixed (doc int, line int, side int, sku int, edits int, UNIQUE (side, sku)) PARTITION BY LIST (side);
CREATE TABLE mixed_0 PARTITION OF mixed FOR VALUES IN (0);
CREATE TABLE mixed_1 (edits int, sku int, side int, line int, doc int);
ALTER TABLE mixed ATTACH PARTITION mixed_1 FOR VALUES IN (1);
INSERT INTO mixed VALUES (0, 1, 0), (0, 2, 1);
SELECT FROM skgen_create_series('mixed');
SELECT FROM skgen_attach_line_numbers('mixed', 'line', '{doc}', 'mixed');
SELECT gives(last_number, '2', 'attaching reads every partition') FROM skgen_numbers WHERE keyspace = 'mixed';
CREATE FUNCTION meddle(parent int, n int) RETURNS int LANGUAGE sql AS $$
    INSERT INTO mixed (doc, side, sku) SELECT parent, n % 2, n - 40 WHERE n % 7 = 0 ON CONFLICT DO NOTHING;
    SELECT (random() * n)::int $$;
SELECT FROM setseed(0.25);
SELECT format('INSERT INTO mixed (doc, side, sku) SELECT doc, (random() < %s)::int, meddle(doc, n)
               FROM (SELECT (random() * %s)::int AS doc, generate_series(1, 600) AS n) AS s ON CONFLICT DO NOTHING', share, parents)
FROM unnest('{0,0.5}'::float[]) AS share, unnest('{0,3,200}'::int[]) AS parents \gexec
SELECT set_eq($$SELECT scope[1]::int, last_number, last_number AS numbers FROM skgen_numbers WHERE keyspace = 'mixed'$$,
              'SELECT doc, max(line), count(DISTINCT line) FROM mixed GROUP BY doc HAVING count(*) = max(line)', 'each parent has 1..N');

-- Triggers that fire after ours.
CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_line(NEW.doc) WHERE NEW.sku = 'nests';
    RETURN CASE WHEN NEW.sku <> 'skipped' THEN NEW END;
END $$;
CREATE TRIGGER "~~later" BEFORE INSERT ON lines FOR EACH ROW WHEN (NEW.sku IS NOT NULL) EXECUTE FUNCTION later();
INSERT INTO lines (doc, sku) VALUES (7, 'skipped'), (7, 'nests'), (7, 'skipped'), (8, 'skipped');
SELECT gives(array_agg(line ORDER BY line) || last_of(7)::int || last_of(8)::int, '{1,2,2,NULL}',
             'a later trigger may drop the row, or add a sibling before it is stored') FROM lines WHERE doc = 7;
DROP TRIGGER "~~later" ON lines;

-- skgen_map keeps its triggers from call to call.
SELECT FROM skgen_create('mapped');
CREATE TABLE mapped (id bigint DEFAULT skgen_next('mapped'), code text UNIQUE, doc int DEFAULT 10, line int, UNIQUE (doc, line) DEFERRABLE);
SELECT FROM skgen_attach_line_numbers('mapped', 'line', '{doc}', 's');
DO $$ BEGIN
    FOR n IN 1..6 LOOP
        PERFORM skgen_map('mapped_code_key', 'id', code) FROM unnest(ARRAY['same', 'new' || n]) AS code;
        IF n % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
    END LOOP;
END $$;
UPDATE mapped SET line = line + 1;
SELECT gives(array_agg(line ORDER BY line), '{2,3,4,5}', 'mapped rows are numbered, and a deferrable index lets them shift') FROM mapped;

GRANT INSERT ON lines TO regress_other;
SET ROLE regress_other;
INSERT INTO lines (doc) VALUES (9);
SELECT fails('42501', $$skgen_catalog.count_lines('lines', 'line')$$);
SET ROLE regress_owner;
SELECT gives(last_of(9), '1', 'the table owner''s right to the series is enough');

SELECT FROM skgen_reset('s');
SELECT gives(ARRAY[add_line(1), add_line(9)], '{1,2}', 'after a reset, a parent goes on from its stored lines');

CREATE TABLE t (doc int, price numeric, line int);
SELECT FROM skgen_create('keys');
SELECT FROM skgen_create_series('zero', 0);
SELECT FROM skgen_create_series('thousand', 1000);
RESET ROLE;
SELECT FROM skgen_create_series('theirs');
SET ROLE regress_owner;
SELECT fails(state, format('skgen_attach_line_numbers(''t'', ''line'', %L, %L)', parent, series))
FROM (VALUES ('{doc}', 'none', '42704'), ('{doc}', 'keys', '55000'), ('{doc}', 'zero', '55000'), ('{doc}', 'theirs', '42501'),
             ('{price}', 's', '42804')) AS refused (parent, series, state);
SELECT fails('55000', $$skgen_attach('t', 'line', 's')$$);
SELECT FROM skgen_attach_line_numbers('t', 'line', '{doc}', 'thousand');
SELECT results_eq('INSERT INTO t (doc, line) VALUES (1, 5), (1, 0) RETURNING line', 'VALUES (5), (1000)', 'lines start from first_number');

\i test/end.psql
