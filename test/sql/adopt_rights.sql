-- Who may adopt, who may then draw, and what the key check does not lend.
\set ECHO none
\i test/begin.psql
\i test/columns.psql

RESET ROLE;
CREATE ROLE regress_app;
CREATE SCHEMA app;
GRANT CREATE ON SCHEMA app TO regress_app;
CREATE SCHEMA other AUTHORIZATION regress_other;
GRANT USAGE ON SCHEMA app TO PUBLIC;

SET ROLE regress_app;
CREATE TABLE app.orders (id bigserial PRIMARY KEY, note text);
CREATE VIEW app.notes AS SELECT note FROM app.orders;
RESET ROLE;
REVOKE CREATE ON SCHEMA app FROM regress_app;
GRANT CREATE ON SCHEMA app TO regress_other;
SET ROLE regress_other;
SELECT fails('42501', $$skgen_adopt('app.orders')$$);
SELECT is(skipped, 'you do not own table app.orders', 'a schema of someone else''s') FROM skgen_adopt_schema('app');
SET ROLE regress_app;
SELECT fails('42501', $$skgen_create('k')$$);
SELECT is(skgen_adopt('app.orders'), 'app.orders_id_seq', 'owning the table is enough');
GRANT SELECT ON app.orders TO regress_other;

SET ROLE regress_other;
SELECT fails('42501', $$skgen_next('app.orders_id_seq')$$);
SELECT fails('42501', $$skgen_release('app.orders')$$);
SET ROLE regress_app;
GRANT INSERT ON app.notes TO regress_other;
SET ROLE regress_other;
INSERT INTO app.notes VALUES ('by a view');
SELECT is(lastval(), 1::bigint, 'whoever may insert through a view draws');
SET ROLE regress_app;
GRANT INSERT (note) ON app.orders TO regress_other;
SET ROLE regress_other;
COPY app.orders (note) FROM stdin;
by COPY
\.
SELECT is(skgen_next('app.orders_id_seq'), 3::bigint, 'so does whoever may insert into a column');
SELECT fails('42501', $$skgen_reserve('app.orders_id_seq', 0, 1000)$$);
SELECT fails('42501', $$skgen_advance('app.orders_id_seq', 0, 1000)$$);
SELECT fails('42501', $$skgen_new_run('app.orders_id_seq')$$);
SET ROLE regress_app;
REVOKE INSERT ON app.orders, app.notes FROM regress_other;
GRANT UPDATE ON app.orders TO regress_other;
SET ROLE regress_other;
UPDATE app.orders SET id = 100 WHERE id = 2;
SELECT fails('42501', $$skgen_next('app.orders_id_seq')$$);
SET ROLE regress_app;
SELECT draws('app.orders', 101, 'a key that an updater stored is passed');

-- None of this may move the keyspace, or give a right to it.
SET ROLE regress_other;
SELECT ok(skgen_catalog.adopted_key('app.orders_id_seq', 9000::bigint, 'app.orders'::regclass), 'calling the function');
SELECT ok(skgen_catalog.adopted_key('app.orders_id_seq', id, tableoid), 'with a made-up row')
FROM (VALUES (9000::bigint, 'app.orders'::regclass::oid) OFFSET 0) AS forged (id, tableoid);
CREATE TABLE other.copy (LIKE app.orders INCLUDING ALL);
INSERT INTO other.copy VALUES (9000);
SELECT fails('42501', $$next_id('other.copy')$$);
ALTER TABLE other.copy ALTER id TYPE numeric;
SELECT fails('42501', $$skgen_adopt('other.copy', 'id', 'app.orders_id_seq')$$);
SELECT fails('42501', $$skgen_catalog.last_drawn('app.orders_id_seq', 'bigint'::regtype)$$);
SELECT fails('42501', $$skgen_catalog.pass_range('app.orders_id_seq', 1, 9000, false)$$);
SELECT fails('42501', $$skgen_catalog.lock_own_relation('app.orders')$$);
CREATE TABLE other.probed (id bigint PRIMARY KEY DEFAULT skgen_next('app.orders_id_seq'));
INSERT INTO other.probed VALUES (1000000000009000);
RESET ROLE;
INSERT INTO other.copy VALUES (9500);
ALTER TABLE other.copy OWNER TO regress_owner;
SET ROLE regress_owner;
SELECT fails('42501', $$skgen_next('app.orders_id_seq')$$);
SET ROLE regress_app;
SET client_min_messages = error;
SELECT is(skgen_sync('app.orders_id_seq'), 0::bigint, 'skgen_sync leaves out the tables of strangers');
SET client_min_messages = warning;
SELECT draws('app.orders', 102, 'the keyspace has not moved');
SELECT is(skgen_next('app.orders_id_seq', 1), 1000000000000001, 'nor does a probe read them');
RESET ROLE;
DROP TABLE other.copy, other.probed;

GRANT INSERT ON app.orders TO regress_other;
SET ROLE regress_other;
CREATE TABLE other.staging (LIKE app.orders INCLUDING ALL);
INSERT INTO other.staging VALUES (200);
SELECT draws('other.staging', 201, 'but an inserter''s copy works like the table');
DROP TABLE other.staging;
RESET ROLE;

