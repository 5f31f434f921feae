-- A stored key is not drawn, however it got there.
\set ECHO none
\i test/begin.psql
\i test/columns.psql

SELECT FROM skgen_create('k', minimum_value => 0);
CREATE TABLE parents (id int PRIMARY KEY);
CREATE TABLE adopted (id serial PRIMARY KEY, amount int CHECK (amount > 0), code text UNIQUE,
                      parent int REFERENCES parents, late_parent int REFERENCES parents INITIALLY DEFERRED);
CREATE TABLE attached (LIKE adopted INCLUDING CONSTRAINTS INCLUDING INDEXES);
ALTER TABLE attached ADD FOREIGN KEY (parent) REFERENCES parents, ADD FOREIGN KEY (late_parent) REFERENCES parents INITIALLY DEFERRED;
SELECT FROM skgen_adopt('adopted'), skgen_attach('attached', 'id', 'k');

-- Runs a statement on both tables, and returns how far each one's next key is from a base.
CREATE FUNCTION after(statement text, base int) RETURNS numeric[] LANGUAGE plpgsql AS $$
DECLARE
    tbl regclass;
    distances numeric[];
BEGIN
    FOREACH tbl IN ARRAY '{adopted,attached}'::regclass[] LOOP
        PERFORM failure(format(statement, tbl, base));
        SET CONSTRAINTS ALL IMMEDIATE;
        SET CONSTRAINTS ALL DEFERRED;
        distances := distances || next_id(tbl) - base;
    END LOOP;
    RETURN distances;
END $$;

RESET ROLE;
SELECT gives(after(statement, base), '{1,1}', statement) FROM (VALUES
    ('INSERT INTO %s VALUES (%s)', 1),
    ('INSERT INTO %s VALUES (%s)', 10),
    ('INSERT INTO %s VALUES (%s)', 100000),
    ('INSERT INTO %s VALUES (%s), (150000), (-7)', 200000),
    ('UPDATE %s SET id = %s WHERE id = 10', 300000),
    ('INSERT INTO %s VALUES (1) ON CONFLICT (id) DO UPDATE SET id = %s', 400000),
    ('MERGE INTO %s USING (SELECT) AS s ON false WHEN NOT MATCHED THEN INSERT VALUES (%s)', 500000),
    ('COPY %s (id) FROM PROGRAM ''echo %s''', 600000),
    ('SET session_replication_role = replica; INSERT INTO %s VALUES (%s); RESET session_replication_role', 700000)
) AS cases (statement, base);

ALTER TABLE attached DISABLE TRIGGER ALL;
INSERT INTO attached VALUES (800000);
ALTER TABLE attached ENABLE TRIGGER ALL;
SELECT draws('attached', 800001, 'with triggers disabled');
SET ROLE regress_owner;
SELECT results_eq('INSERT INTO adopted (id) VALUES (760000), (DEFAULT), (800000), (DEFAULT) RETURNING id',
                  'VALUES (760000), (760001), (800000), (800001)',
                  'a later row of the same statement draws above it');

INSERT INTO adopted VALUES (800003);
SELECT draws('adopted', 800004, 'a key within a block that has been committed');

CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := 810000; RETURN NEW; END';
CREATE TRIGGER renumber BEFORE UPDATE ON adopted FOR EACH ROW EXECUTE FUNCTION renumber();
UPDATE adopted SET amount = 1 WHERE id = 800003;
DROP TRIGGER renumber ON adopted;
SELECT draws('adopted', 810001, 'a key that a trigger changes');
SELECT throws_ok('UPDATE adopted SET amount = 0', '23514', NULL, 'other checks hold in an update that leaves the key alone');

-- A rejected row leaves the next key within a block of 800000.
INSERT INTO adopted (code) VALUES ('taken');
INSERT INTO attached (code) VALUES ('taken');
SELECT ok(65536 > ALL (after(statement, 800000)), statement) FROM (VALUES
    ('INSERT INTO %s (id, amount) VALUES (2147483647, 0)'),
    ('INSERT INTO %s (id, amount) VALUES (2000000000, 0)'),
    ('INSERT INTO %s (id, amount) VALUES (2000000000, 1), (2000000001, 0)'),
    ('INSERT INTO %s (id, code) VALUES (2000000000, ''taken'')'),
    ('INSERT INTO %s (id, code) VALUES (2000000000, ''taken'') ON CONFLICT DO NOTHING'),
    ('INSERT INTO %s (id, code) VALUES (2000000000, ''taken'') ON CONFLICT (code) DO UPDATE SET amount = 1'),
    ('INSERT INTO %s (id, parent) VALUES (2000000000, 1)'),
    ('INSERT INTO %s (id, parent) VALUES (2000000000, 1), (DEFAULT, NULL)'),
    ('INSERT INTO %1$s (id, late_parent) VALUES (2000000000, 1); SELECT next_id(''%1$s''); SET CONSTRAINTS ALL IMMEDIATE'),
    ('INSERT INTO %s (id, late_parent) VALUES (2000000000, 1); SET CONSTRAINTS ALL IMMEDIATE'),
    ('UPDATE %s SET id = 2000000000, code = ''taken'' WHERE id = 100000')
) AS cases (statement);
\set VERBOSITY sqlstate
INSERT INTO adopted (id, late_parent) VALUES (2000000000, 1);
\set VERBOSITY default
SELECT cmp_ok(next_id('adopted'), '<', 865536::numeric, 'a row that the commit rejects');

