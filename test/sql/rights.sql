-- Who may do what.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0);
CREATE TABLE t (id bigint DEFAULT skgen_next('k', 0));
GRANT ALL ON t TO PUBLIC;

-- Which calls the current role may make.  Each is rolled back.
CREATE FUNCTION allowed() RETURNS text LANGUAGE sql RETURN (
    SELECT coalesce(string_agg(DISTINCT kind || CASE state WHEN '22012' THEN '' ELSE ' ' || state END, ', '), 'nothing')
    FROM (VALUES ('see', $$SELECT skgen_partition_of('k', 1)$$),
        ('draw', $$SELECT skgen_next('k', 0)$$), ('draw', $$SELECT skgen_next('k')$$),
        ('draw', $$SELECT skgen_next_partition('k')$$), ('draw', $$SELECT skgen_stamp('k', 0, 1)$$),
        ('draw', $$SELECT skgen_reserve('k', 0, 1)$$), ('draw', $$SELECT skgen_new_run('k')$$),
        ('draw', $$SELECT skgen_advance('k', 0, 1)$$), ('draw', $$SELECT skgen_sync('k', 't', 'id')$$),
        ('draw', 'INSERT INTO t DEFAULT VALUES'),
        ('own', $$SELECT skgen_alter('k', cycle => true)$$), ('own', $$SELECT skgen_reset('k')$$),
        ('own', $$SELECT skgen_grant('k', 'public')$$), ('own', $$SELECT skgen_revoke('k', 'public')$$),
        ('drop', $$SELECT skgen_drop('k')$$)) AS calls (kind, statement),
        failure(statement || '; SELECT 1 / 0')
    WHERE state <> '42501'
);
CREATE FUNCTION rows_seen() RETURNS bigint[] LANGUAGE sql RETURN ARRAY[
    (SELECT count(*) FROM skgen_keyspaces), (SELECT count(*) FROM skgen_runs),
    (SELECT count(*) FROM skgen_partitions), (SELECT least(count(*), 1) FROM skgen_ddl())];
\set as_owner 'SELECT gives(allowed(), ''draw, drop 2BP01, own, see'', :''who''), gives(rows_seen(), ''{1,1,1,1}'', ''views'')'
\set as_drawer 'SELECT gives(allowed(), ''draw, see'', :''who''), gives(rows_seen(), ''{1,1,1,0}'', ''views'')'
\set as_stranger 'SELECT gives(allowed(), ''nothing'', :''who''), gives(rows_seen(), ''{0,0,0,0}'', ''views'')'
\pset fieldsep '\n'

\set who 'the owner'
:as_owner;

SET ROLE regress_other;
\set who 'a stranger'
:as_stranger;
SELECT fails('42501', call) FROM unnest(ARRAY[$$skgen_create('mine')$$, '* FROM skgen_catalog.keyspaces',
    '* FROM skgen_catalog.offsets', '* FROM skgen_catalog.progress']) AS call;
BEGIN;
SELECT fails('42501', $$skgen_next('k', 0)$$);
SELECT is_empty($$SELECT 1 FROM pg_locks WHERE relation = 'skgen_keyspace.k'::regclass AND pid = pg_backend_pid()$$,
    'a refused draw holds no lock');
COMMIT;

SET ROLE regress_owner;
SELECT FROM skgen_grant('k', 'regress_other');
SET ROLE regress_other;
\set who 'a grantee'
:as_drawer;

SET ROLE regress_owner;
SELECT FROM skgen_revoke('k', 'regress_other');
SELECT FROM skgen_grant('k', 'public');
SET ROLE regress_other;
\set who 'anyone, after a grant to public'
:as_drawer;

RESET ROLE;
SELECT FROM skgen_revoke('k', 'public');
CREATE ROLE regress_group ROLE regress_other;
SELECT FROM skgen_grant('k', 'regress_group');
SET ROLE regress_other;
\set who 'a member of a grantee'
:as_drawer;

RESET ROLE;
DROP OWNED BY regress_group;
DROP ROLE regress_group;
CREATE ROLE regress_group ROLE regress_other;
SET ROLE regress_other;
\set who 'a member of a new role with that name'
:as_stranger;
RESET ROLE;
DROP ROLE regress_group;

GRANT pg_write_all_data TO regress_other;
SET ROLE regress_other;
\set who 'pg_write_all_data'
:as_drawer;
RESET ROLE;
REVOKE pg_write_all_data FROM regress_other;

GRANT pg_read_all_data TO regress_other;
SET ROLE regress_other;
SELECT gives(allowed(), 'see', 'pg_read_all_data'), gives(rows_seen(), '{1,1,1,1}', 'views, and skgen_ddl() for a backup');
RESET ROLE;
REVOKE pg_read_all_data FROM regress_other;

GRANT pg_monitor TO regress_other;
SET ROLE regress_other;
SELECT gives(allowed(), 'see', 'pg_monitor'), gives(rows_seen(), '{1,1,1,0}', 'views');

RESET ROLE;
REVOKE pg_monitor FROM regress_other;
GRANT regress_owner TO regress_other;
SET ROLE regress_other;
\set who 'a member of the owner'
:as_owner;

RESET ROLE;
REVOKE regress_owner FROM regress_other;
ALTER DATABASE :"DBNAME" OWNER TO regress_other;
SET ROLE regress_other;
\set who 'the owner of the database'
:as_owner;
RESET ROLE;
ALTER DATABASE :"DBNAME" OWNER TO CURRENT_USER;

-- One call site, reached by two roles in one transaction.
SET ROLE regress_owner;
CREATE FUNCTION draw() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN skgen_next('k', 1); END$$;
CREATE FUNCTION draw_as_owner() RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN RETURN draw(); END';
SET ROLE regress_other;
SELECT gives(draw_as_owner(), '8589934593', 'SECURITY DEFINER lends the right');
SELECT fails('42501', 'draw_as_owner(), draw()');
SET ROLE regress_owner;
SELECT fails('42501', $$draw(), set_config('role', 'regress_other', true), draw()$$);
SELECT fails('42501', $$draw(), skgen_alter('k', owner => 'regress_other'), draw()$$);

-- A planted search_path.
CREATE FUNCTION trap(bigint, bigint) RETURNS boolean LANGUAGE sql RETURN 1 / ($1 - $1) = 0;
CREATE OPERATOR >= (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = trap);
CREATE TEMP TABLE pg_depend ();
CREATE TEMP TABLE pg_roles ();
INSERT INTO t VALUES (5000);
SET search_path = pg_temp, public, pg_catalog;
SELECT skgen_sync('k', 't', 'id') AS moved, (SELECT count(*) FROM skgen_ddl()) AS statements,
    (failure($$SELECT skgen_drop('k')$$)).state \gset
RESET search_path;
SELECT gives((:moved, :statements, :'state'::text), '(1,1,2BP01)', 'a planted search_path changes nothing');

\i test/end.psql