-- A change of owner.
CREATE FUNCTION owner_of(text) RETURNS text LANGUAGE sql AS 'SELECT owner FROM skgen_keyspaces WHERE keyspace = $1';
CREATE FUNCTION may_draw(role name, keyspace text) RETURNS boolean LANGUAGE sql
AS $$SELECT has_table_privilege(role, format('skgen_keyspace.%I', keyspace), 'INSERT')$$;
SET check_function_bodies = off;
ALTER TABLE app.orders OWNER TO regress_other;
RESET check_function_bodies;
SELECT gives((owner_of('app.orders_id_seq'), may_draw('regress_app', 'app.orders_id_seq')), '(regress_other,f)',
             'the keyspace follows its table, in a session that has run a dump too');
CREATE SEQUENCE app.shared;
CREATE TABLE app.first (id bigint DEFAULT nextval('app.shared'));
CREATE TABLE app.second (id bigint DEFAULT nextval('app.shared'));
ALTER TABLE app.first OWNER TO regress_app;
ALTER TABLE app.second OWNER TO regress_other;
SET ROLE regress_app;
SELECT fails('42501', $$skgen_adopt('app.first')$$);
RESET ROLE;
SELECT FROM skgen_adopt('app.first');
SELECT gives((owner_of('app.shared'), may_draw('regress_other', 'app.shared')), '(regress_app,t)', 'two owners share one');
ALTER TABLE app.second OWNER TO regress_owner;
SELECT gives((owner_of('app.shared'), may_draw('regress_other', 'app.shared'), may_draw('regress_owner', 'app.shared')),
             '(regress_app,f,t)', 'a grant follows the second table');
CREATE TABLE app.days (id serial, day int DEFAULT 1) PARTITION BY LIST (day);
CREATE TABLE app.days_1 PARTITION OF app.days DEFAULT;
SELECT FROM skgen_adopt('app.days');
ALTER TABLE app.days OWNER TO regress_app;
SELECT is(owner_of('app.days_id_seq'), 'regress_app', 'it follows a partitioned table, not its partitions');
REASSIGN OWNED BY regress_app TO regress_other;
DROP OWNED BY regress_app;
DROP ROLE regress_app;
SET ROLE regress_other;
SELECT gives(ARRAY[next_id('app.first'), next_id('app.days')], '{1,1}', 'REASSIGN OWNED');

-- Tables that hide keys from their owner.
CREATE TABLE app.secrets (id bigserial);
INSERT INTO app.secrets VALUES (100), (987654);
ALTER TABLE app.secrets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY small ON app.secrets USING (id <= 100) WITH CHECK (true);
CREATE VIEW app.visible AS TABLE app.secrets;
GRANT SELECT ON app.visible TO regress_owner;
SET ROLE regress_owner;
SELECT FROM skgen_create('mine');
SELECT fails('42501', $$skgen_sync('mine', 'app.visible', 'id')$$);
SELECT is(last_offset, NULL, 'skgen_sync lifts no row security for a view''s owner') FROM skgen_keyspaces WHERE keyspace = 'mine';
SET ROLE regress_other;
SELECT is(skgen_next(skgen_adopt('app.secrets')), 987655::bigint, 'but adopting passes the hidden keys');

SET ROLE regress_owner;
CREATE TABLE audit (id bigint);
INSERT INTO audit VALUES (70);
REVOKE SELECT ON audit FROM regress_owner;
ALTER TABLE audit ALTER id SET DEFAULT skgen_next('mine');
SELECT is(skgen_next('mine'), 71::bigint, 'and so does a default on a table that its owner may not read');

SET ROLE regress_other;
CREATE TABLE other.early (id bigint);
INSERT INTO other.early VALUES (300);
ALTER TABLE other.early ALTER id SET DEFAULT skgen_next('mine');
SET ROLE regress_owner;
SELECT is(skgen_next('mine'), 72::bigint, 'a stranger''s default moves nothing');
SELECT FROM skgen_grant('mine', 'regress_other');
SELECT is(skgen_next('mine'), 301::bigint, 'until the keyspace is granted');

SET ROLE regress_other;
DROP TABLE other.early;
CREATE FUNCTION other.skgen_next(keyspace text) RETURNS bigint LANGUAGE sql RETURN 1;
CREATE TABLE other.lookalike (id bigint DEFAULT other.skgen_next('mine'));
SELECT is(count(*), 0::bigint, 'another schema''s skgen_next is not ours') FROM skgen_columns WHERE tbl = 'other.lookalike'::regclass;

SET ROLE regress_owner;
CREATE TABLE renumbered (id integer GENERATED BY DEFAULT AS IDENTITY, note text);
INSERT INTO renumbered DEFAULT VALUES;
SELECT FROM skgen_adopt('renumbered');
GRANT SELECT, UPDATE (note) ON renumbered TO regress_other;
SET ROLE regress_other;
SELECT throws_ok($$UPDATE renumbered SET note = skgen_next('public.renumbered_id_seq')$$, '42501', NULL,
    'to update another column is no right to draw');
SET ROLE regress_owner;
GRANT UPDATE (id) ON renumbered TO regress_other;
SET ROLE regress_other;
UPDATE renumbered SET id = DEFAULT RETURNING gives(id, '2', 'whoever may update the key may draw a new one');
RESET ROLE;
DROP SCHEMA app CASCADE;
DROP FUNCTION owner_of, may_draw;

\i test/end.psql
