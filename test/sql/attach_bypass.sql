-- After an INSERT's or COPY's first row the trigger is not fired, and nothing shows it but the speed.
\set ECHO none
SET track_functions = 'all';
GRANT SET ON PARAMETER session_replication_role TO PUBLIC;
\i test/begin.psql

-- How often a function of skgen's has been called since this was last asked.
CREATE TABLE counted (function text PRIMARY KEY, calls bigint);
CREATE FUNCTION calls(name text) RETURNS bigint LANGUAGE sql AS $$
    WITH now AS (SELECT coalesce(sum(calls), 0) AS calls FROM pg_stat_xact_user_functions WHERE funcname = name),
         stored AS (INSERT INTO counted SELECT name, calls FROM now
                    ON CONFLICT (function) DO UPDATE SET calls = excluded.calls)
    SELECT calls - coalesce((SELECT calls FROM counted WHERE function = name), 0) FROM now
$$;
BEGIN;

SELECT FROM skgen_create('parents', minimum_value => 0, partitions => 4, partition_size => 1000);
CREATE TABLE parents (id bigint PRIMARY KEY);
SELECT FROM skgen_attach('parents', 'id', 'parents');
INSERT INTO parents SELECT FROM generate_series(1, 8);

-- Some rows bring their keys.  EXPLAIN ANALYZE fires the trigger for every row, so it is the model.
CREATE TABLE source AS
SELECT g AS n, CASE WHEN g % 5 = 0 THEN g % 4 * 1000 + 10 * g END AS id, g % 4 AS tenant,
       CASE WHEN g % 3 > 0 THEN repeat('x', g) END AS code, g % 4 * 1000 + 1 AS parent
FROM generate_series(1, 40) AS g;