BEGIN;
INSERT INTO parents VALUES (1);
INSERT INTO adopted (id, late_parent) VALUES (900000, 1);
SAVEPOINT s;
INSERT INTO adopted (id, late_parent) VALUES (2000000000, 1);
ROLLBACK TO s;
COMMIT;
SELECT draws('adopted', 900001, 'and one that it accepts');

BEGIN;
INSERT INTO attached (id, late_parent) VALUES (950000, 1);
SELECT is(skgen_new_run('k'), 950000::bigint, 'a new run starts above a key that awaits the commit');
COMMIT;

-- Plain defaults.
SELECT FROM skgen_create('d', partitions => 2, partition_size => 1000000, minimum_value => 0);
CREATE FUNCTION next_keys(text) RETURNS bigint[] LANGUAGE sql
AS 'SELECT array_agg(next_key ORDER BY partition) FROM skgen_partitions WHERE keyspace = $1';
CREATE TABLE plain (id bigint);
INSERT INTO plain VALUES (5), (1000005), (2000005);
ALTER TABLE plain ALTER id SET DEFAULT skgen_next('d', 0);
SELECT gives(next_keys('d'), '{6,1000006}', 'setting a default passes the keys that are there');
SELECT FROM skgen_alter('d', partitions => 3);
SELECT gives(next_keys('d'), '{6,1000006,2000006}', 'so does growing the keyspace');
INSERT INTO plain VALUES (50);
SELECT is(skgen_sync('d'), 1::bigint, 'and skgen_sync of the keyspace');
SELECT gives(c, '(plain,id,d,default)', 'whose columns are listed') FROM skgen_columns AS c WHERE keyspace = 'd';
SELECT fails('42704', $$skgen_sync('none')$$);

CREATE TABLE early (id numeric DEFAULT skgen_next('later'));
INSERT INTO early VALUES (77);
SELECT FROM skgen_create('later');
SELECT draws('early', 78, 'and creating it');

CREATE DOMAIN key AS int;
CREATE TABLE by_domain (id key);
INSERT INTO by_domain VALUES (500);
ALTER DOMAIN key SET DEFAULT skgen_next('later');
SELECT draws('by_domain', 501, 'and setting a domain''s default');

-- The probe, before a partition's first draw.
SELECT FROM skgen_create('p', partition_size => 1000000, minimum_value => 0);
CREATE TABLE falling (id int DEFAULT skgen_next('p'), other int);
CREATE INDEX ON falling (id DESC, other);
CREATE TABLE decimals (id numeric PRIMARY KEY DEFAULT skgen_next('p'));
CREATE TABLE days (id bigint DEFAULT skgen_next('p'), day int, UNIQUE (id, day)) PARTITION BY LIST (day);
CREATE TABLE days_1 PARTITION OF days DEFAULT;
CREATE TABLE mentions (id bigint PRIMARY KEY DEFAULT skgen_next('p') * 2);
INSERT INTO falling VALUES (10), (NULL), (20), (1000001);
INSERT INTO decimals VALUES (1000030), (1000020);
INSERT INTO days VALUES (2000040);
INSERT INTO mentions VALUES (3000050);
SELECT gives(array_agg(skgen_next('p', partition)), '{21,1000031,2000041,3000001}', 'it reads any index that starts with the column')
FROM generate_series(0, 3) AS partition;

SELECT FROM skgen_reset('p');
SELECT is(skgen_next('p'), 1::bigint, 'skgen_reset still repeats keys');
SELECT FROM skgen_create('round', minimum_value => 0, maximum_value => 2, cycle => true);
CREATE TABLE laps (id bigint PRIMARY KEY DEFAULT skgen_next('round'));
INSERT INTO laps VALUES (DEFAULT), (DEFAULT);
SELECT FROM skgen_new_run('round');
SELECT is(skgen_next('round'), 1::bigint, 'and so does cycle');

\i test/end.psql
