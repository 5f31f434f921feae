\set ECHO none
-- skgen_create_current_view.
\i test/begin.psql

CREATE FUNCTION plan_nodes(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_array(plan, 'strict $.**."Node Type"');
END
$$;

SELECT FROM skgen_create('k', partitions => 2);
CREATE TABLE log (id bigint PRIMARY KEY, region text, code int, version int NOT NULL, body text, deleted boolean);
SELECT FROM skgen_attach('log', 'id', 'k', key_by => '{region,code}');
SELECT FROM skgen_create_current_view('latest', 'log', '{version}', 'deleted');
SELECT FROM skgen_create_current_view('arrived', 'log');

INSERT INTO log (region, code, version, body, deleted) VALUES
    ('eu', 1, 2, 'newer', false), ('eu', 1, 1, 'late', false),
    ('eu', 2, 1, 'first of a tie', NULL), ('eu', 2, 1, 'last of a tie', NULL),
    ('eu', 3, 1, 'doomed', false), ('eu', 3, 2, 'delete', true),
    ('eu', 4, 1, 'delete', true), ('eu', 4, 2, 'back', false),
    ('eu', 5, 2, 'survivor', false), ('eu', 5, 1, 'late delete', true),
    (NULL, 6, 1, 'old null', false), (NULL, 6, 2, 'new null', false);
SELECT is(ARRAY(SELECT body FROM latest ORDER BY code), '{newer,last of a tie,back,survivor,new null}',
          'late rows, ties, deletes, a return and a NULL value');
SELECT is(ARRAY(SELECT body FROM arrived ORDER BY code), '{late,last of a tie,delete,back,late delete,new null}',
          'with no options, the last to arrive');
SELECT is_empty($$SELECT FROM latest WHERE body IN ('late', 'doomed')$$, 'a condition does not bring back an old row');
SELECT columns_are('latest', ARRAY['id', 'region', 'code', 'version', 'body', 'deleted']);

-- A seeded log, over which the keyspace grows twice, against an upsert of each row in turn.
TRUNCATE log;
CREATE TABLE model (code int PRIMARY KEY, version int, body text, deleted boolean);
DO $$
DECLARE
    change log;
BEGIN
    PERFORM setseed(0.1);
    FOR n IN 1..3000 LOOP
        IF n % 1000 = 500 THEN
            PERFORM skgen_alter('k', partitions => n / 100);
        END IF;
        INSERT INTO log (region, code, version, body, deleted)
        VALUES ('eu', random() * 300, random() * 2, n, random() < 0.2) RETURNING * INTO change;
        INSERT INTO model VALUES (change.code, change.version, change.body, change.deleted)
        ON CONFLICT (code) DO UPDATE SET (version, body, deleted) = (change.version, change.body, change.deleted)
        WHERE model.version <= change.version;
    END LOOP;
END
$$;
SELECT bag_eq('SELECT code, body FROM latest', 'SELECT code, body FROM model WHERE NOT deleted', 'growth in mid-log keeps the order');
SELECT cmp_ok(count(*), '>', 200::bigint, 'though most values changed partition')
FROM (SELECT FROM log GROUP BY code HAVING count(DISTINCT skgen_partition_of('k', id)) > 1) AS moved;

-- Indexes.
ANALYZE log;
SELECT matches(plan_nodes($$SELECT * FROM latest WHERE region = 'eu' AND code = 7$$), 'Index Scan', 'a lookup uses an index');
SELECT gives(count(*), '2', 'which the second view shares') FROM pg_index WHERE indrelid = 'log'::regclass;

CREATE TABLE "Odd log" ("The Key" bigint, "a b" text, "N" int, "At" int NOT NULL, "Gone" boolean);
SELECT FROM skgen_attach('"Odd log"', 'The Key', 'k', key_by => '{a b,N}');
CREATE INDEX ON "Odd log" ("a b", "N") WHERE "Gone";
CREATE INDEX ON "Odd log" ("a b" COLLATE "POSIX", "N");
CREATE INDEX ON "Odd log" ("a b") INCLUDE ("N");
GRANT SELECT ON "Odd log" TO regress_other;
SELECT FROM skgen_grant('k', 'regress_other');
RESET ROLE;
CREATE SCHEMA other AUTHORIZATION regress_other;
SET ROLE regress_other;
SELECT state, hint FROM failure($$SELECT skgen_create_current_view('other.v', '"Odd log"')$$) \gset
SET ROLE regress_owner;
SELECT is(:'state' || ' ' || :'hint', '42501 Have its owner run: CREATE INDEX ON public."Odd log" ("a b", "N", "The Key" DESC);',
          'an index that cannot serve does not count, and only the owner can add one');

CREATE INDEX ON "Odd log" ("N", "a b", "At", "The Key");
SET ROLE regress_other;
SET search_path = other, public;
SELECT FROM skgen_create_current_view('Odd view', '"Odd log"', '{At}', 'Gone');
SELECT FROM skgen_create_current_view('Folded', '"Odd log"');
SELECT FROM skgen_create_current_view('OTHER."Quoted.v"', '"Odd log"');
RESET search_path;
SET enable_seqscan = off;
SELECT plan_nodes('TABLE other."Odd view"') AS nodes \gset
RESET enable_seqscan;
SET ROLE regress_owner;
SELECT views_are('other', ARRAY['Odd view', 'folded', 'Quoted.v'], 'names are read as in SQL, and follow search_path');
SELECT doesnt_match(:'nodes'::text, 'Sort', 'the view follows the order of an index that is there');

CREATE TEMP TABLE brief (id bigint, code int) PARTITION BY HASH (code);
CREATE TEMP TABLE brief_0 PARTITION OF brief FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT FROM skgen_attach('brief', 'id', 'k', key_by => '{code}');
SELECT FROM skgen_create_current_view('brief_now', 'brief', '{}');
INSERT INTO brief (code) VALUES (1), (1), (2);
SELECT gives(count(*), '2', 'a log may be temporary and partitioned') FROM brief_now;

CREATE TABLE older (id bigint, code int);
INSERT INTO older VALUES (NULL, 1);
SELECT FROM skgen_attach('older', 'id', 'k', key_by => '{code}');
SELECT fails('55000', $$skgen_create_current_view('older_now', 'older')$$);
UPDATE older SET id = 9223372036854775807;
SELECT fails('55000', $$skgen_create_current_view('older_now', 'older')$$);
UPDATE older SET id = skgen_next('k', skgen_key_by('k', code));
SELECT lives_ok($$SELECT skgen_create_current_view('older_now', 'older')$$, 'older rows need keys that later ones will pass');

-- Rights.
SELECT FROM skgen_revoke('k', 'regress_other');
GRANT SELECT ON latest TO regress_other;
SET ROLE regress_other;
SELECT state FROM failure('TABLE latest') \gset
SET ROLE regress_owner;
SELECT is(:'state'::text, '42501', 'a reader needs SELECT on the log');
GRANT SELECT ON log TO regress_other;
ALTER TABLE log ENABLE ROW LEVEL SECURITY;
CREATE POLICY low ON log USING (code < 50);
SET ROLE regress_other;
SELECT count(*) AS seen FROM latest \gset
SET ROLE regress_owner;
SELECT gives(count(*), :'seen', 'is held to its policies, and needs no right on the keyspace') FROM latest WHERE code < 50;

CREATE TABLE turns (id bigint, other_id bigint, code int);
SELECT FROM skgen_attach('turns', 'id', 'k');
CREATE TABLE twice (LIKE turns);
SELECT FROM unnest('{id,other_id}'::text[]) AS name, skgen_attach('twice', name, 'k', key_by => '{code}');
SELECT fails(state, format('skgen_create_current_view(%s)', arguments)) FROM (VALUES
    ($$NULL, 'log'$$, '22004'), ($$'v', NULL$$, '22004'), ($$'v', 'log', '{NULL}'$$, '22004'), ($$'v', 1$$, '42P01'),
    ($$'v', 'model'$$, '55000'), ($$'v', 'turns'$$, '55000'), ($$'v', 'twice'$$, '55000'), ($$'v', 'log', '{body}'$$, '55000'),
    ($$'v', 'log', '{Version}'$$, '42703'), ($$'v', 'log', NULL, 'gone'$$, '42703'), ($$'v', 'log', NULL, 'body'$$, '42804'),
    ($$'', 'log'$$, '42602'), ($$'latest', 'log'$$, '42P07'), ($$'nowhere.v', 'log'$$, '3F000')) AS v (arguments, state);

\i test/end.psql
