-- The current view, for types whose equal values can be told apart.
\set ECHO none
CREATE SCHEMA regress_types;
GRANT USAGE ON SCHEMA regress_types TO PUBLIC;
CREATE EXTENSION citext SCHEMA regress_types;
SET search_path = public, regress_types;
\i test/begin.psql

SELECT FROM skgen_create('k', partitions => 4);
CREATE TYPE stage AS ENUM ('draft', 'final');
CREATE DOMAIN step AS stage;
CREATE DOMAIN label AS citext;

-- A row, then its deletion under another spelling.  No condition may bring the first back.
CREATE FUNCTION revived(type text, spelling text, other_spelling text, key_by text[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    shown bigint;
BEGIN
    EXECUTE format('CREATE TABLE log (id bigint, item %s, site int, step step NOT NULL, version citext NOT NULL, deleted boolean)', type);
    PERFORM skgen_attach('log', 'id', 'k', key_by => key_by);
    PERFORM skgen_create_current_view('latest', 'log', '{step,version}', 'deleted');
    EXECUTE format($sql$
        INSERT INTO log (item, site, step, version, deleted) VALUES
            (%1$L, 1, 'final', 'a', false), (%2$L, 1, 'final', 'B', true), (%1$L, 1, 'draft', 'c', false),
            (%1$L, NULL, 'draft', 'a', false), (%2$L, NULL, 'draft', 'A', true)$sql$, spelling, other_spelling);
    EXECUTE format('SELECT count(*) FROM latest WHERE ROW(item)::log_item *= ROW(%L)::log_item', spelling) INTO shown;
    DROP TABLE log CASCADE;
    RETURN shown;
END $$;

CREATE FUNCTION try(type text, spelling text, other_spelling text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    shown bigint;
BEGIN
    EXECUTE format('CREATE TYPE log_item AS (item %s)', type);
    shown := revived(type, spelling, other_spelling, '{item}') + revived(type, spelling, other_spelling, '{site,item}');
    DROP TYPE log_item;
    RETURN gives(shown, '0', type || ' brings back no deleted row');
END $$;
SELECT try(type, spelling, other_spelling) FROM (VALUES
    ('citext', 'Bolt', 'bolt'), ('label', 'Bolt', 'bolt'), ('citext[]', '{Bolt}', '{bolt}'), ('numeric', '1.0', '1.00'),
    ('float8', '0', '-0'), ('interval', '1 day', '24 hours'), ('jsonb', '[1.0]', '[1.00]'), ('bpchar', 'a', 'a '),
    ('numrange', '[1.0,2)', '[1.00,2)')) AS cases (type, spelling, other_spelling);

CREATE TABLE log (id bigint PRIMARY KEY, item citext, units int);
SELECT FROM skgen_attach('log', 'id', 'k', key_by => '{item}');
SELECT FROM skgen_create_current_view('latest', 'log');
INSERT INTO log (item, units) SELECT 'Item' || g % 1000, g FROM generate_series(1, 5000) AS g;
INSERT INTO log (item, units) VALUES ('ITEM7', -1), (NULL, 1), (NULL, 2);
ANALYZE log;
SELECT gives(count(*), '1001', 'each value still has its row') FROM latest;
SELECT gives(units, '-1', 'which any spelling finds') FROM latest WHERE item = 'item7';

CREATE FUNCTION plan_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan;
END $$;
SELECT doesnt_match(plan_of($$SELECT * FROM latest WHERE item = 'item7'$$), 'Seq Scan', 'through the index');

\i test/end.psql
DROP SCHEMA regress_types CASCADE;
