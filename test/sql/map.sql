\set ECHO none
-- skgen_map: choosing the natural key, and finding and inserting rows by it.
\i test/begin.psql

SELECT FROM skgen_create('k', partitions => 4, minimum_value => 0, partition_size => 1000000);
CREATE FUNCTION drawn() RETURNS bigint LANGUAGE sql
RETURN (SELECT next_key - first_key FROM skgen_partitions WHERE keyspace = 'k' AND partition = 0);
CREATE DOMAIN key AS bigint DEFAULT skgen_next('k', 0);

CREATE TABLE pair (id key PRIMARY KEY, a text, gone int, b text, note text DEFAULT 'new', UNIQUE (a, b));
ALTER TABLE pair DROP COLUMN gone;
SELECT gives(ARRAY(SELECT skgen_map('pair', 'id', a, b)
                   FROM (VALUES ('a-', 'b'), ('a', '-b'), ('a-', 'b'), ('', ''), ('', NULL), (NULL, ''), ('', '')) AS v (a, b)),
             '{1,2,1,3,NULL,NULL,3}', 'values are compared one by one, and NULL is not the empty string');
SELECT gives(skgen_map('pair', 'id', 'a', '-b'), '2', 'a later statement finds the row');
SELECT gives(drawn(), '3', 'hits and NULLs draw nothing');
SELECT gives(ARRAY(SELECT DISTINCT note FROM pair), '{new}', 'other columns get their defaults');
SELECT gives(skgen_map('pair', 'id', VARIADIC ARRAY['a-', 'b']), '1', 'the values may come as an array');
SELECT gives(skgen_map('pair', 'id', VARIADIC NULL::text[]), NULL, 'a NULL array gives NULL');
SELECT gives(skgen_map('pair_a_b_key', 'id', 'a-', 'b'), '1', 'the index stands for its table');

-- Casts.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE typed (id int GENERATED ALWAYS AS IDENTITY, n positive, code varchar(3), amount numeric(5, 1),
                    day date, span interval day, padded char(4), tags int[], label name,
                    UNIQUE (n, code, amount, day, span, padded, tags, label));
SELECT gives(ARRAY[skgen_map('typed', 'id', '7', '12', '1.26', '2020-02-01', '3', 'x', '{1}', 'l'),
                   skgen_map('typed', 'id', 7::int2, 12, 1.3, timestamp '2020-02-01 10:00', interval '3 days',
                             'x  '::text, ARRAY[1::int8], 'l'::text),
                   skgen_map('typed', 'id', 7::int8, '12'::text, 1.25::float8, date '2020-02-01', '3 days', 'x ', '{1}', 'l')],
             '{1,1,1}', 'literals, widths and type modifiers are cast as in an INSERT');
SELECT fails(state, format($$skgen_map('typed', 'id', %s, 1, '2020-02-01', '3', 'x', '{1}', 'l')$$, arguments))
FROM (VALUES ($$0, 'a'$$, '23514'), ($$1, 'long'$$, '22001'), ($$'x', 'a'$$, '22P02'),
             ($$3000000000, 'a'$$, '22003'), ($$'1'::text, 'a'$$, '42804')) AS v (arguments, state);

CREATE TABLE wide (id smallserial, body text UNIQUE);
SELECT gives(ARRAY(SELECT skgen_map('wide', 'id', repeat('x', 50000) || n % 2) FROM generate_series(1, 4) AS n),
             '{1,2,1,2}', 'compressed values match');
CREATE TABLE decimal_key (id numeric DEFAULT 5, code numeric UNIQUE);
INSERT INTO decimal_key VALUES (1.5, 2), (NULL, 3);
SELECT gives(ARRAY(SELECT skgen_map('decimal_key', 'id', n) FROM unnest('{1,1.0,1.00}'::numeric[]) AS n),
             '{5,5,5}', 'equal values that are stored differently match');
SELECT fails('55000', $$skgen_map('decimal_key', 'id', 2)$$);
SELECT fails('55000', $$skgen_map('decimal_key', 'id', 3)$$);

-- Kinds of index.
CREATE TABLE covered (id serial, name text, note text);
CREATE UNIQUE INDEX ON covered (name text_pattern_ops DESC) INCLUDE (id, note);
SELECT gives(ARRAY(SELECT skgen_map('covered', 'id', name) FROM unnest('{Ann,Bo,Ann}'::text[]) AS name),
             '{1,2,1}', 'INCLUDE columns do not count');