CREATE FUNCTION make(name text, type text, strategy text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %1$I;
                    SELECT skgen_drop(%1$L, if_exists => true);
                    SELECT skgen_create(%1$L, minimum_value => 0, partitions => 4, partition_size => 1000);
                    CREATE TABLE %1$I (gone text, n int, code text, id %2$s NOT NULL, part smallint, tenant int,
                                       parent bigint REFERENCES parents);
                    ALTER TABLE %1$I DROP gone;
                    SELECT skgen_attach(%1$L, ''id'', %1$L%3$s)', name, type, strategy);
END
$$;
CREATE FUNCTION compare(type text, strategy text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    load text := 'INSERT INTO %I (n, id, tenant, code, parent) TABLE source';
BEGIN
    PERFORM make(name, type, strategy) FROM unnest('{model,inserted,copied}'::text[]) AS name;
    PERFORM calls('fill_key');
    EXECUTE 'EXPLAIN ANALYZE ' || format(load, 'model');
    RETURN NEXT gives(calls('fill_key'), '40', 'EXPLAIN ANALYZE fires for each row: ' || type || strategy);
    EXECUTE format(load, 'inserted');
    PERFORM copy_in('copied (n, id, tenant, code, parent)');
    RETURN NEXT gives(calls('fill_key'), '2', 'INSERT and COPY fire once each');
    RETURN NEXT results_eq('TABLE inserted ORDER BY n', 'TABLE model ORDER BY n', 'INSERT stores the same rows');
    RETURN NEXT results_eq('TABLE copied ORDER BY n', 'TABLE model ORDER BY n', 'and so does COPY');
END
$$;

RESET ROLE;
\getenv directory PG_ABS_BUILDDIR
SELECT set_config('regress.file', :'directory' || '/results/attach_bypass.tsv', true) AS file \gset
COPY source TO :'file';
CREATE FUNCTION copy_in(target text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
AS $$ BEGIN EXECUTE format('COPY %s FROM %L', target, current_setting('regress.file')); END $$;
SET ROLE regress_owner;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
SELECT compare(type, strategy) FROM (VALUES
    ('bigint', ''), ('bigint', ', partition_from => ''tenant'''), ('int', ', key_by => ''{tenant,code}'''),
    ('positive', ', parent => ''parents'''), ('bigint', ', partition_column => ''part'''),
    ('smallint', ', key_by => ''{code}'', partition_column => ''part''')
) AS v (type, strategy);

-- Errors meet later rows too.
SELECT FROM make('t', 'smallint', ', partition_from => ''tenant''');
SELECT is((failure('INSERT INTO t (tenant) VALUES (1), (NULL)')).state, '22004', 'a later row lacks its source');
SELECT is((failure('INSERT INTO t (tenant) VALUES (1), (4)')).state, '22023', 'a later row has no partition');
SELECT is((failure('INSERT INTO t (tenant, id) VALUES (1, NULL), (1, -1), (1, NULL)')).state, NULL, 'a key outside is let in');
GRANT INSERT ON t TO regress_other;
SET ROLE regress_other;
SELECT is((failure('INSERT INTO t (tenant, id) VALUES (1, NULL), (1, 1500)')).state, '42501',
          'a later row cannot move a partition without the right to draw');
SET ROLE regress_owner;

SELECT FROM skgen_create('k', minimum_value => 0);
CREATE TABLE plain (id bigint, n int UNIQUE, note text);
SELECT FROM skgen_attach('plain', 'id', 'k');

INSERT INTO plain (n, note)
SELECT n, set_config('session_replication_role', CASE n WHEN 3 THEN 'replica' WHEN 5 THEN 'local' ELSE 'origin' END, true)
FROM generate_series(1, 6) AS n;
SELECT gives(array_agg(id ORDER BY n), '{1,2,NULL,3,4,5}', 'a row that turns triggers off gets no key') FROM plain;

CREATE TABLE log (ids bigint[]);
CREATE FUNCTION log_new() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log SELECT array_agg(id) FROM new; RETURN NULL; END';
CREATE TRIGGER log_new AFTER INSERT ON plain REFERENCING NEW TABLE AS new EXECUTE FUNCTION log_new();
WITH upserted AS (INSERT INTO plain (n) VALUES (7), (1), (8), (2), (9)
                  ON CONFLICT (n) DO UPDATE SET note = excluded.id RETURNING id, note)
SELECT gives(array_agg(upserted), '{"(6,)","(1,7)","(8,)","(2,9)","(10,)"}', 'an upsert sees and returns the keys') FROM upserted;
SELECT gives(ids, '{6,8,10}', 'so does a transition table') FROM log;
INSERT INTO plain (n) VALUES (-1), (-2);
SELECT gives(lastval(), '12', 'lastval() is the last row''s key');

MERGE INTO plain USING (VALUES (10), (1), (11), (2)) AS v (n) ON plain.n = v.n
WHEN MATCHED THEN UPDATE SET note = 'merged' WHEN NOT MATCHED THEN INSERT (n) VALUES (v.n);
SELECT gives(array_agg(id ORDER BY id), '{1,2,13,14}', 'MERGE inserts and updates in turn') FROM plain WHERE note = 'merged' OR n >= 10;

-- Other triggers see and change what they did before.
CREATE FUNCTION interfere() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_NAME = 'before' THEN
        RETURN CASE WHEN NEW.n = 3 THEN NULL ELSE NEW END;
    END IF;
    NEW.seen := concat_ws(' ', NEW.first, NEW.second);
    RETURN NEW;
END
$$;
CREATE FUNCTION among_triggers(partitioning text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE TABLE stacked (n int, id bigint, tenant int, code text, parent bigint, first bigint, second bigint, seen text) '
        || partitioning;
    PERFORM skgen_create('first', minimum_value => 0), skgen_create('second', minimum_value => 0, partitions => 4, partition_size => 100);
    PERFORM skgen_attach('stacked', 'first', 'first'), skgen_attach('stacked', 'second', 'second', partition_from => 'tenant');
    CREATE TRIGGER before BEFORE INSERT ON stacked FOR EACH ROW WHEN (NEW.n % 3 = 0) EXECUTE FUNCTION interfere();
    CREATE TRIGGER "~~~after" BEFORE INSERT ON stacked FOR EACH ROW EXECUTE FUNCTION interfere();
    PERFORM copy_in('stacked (n, id, tenant, code, parent)');
    INSERT INTO stacked TABLE source;
    RAISE USING MESSAGE = (SELECT count(DISTINCT first) FROM stacked WHERE seen = first || ' ' || second AND (second - 1) / 100 = tenant);
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END
$$;
SELECT is(among_triggers(''), '78', 'two attachments among other triggers');
SELECT is(among_triggers('PARTITION BY LIST (n); CREATE TABLE rest PARTITION OF stacked DEFAULT'), '78', 'the same in a partition');

-- Each partition has its own trigger, and may number its columns differently.
CREATE TABLE whole (id bigint NOT NULL, tenant int, note text) PARTITION BY LIST (tenant);
CREATE TABLE zero PARTITION OF whole FOR VALUES IN (0);
CREATE TABLE one (note text, tenant int, id bigint NOT NULL);
ALTER TABLE whole ATTACH PARTITION one FOR VALUES IN (1);
SELECT FROM skgen_create('whole', minimum_value => 0, partitions => 4, partition_size => 100);
SELECT FROM skgen_attach('whole', 'id', 'whole', partition_from => 'tenant');
SELECT FROM calls('fill_key') AS a, calls('attached_key') AS b;
COPY whole FROM stdin;
\N	0	a
\N	1	b
\N	0	c
\N	1	d
150	1	e
\N	1	f
\.
SELECT gives(ROW(calls('fill_key'), calls('attached_key')), '(2,2)', 'COPY fires and checks once for each partition');
INSERT INTO whole VALUES (NULL, 0, 'g'), (50, 0, 'h'), (NULL, 0, 'i');
SELECT gives(calls('fill_key'), '1', 'an INSERT fires once for a partition like its parent');
INSERT INTO one (tenant, note) VALUES (1, 'j'), (1, 'k');
SELECT gives(array_agg(id ORDER BY note), '{1,101,2,102,150,151,3,50,51,152,153}', 'routed rows get their keys') FROM whole;
SELECT is((failure('INSERT INTO one (tenant) VALUES (1), (0)')).state, '23514', 'a later row must fit its partition');

-- skgen_map() fires triggers through an executor of its own.
CREATE TABLE names (id bigint, name text UNIQUE);
SELECT FROM skgen_create('names', minimum_value => 0);
SELECT FROM skgen_attach('names', 'id', 'names');
CREATE SEQUENCE numbers;
CREATE TABLE facts (n int, name_id bigint DEFAULT skgen_map('names', 'id', nextval('numbers')::text));
SELECT FROM calls('fill_key');
COPY facts (n) FROM stdin;
1
2
3
\.
SELECT gives(array_agg(name_id ORDER BY n), '{1,2,3}', 'a default of COPY maps into an attached table') FROM facts;
SELECT gives(calls('fill_key'), '3', 'whose trigger fires for each new name');

-- Only a constraint that is always true may be cut short.
CREATE TABLE picky (id bigint, n int);
CREATE FUNCTION refuses_later(test text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE picky DROP CONSTRAINT IF EXISTS c, ADD CONSTRAINT c CHECK (%s)', test);
    RETURN is((failure('INSERT INTO picky VALUES (1, 1), (NULL, 0)')).state, '23514', 'a later row fails ' || test);
END
$$;
SELECT refuses_later(replace(test, '*', 'skgen_catalog.attached_key(''k'', id, tableoid)'))
FROM unnest(ARRAY['* IS TRUE', '(* AND n > 0) IS NOT FALSE']) AS test;

COMMIT;
RESET ROLE;
DROP FUNCTION copy_in;
REVOKE SET ON PARAMETER session_replication_role FROM PUBLIC;
\i test/end.psql
