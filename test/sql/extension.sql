-- The extension as a whole.
\set ECHO none
\i test/begin.psql

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'skgen');
SELECT is_empty($$SELECT pg_describe_object(classid, objid, 0) FROM members
    WHERE classid IN ('pg_proc'::regclass, 'pg_class'::regclass)
      AND obj_description(objid, classid::regclass::name) IS NULL$$, 'every function and view has a comment');
SELECT is_empty($$SELECT p.oid::regprocedure FROM members JOIN pg_proc AS p ON (classid, objid) = (p.tableoid, p.oid)
    JOIN pg_language AS l ON l.oid = prolang
    WHERE lanname IN ('sql', 'plpgsql') AND prosqlbody IS NULL AND coalesce(proconfig::text, '') !~ 'search_path='$$,
    'every function in SQL or PL/pgSQL pins search_path');

RESET ROLE;
SELECT FROM skgen_create('k');
BEGIN;
SELECT FROM skgen_next('k', 0);
DROP EXTENSION skgen;
COMMIT;
SELECT hasnt_schema('skgen_catalog', 'a transaction can draw, drop the extension and commit');

GRANT CREATE ON DATABASE :"DBNAME" TO regress_owner;
SET ROLE regress_owner;
CREATE SCHEMA "Odd Schema";
CREATE FUNCTION "Odd Schema".pg_extension_config_dump(text, text) RETURNS int LANGUAGE plpgsql
    AS $$BEGIN RAISE 'a planted function ran'; END$$;
CREATE FUNCTION "Odd Schema".planted(bigint, numeric) RETURNS numeric LANGUAGE sql RETURN -1;
CREATE OPERATOR "Odd Schema".* (LEFTARG = bigint, RIGHTARG = numeric, FUNCTION = "Odd Schema".planted);
CREATE EXTENSION skgen SCHEMA "Odd Schema";
SELECT bag_eq($$SELECT DISTINCT (pg_identify_object(classid, objid, 0)).schema FROM members$$,
    ARRAY['"Odd Schema"', 'skgen_catalog', NULL], 'its objects are in its two schemas');
SELECT FROM "Odd Schema".skgen_create('k');
CREATE TABLE t (id bigint DEFAULT "Odd Schema".skgen_next('k', 0), line text);
COPY t (line) FROM stdin;
one
\.
INSERT INTO t VALUES (70);
SELECT gives(min(id), '2', 'an ordinary role installs it in any schema') FROM t;
SELECT gives(percent_used, '0', 'which uses nothing planted there') FROM "Odd Schema".skgen_partitions;
SELECT gives("Odd Schema".skgen_sync('k', 't', 'id'), '1', 'its generated SQL finds it there');
SELECT matches("Odd Schema".skgen_ddl(), '^SELECT "Odd Schema"\.skgen_create', 'and names it');

DROP EXTENSION skgen CASCADE;
RESET ROLE;
CREATE EXTENSION skgen;

\i test/end.psql
