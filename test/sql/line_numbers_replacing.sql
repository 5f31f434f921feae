-- Deleting a parent's lines and inserting them one by one, in one transaction.
\set ECHO none
\i test/begin.psql

CREATE TABLE lines (doc numeric, line int, note text, PRIMARY KEY (doc, line));
CREATE TABLE spread (doc numeric, line int, note text DEFAULT 'a') PARTITION BY LIST (note);
CREATE TABLE spread_a PARTITION OF spread FOR VALUES IN ('a');
CREATE TABLE spread_b PARTITION OF spread DEFAULT;
SELECT FROM skgen_attach_line_numbers('lines', 'line', '{doc}');
SELECT FROM skgen_attach_line_numbers('spread', 'line', '{doc}');
INSERT INTO lines (doc) SELECT n % 2 FROM generate_series(1, 2000) AS n;
INSERT INTO spread SELECT n % 2, 0, chr(97 + n % 3) FROM generate_series(1, 2000) AS n;

-- The value of an expression, whose effects are then rolled back.
CREATE FUNCTION trial(expression text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT (' || expression || ')::text' INTO result;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;

-- Quadratic work would read some 500 index entries for each line.
CREATE FUNCTION replaces_linearly(tbl regclass, statement text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    entries text := $q$SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
                       WHERE indrelid IN ('lines'::regclass, 'spread_a'::regclass, 'spread_b'::regclass)$q$;
    before bigint;
    after bigint;
    misnumbered bigint;
BEGIN
    EXECUTE format('DELETE FROM %s', tbl);
    EXECUTE entries INTO before;
    EXECUTE format('DO $do$ BEGIN FOR n IN 1..2000 LOOP %s; END LOOP; END $do$', statement);
    EXECUTE entries INTO after;
    EXECUTE format('SELECT count(*) FROM (SELECT FROM %s GROUP BY doc HAVING max(line) <> 1000) AS s', tbl) INTO misnumbered;
    RETURN after - before BETWEEN 2000 AND 2000 * 40 AND misnumbered = 0;
END $$;
SELECT is(trial(format('replaces_linearly(%L, %L)', tbl, statement)), 'true', statement)
FROM (VALUES ('lines', 'INSERT INTO lines (doc) VALUES (n / 1001)'),
             ('lines', 'INSERT INTO lines (doc) VALUES (n % 2)'),
             ('lines', 'INSERT INTO lines VALUES (n % 2, (n + 1) / 2)'),
             ('lines', 'BEGIN INSERT INTO lines (doc) VALUES (n % 2); EXCEPTION WHEN unique_violation THEN END'),
             ('lines', 'INSERT INTO lines (doc) VALUES (n % 2); BEGIN PERFORM 1 / (n - n); EXCEPTION WHEN division_by_zero THEN END'),
             ('lines', 'INSERT INTO lines (doc) SELECT n % 2 ON CONFLICT DO NOTHING'),
             ('spread', 'INSERT INTO spread VALUES (n % 2, 0, chr(97 + n % 3))')) AS cases (tbl, statement);

-- Whatever puts a line above those inserted so far is noticed.
CREATE FUNCTION next_after(statement text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    number int;
BEGIN
    DELETE FROM lines WHERE doc = 1;
    INSERT INTO lines (doc) VALUES (1);
    INSERT INTO lines (doc) VALUES (1);
    EXECUTE statement;
    INSERT INTO lines (doc) VALUES (1) RETURNING line INTO number;
    RETURN number;
END $$;
CREATE FUNCTION as_replica(statement text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE statement; END $$;
RESET ROLE;
ALTER FUNCTION as_replica OWNER TO CURRENT_USER;
ALTER FUNCTION as_replica SECURITY DEFINER SET session_replication_role = replica;
SET ROLE regress_owner;
SELECT is(trial(format('next_after(%L)', statement))::int, expected, statement)
FROM (VALUES ('INSERT INTO lines VALUES (1, 500)', 501),
             ('INSERT INTO lines VALUES (1.0, 500)', 501),
             ('UPDATE lines SET line = 500 WHERE doc = 1 AND line = 1', 501),
             ('UPDATE lines SET doc = 1 WHERE doc = 0 AND line = 500', 501),
             ('INSERT INTO lines VALUES (1, 1) ON CONFLICT (doc, line) DO UPDATE SET line = 500', 501),
             ('SELECT as_replica(''INSERT INTO lines VALUES (1, 500)'')', 501),
             ('INSERT INTO lines VALUES (0, 1) ON CONFLICT DO NOTHING; ALTER TABLE lines DISABLE TRIGGER USER; '
              'INSERT INTO lines VALUES (1, 500); ALTER TABLE lines ENABLE TRIGGER USER', 501),
             ('DELETE FROM lines WHERE doc = 1 AND line = 2', 2),
             ('TRUNCATE lines', 1)) AS cases (statement, expected);

BEGIN;
SELECT is(trial($$next_after('SELECT')$$), '3', 'the lines start again');
SELECT results_eq('INSERT INTO lines (doc) VALUES (1) RETURNING line', 'VALUES (1001)', 'until a rollback brings the old ones back');
COMMIT;

RESET ROLE;
DROP FUNCTION as_replica;
\i test/end.psql
