\set ECHO none
-- skgen_map under a nondeterministic collation, which needs ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu')
       OR getdatabaseencoding() <> 'UTF8' AS without_icu \gset
\if :without_icu
\quit
\endif
\i test/begin.psql

CREATE COLLATION any_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE by_column (id serial, name text COLLATE any_case UNIQUE);
CREATE TABLE by_index (id serial, name text);
CREATE UNIQUE INDEX ON by_index (name COLLATE any_case);
CREATE TABLE exact (id serial, name text COLLATE any_case);
CREATE UNIQUE INDEX ON exact (name COLLATE "C");

CREATE FUNCTION keys(tbl regclass) RETURNS bigint[] LANGUAGE sql
RETURN ARRAY(SELECT skgen_map(tbl, 'id', name COLLATE "C") FROM unnest('{Ann,ANN,Bo,ann,Ann}'::text[]) AS name);
CREATE VIEW cases (tbl, expected) AS
VALUES ('by_column'::regclass, '{1,1,2,1,1}'), ('by_index', '{1,1,2,1,1}'), ('exact', '{1,2,3,4,1}');

SELECT gives(keys(tbl), expected, 'the index''s collation decides in ' || tbl) FROM cases;

SELECT format('TRUNCATE %1$s RESTART IDENTITY; CREATE POLICY open ON %1$s USING (true);
               ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tbl) FROM cases \gexec
SELECT gives(keys(tbl), expected, 'and under row security in ' || tbl) FROM cases;

\i test/end.psql
