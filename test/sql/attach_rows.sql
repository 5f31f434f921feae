-- Filling the key leaves the rest of a row as it was, whatever the table's layout.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0, partitions => 4, partition_size => 5000);

-- A seeded table: its key of any width among columns of any alignment, some null and some dropped.
-- "model" gets the same rows with their keys supplied, so PostgreSQL forms them itself.
CREATE FUNCTION differences(seed int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    kinds text[] := ARRAY[['int2', 'g'], ['int4', 'g'], ['int8', 'g'], ['bool', 'g > 3'], ['text', 'repeat(''x'', g * g * 20)'],
                          ['uuid', 'md5(g::text)::uuid'], ['int4', 'g'], ['int8', 'g'], ['timetz', '''12:00+01''::timetz']];
    width int := 1 + floor(random() * 20);
    key_place int := 1 + floor(random() ^ 3 * width);
    columns text[];
    items text[];
    kind int;
    wrong bigint;
BEGIN
    FOR i IN 1..width LOOP
        kind := 1 + floor(random() * CASE WHEN seed % 3 = 0 THEN 2 ELSE 9 END);
        IF i = key_place THEN
            columns := columns || ('id ' || kinds[1 + seed % 7 % 3][1]);
            items := items || 'NULL'::text;
        END IF;
        columns := columns || format('c%s %s', i, kinds[kind][1]);
        items := items || format('CASE WHEN g %% 2 = 0 OR random() < 0.8 THEN %s END', kinds[kind][2]);
    END LOOP;
    EXECUTE format('CREATE TABLE t (%1$s, tenant int2); CREATE TABLE model (%1$s, tenant int2); CREATE TABLE source (%1$s, tenant int2)',
                   array_to_string(columns, ', '));
    EXECUTE format('INSERT INTO source SELECT %s, g %% 4 FROM generate_series(1, 12) AS g', array_to_string(items, ', '));
    IF seed % 5 = 0 THEN
        ALTER TABLE t DROP c1;
        ALTER TABLE model DROP c1;
        ALTER TABLE source DROP c1;
    END IF;
    PERFORM skgen_attach('t', 'id', 'k', partition_from => 'tenant');

    WITH filled AS (INSERT INTO t TABLE source RETURNING *) INSERT INTO model TABLE filled;
    SELECT count(*) INTO wrong
    FROM (SELECT t::text, pg_column_size(t.*), id / 5000 = tenant FROM t
          EXCEPT ALL SELECT model::text, pg_column_size(model.*), true FROM model) AS changed;
    wrong := wrong + (SELECT count(*) FROM (SELECT to_jsonb(s) - 'id' FROM source AS s
                                            EXCEPT ALL SELECT to_jsonb(t) - 'id' FROM t) AS lost);
    DROP TABLE t, model, source;
    RETURN wrong;
END
$$;
SELECT FROM setseed(0.5);
SELECT gives(sum(differences(seed)), '0', 'rows of 100 layouts are stored as PostgreSQL would form them')
FROM generate_series(1, 100) AS seed;

-- All that comes after the trigger sees the key.
CREATE TABLE seen (id bigint PRIMARY KEY CHECK (id >= 5000), other bigint, tenant int, note text,
                   twice bigint GENERATED ALWAYS AS (id * 2) STORED);
CREATE TABLE log (id bigint, note text);
CREATE FUNCTION note_key() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.note := NEW.id; RETURN NEW; END';
CREATE TRIGGER user_note BEFORE INSERT ON seen FOR EACH ROW EXECUTE FUNCTION note_key();
SELECT FROM skgen_create('one', minimum_value => 4999);
SELECT FROM skgen_attach('seen', 'id', 'one');
SELECT FROM skgen_attach('seen', 'other', 'k', partition_from => 'tenant');
WITH later AS (INSERT INTO log SELECT g, repeat('y', g) FROM generate_series(1, 50) AS g RETURNING id),
     first AS (INSERT INTO seen (tenant) VALUES (1), (2), (3)
               RETURNING (SELECT count(*) FROM later WHERE later.id < seen.id), id, other / 5000, note, twice)
SELECT is(array_agg(first::text), '{"(50,5000,1,5000,10000)","(50,5001,2,5001,10002)","(50,5002,3,5002,10004)"}',
          'later triggers, constraints, generated columns and RETURNING see it') FROM first;

CREATE TABLE mapped (id bigint, name text UNIQUE);
SELECT FROM skgen_attach('mapped', 'id', 'one');
SELECT is(array_agg(skgen_map('mapped', 'id', name)), '{5003,5004,5003}', 'one trigger serves several calls of skgen_map')
FROM unnest('{a,b,a}'::text[]) AS name;

-- The key that counts is the one that the last trigger leaves.
SELECT FROM skgen_create('moved', minimum_value => 0);
CREATE TABLE moved (id bigint PRIMARY KEY, step int);
SELECT FROM skgen_attach('moved', 'id', 'moved');
CREATE FUNCTION move_key() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := NEW.id + NEW.step; RETURN NEW; END';
CREATE TRIGGER "~then" BEFORE INSERT ON moved FOR EACH ROW EXECUTE FUNCTION move_key();
INSERT INTO moved (step) VALUES (100);
COPY moved (step) FROM stdin;
0
100
\.
INSERT INTO moved (step) VALUES (0);
SELECT is(array_agg(id ORDER BY id), '{101,102,203,204}', 'the keyspace moves past a key that a later trigger changes') FROM moved;

-- A row that is copied whole can end before a column that was added since.
CREATE TABLE short (id bigint, code int);
INSERT INTO short (code) SELECT generate_series(1, 20);
ALTER TABLE short ADD late int;
CREATE TABLE hashed (LIKE short);
SELECT FROM skgen_attach('hashed', 'id', 'k', key_by => '{code,late}');
INSERT INTO hashed TABLE short;
SELECT ok(bool_and(id / 5000 = skgen_key_by('k', code, NULL::int)), 'a column that the row lacks is hashed as null') FROM hashed;

\i test/end.psql