CREATE TABLE mail (id serial, site int, address text);
CREATE UNIQUE INDEX ON mail (lower(nullif(address, '')), site);
SELECT gives(ARRAY(SELECT skgen_map('mail', 'id', address, 1) FROM unnest('{A@x,a@X,"",b@x}'::text[]) AS address),
             '{1,1,NULL,2}', 'an expression index takes the values of its columns');
SELECT gives(ARRAY(SELECT address FROM mail ORDER BY id), '{A@x,b@x}', 'and the row keeps the first spelling');

CREATE TABLE versions (id serial, code text, is_current boolean DEFAULT true);
CREATE UNIQUE INDEX ON versions (code) WHERE is_current;
INSERT INTO versions (code, is_current) VALUES ('a', false), ('a', true), ('b', false);
SELECT gives(ARRAY[skgen_map('versions', 'id', 'a'), skgen_map('versions', 'id', 'b')], '{2,4}',
             'a partial index finds only rows inside its predicate');
ALTER TABLE versions ALTER is_current SET DEFAULT false;
SELECT fails('55000', $$skgen_map('versions', 'id', 'outside')$$);

CREATE TABLE two (id serial PRIMARY KEY, a text UNIQUE, b text UNIQUE DEFAULT 'b', UNIQUE (a, id));
SELECT is(failure($$SELECT skgen_map('two', 'id', 'x')$$)::text,
          ROW('55000', 'These unique indexes do not contain column "id": "two_a_key", "two_b_key".',
              'Pass one of the indexes in place of the table.')::text, 'several natural keys are named');
SELECT gives(ARRAY(SELECT skgen_map(i, 'id', v) FROM (VALUES ('two_a_key'::regclass, 'x'), ('two_b_key', 'b'),
                                                             ('wide', 'y')) AS v (i, v)),
             '{1,1,3}', 'the table or index may change from row to row');
SELECT fails('23505', $$skgen_map('two_a_key', 'id', 'another row with the same b')$$);

CREATE TABLE heir () INHERITS (covered);
INSERT INTO heir VALUES (99, 'Cy');
SELECT gives(skgen_map('covered', 'id', 'Cy'), '3', 'a table that inherits is not searched, as the index does not cover it');

CREATE TABLE bare (id bigint PRIMARY KEY, code text);
CREATE TABLE keyless (id bigint PRIMARY KEY, code text UNIQUE);
CREATE TABLE deferred (id serial, code text UNIQUE DEFERRABLE);
CREATE TABLE computed (id serial, n int, twice int GENERATED ALWAYS AS (n * 2) STORED UNIQUE);
CREATE VIEW pair_view AS TABLE pair;
SELECT fails(state, format('skgen_map(%s)', arguments)) FROM (VALUES
    ($$NULL, 'id', 1$$, '22004'), ($$'pair', NULL, 1$$, '22004'), ($$0, 'id', 1$$, '42P01'),
    ($$'pair', 'ID', 'a', 'b'$$, '42703'), ($$'pair', 'ctid', 'a', 'b'$$, '42703'), ($$'pair', 'note', 'a', 'b'$$, '42804'),
    ($$'pair', 'id', 'a'$$, '22023'), ($$'pair', 'id', VARIADIC '{a,b,c}'::text[]$$, '22023'),
    ($$'pair_view', 'id', 'a', 'b'$$, '55000'), ($$'pair_pkey', 'id', 1$$, '55000'), ($$'bare', 'id', 'a'$$, '55000'),
    ($$'keyless', 'id', 'a'$$, '55000'), ($$'deferred', 'id', 'a'$$, '55000'), ($$'computed', 'id', 2$$, '55000')
) AS v (arguments, state);

-- The new row is the table's business.
CREATE TABLE "Odd ""t""" ("The Key" bigint PRIMARY KEY, "a code" text UNIQUE, part int);
SELECT FROM skgen_attach('"Odd ""t"""', 'The Key', 'k', key_by => '{a code}', partition_column => 'part');
SELECT gives(count(DISTINCT skgen_map('"Odd ""t"""', 'The Key', n % 50)), '50', 'an attachment gives the key')
FROM generate_series(1, 200) AS n;
SELECT ok(bool_and(skgen_partition_of('k', "The Key") = skgen_key_by('k', "a code")), 'by its strategy') FROM "Odd ""t""";

CREATE TABLE strict_row (id serial, code int UNIQUE CHECK (code < 100) REFERENCES two, span int4range DEFAULT 'empty',
                         twice int GENERATED ALWAYS AS (code * 2) STORED, words text[] DEFAULT '{w}',
                         EXCLUDE USING gist (span WITH &&));
CREATE INDEX ON strict_row USING gin (words);
CREATE INDEX ON strict_row USING brin (code);
INSERT INTO two SELECT n, n, n FROM generate_series(10, 20) AS n;
SELECT gives(count(skgen_map('strict_row', 'id', n)), '5', 'rows that meet the constraints go in') FROM generate_series(10, 14) AS n;
SET enable_seqscan = off;
SELECT gives(sum(twice), '120', 'with their generated columns, and into every index') FROM strict_row WHERE words @> '{w}';
RESET enable_seqscan;
SELECT fails('23514', $$skgen_map('strict_row', 'id', 100)$$);
SELECT fails('23503', $$skgen_map('strict_row', 'id', 99)$$);
ALTER TABLE strict_row ALTER span SET DEFAULT '[1,2)';
SELECT fails('23P01', $$skgen_map('strict_row', 'id', n) FROM generate_series(15, 16) AS n$$);
CREATE DOMAIN required AS text NOT NULL;
CREATE TABLE needy (id serial, code int UNIQUE, name required);
SELECT fails('23502', $$skgen_map('needy', 'id', 1)$$);
CREATE TABLE ruled (id serial, code int UNIQUE);
CREATE RULE ruled AS ON INSERT TO ruled DO ALSO NOTIFY ruled;
SELECT fails('0A000', $$skgen_map('ruled', 'id', 1)$$);

CREATE TABLE fired (place serial, event text);
CREATE FUNCTION note_firing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_NAME = 'd' THEN
        INSERT INTO fired (event) SELECT 'd:' || code FROM added;
    ELSE
        INSERT INTO fired (event) VALUES (TG_NAME);
    END IF;
    RETURN NEW;
END
$$;
CREATE TABLE watched (id serial, code text UNIQUE);
CREATE TRIGGER a BEFORE INSERT ON watched EXECUTE FUNCTION note_firing();
CREATE TRIGGER b BEFORE INSERT ON watched FOR EACH ROW EXECUTE FUNCTION note_firing();
CREATE TRIGGER c AFTER INSERT ON watched FOR EACH ROW EXECUTE FUNCTION note_firing();
CREATE TRIGGER d AFTER INSERT ON watched REFERENCING NEW TABLE AS added EXECUTE FUNCTION note_firing();
CREATE CONSTRAINT TRIGGER e AFTER INSERT ON watched INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_firing();
SELECT FROM (SELECT count(skgen_map('watched', 'id', code)) FROM unnest('{x,x,y}'::text[]) AS code) AS mapped;
SELECT gives(ARRAY(SELECT event FROM fired ORDER BY place), '{a,b,c,d:x,a,b,c,d:y,e,e}',
             'each new row fires the triggers of one INSERT, and a hit fires none');

CREATE TABLE meddled (id serial, code text UNIQUE, parent bigint);
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'AFTER' THEN
        DELETE FROM meddled WHERE code = 'delete';
    ELSIF NEW.code LIKE '%/%' THEN
        NEW.parent := skgen_map('meddled', 'id', regexp_replace(NEW.code, '/[^/]*$', ''));
    END IF;
    NEW.code := nullif(lower(NEW.code), 'null');
    RETURN CASE WHEN NEW.code IS DISTINCT FROM 'skip' THEN NEW END;
END
$$;
CREATE TRIGGER a BEFORE INSERT ON meddled FOR EACH ROW EXECUTE FUNCTION meddle();
CREATE TRIGGER b AFTER INSERT ON meddled FOR EACH ROW EXECUTE FUNCTION meddle();
SELECT gives(ARRAY(SELECT skgen_map('meddled', 'id', code) FROM unnest('{AB,AB,ab}'::text[]) AS code), '{1,1,1}',
             'a value that a trigger normalizes keeps one key');
SELECT FROM skgen_map('meddled', 'id', 'ab/c/d/e');
SELECT gives(ARRAY(SELECT p.code FROM meddled AS c JOIN meddled AS p ON p.id = c.parent ORDER BY 1), '{ab,ab/c,ab/c/d}',
             'a trigger may map into its own table');
SELECT fails('55000', format($$skgen_map('meddled', 'id', %L)$$, code)) FROM unnest('{skip,delete,"null"}'::text[]) AS code;

BEGIN READ ONLY;
SELECT skgen_map('wide', 'id', 'y') AS found \gset
SELECT (failure($$SELECT skgen_map('wide', 'id', 'new')$$)).state \gset
COMMIT;
SELECT gives(ARRAY[:'found', :'state'], '{3,25006}', 'a read-only transaction finds rows and inserts none');

-- Partitioned tables, of every strategy, with columns in differing orders.
CREATE TABLE sharded (id serial, region text, n int, UNIQUE (n, region)) PARTITION BY LIST (region);
CREATE TABLE eu (n int, region text, id int NOT NULL) PARTITION BY RANGE (n);
CREATE TABLE eu_low PARTITION OF eu FOR VALUES FROM (MINVALUE) TO (10);
CREATE TABLE eu_high PARTITION OF eu FOR VALUES FROM (20) TO (30);
CREATE TABLE eu_rest PARTITION OF eu DEFAULT;
CREATE TABLE us PARTITION OF sharded FOR VALUES IN ('us', 'ca') PARTITION BY HASH (n);
CREATE TABLE us_0 PARTITION OF us FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE us_1 PARTITION OF us FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE TABLE us_3 PARTITION OF us FOR VALUES WITH (MODULUS 4, REMAINDER 3);
ALTER TABLE sharded ATTACH PARTITION eu FOR VALUES IN ('eu');
CREATE TABLE placed AS SELECT region, n, skgen_map('sharded', 'id', n, region) AS id
FROM generate_series(1, 3), unnest('{eu,us,ca}'::text[]) AS region, generate_series(0, 39) AS n;
SELECT set_eq('TABLE placed', 'SELECT region, n, id::bigint FROM sharded', 'each natural key is found in its partition');
SELECT gives(currval('sharded_id_seq'), '120', 'and draws once');
SELECT fails('23514', $$skgen_map('sharded', 'id', 1, 'mars')$$);
SELECT fails('23514', $$skgen_map('us_0', 'id', 1, 'eu')$$);

-- Indexes in which NULL is a value like any other.
CREATE TYPE couple AS (x int, y int);
CREATE TABLE nulls (id serial, a text DEFAULT 'unused', b int, UNIQUE NULLS NOT DISTINCT (a, b));
CREATE TABLE nulls_guarded (LIKE nulls INCLUDING ALL);
CREATE POLICY open ON nulls_guarded USING (true);
ALTER TABLE nulls_guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE TABLE nulls_coalesced (LIKE nulls INCLUDING DEFAULTS);
CREATE UNIQUE INDEX ON nulls_coalesced (coalesce(a, '-'), coalesce(b, -1));
CREATE TABLE nulls_split (LIKE nulls INCLUDING ALL) PARTITION BY LIST (a);
CREATE TABLE nulls_listed PARTITION OF nulls_split FOR VALUES IN (NULL) PARTITION BY RANGE (b);
CREATE TABLE nulls_ranged PARTITION OF nulls_listed FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
CREATE TABLE nulls_outside PARTITION OF nulls_listed DEFAULT;
CREATE TABLE nulls_hashed PARTITION OF nulls_split DEFAULT PARTITION BY HASH (b);
CREATE TABLE nulls_0 PARTITION OF nulls_hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE nulls_1 PARTITION OF nulls_hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT gives(ARRAY(SELECT skgen_map(tbl, 'id', a, b) - 4 * (place - 1)
                   FROM (VALUES (NULL, 0), ('', NULL), (NULL, NULL), ('', 0), (NULL, 0), ('', NULL), (NULL, NULL)) AS v (a, b)),
             '{1,2,3,4,1,2,3}', tbl || ': a NULL part is inserted once, and then found')
FROM unnest('{nulls,nulls_guarded,nulls_coalesced,nulls_split}'::regclass[]) WITH ORDINALITY AS t (tbl, place);
CREATE TABLE nulls_required (id serial, name required UNIQUE NULLS NOT DISTINCT);
SELECT gives(ARRAY[skgen_map('nulls', 'id', NULL, NULL), skgen_map('nulls_required', 'id', VARIADIC NULL::text[])], '{3,NULL}',
             'by a later statement too; a NULL array has no parts');

SELECT fails('23502', $$skgen_map('nulls_required', 'id', NULL::text)$$);
CREATE TABLE nulls_composite (id serial, c couple UNIQUE NULLS NOT DISTINCT);
CREATE POLICY open ON nulls_composite USING (true);
ALTER TABLE nulls_composite ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT gives(ARRAY(SELECT skgen_map('nulls_composite', 'id', c) FROM (VALUES ('(,)'::couple), (NULL), ('(,)'), (NULL)) AS v (c)),
             '{1,2,1,2}', 'a row of NULLs is not NULL');

\i test/end.psql
