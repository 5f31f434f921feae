-- Whose rights an attachment uses, and triggers that were written by hand.
\set ECHO none
\i test/begin.psql

RESET ROLE;
CREATE ROLE regress_clerk;
GRANT CREATE ON SCHEMA public TO regress_other;
SET ROLE regress_owner;

SELECT FROM unnest('{orders,routed}'::text[]) AS name,
            skgen_create(name, minimum_value => -1, partitions => 2, partition_size => 1000);
CREATE TABLE orders (id bigint PRIMARY KEY, tenant int);
CREATE TABLE routed (id bigint, note text) PARTITION BY RANGE (id);
CREATE TABLE routed_any PARTITION OF routed DEFAULT;
CREATE VIEW routed_view AS TABLE routed;
SELECT FROM skgen_attach('orders', 'id', 'orders', partition_from => 'tenant');
SELECT FROM skgen_attach('routed', 'id', 'routed');
GRANT SELECT, INSERT ON orders, routed_view TO regress_clerk;
GRANT REFERENCES, TRIGGER ON orders TO regress_other;
RESET ROLE;
ALTER TABLE routed_any OWNER TO regress_other;

SET ROLE regress_clerk;
SELECT results_eq('INSERT INTO orders (tenant) VALUES (0), (1), (1) RETURNING id::int', 'VALUES (0), (1000), (1001)', 'an inserter needs no grant');
SELECT results_eq($$INSERT INTO routed_view (note) VALUES ('') RETURNING id::int$$, 'VALUES (0)',
                  'nor for a routing column, through a view, into another role''s partition');
SELECT lives_ok('INSERT INTO orders VALUES (1000, 1) ON CONFLICT DO NOTHING', 'nor to supply a key already drawn');
SELECT throws_ok('INSERT INTO orders VALUES (999, 0)', '42501', NULL, 'but does to move a partition');
SELECT results_eq('INSERT INTO orders (tenant) VALUES (0) RETURNING id::int', 'VALUES (1)', 'which then has not moved');
SELECT throws_ok($$SELECT skgen_catalog.routing_key('orders', 'routed')$$, '55000', NULL, 'a routing default serves its own keyspace only');
SELECT is_empty('TABLE skgen_attachments', 'the view hides the keyspaces of others');
SET ROLE pg_monitor;
SELECT count(*) AS monitored FROM skgen_attachments \gset
SET ROLE regress_other;
SELECT is(:monitored, 2, 'but not from pg_monitor');

SELECT throws_ok($$SELECT skgen_detach('orders', 'id')$$, '42501', 'must be owner of table public.orders');
SELECT throws_ok($$SELECT skgen_attach_line_numbers('orders', 'tenant', '{id}')$$, '42501', 'must be owner of table public.orders');
CREATE TABLE mine (id bigint, order_id bigint REFERENCES orders, txt text);
SELECT throws_ok($$SELECT skgen_attach('mine', 'id', 'orders')$$, '42501', NULL, 'attaching needs the right to draw');

-- The owner's right is checked at each insert.
SET ROLE regress_owner;
SELECT FROM skgen_grant('orders', 'regress_other');
SET ROLE regress_other;
SELECT FROM skgen_attach('mine', 'id', 'orders');
SELECT lives_ok('INSERT INTO mine DEFAULT VALUES', 'a grant lets the owner''s table draw');
SET ROLE regress_owner;
SELECT FROM skgen_revoke('orders', 'regress_other');
SELECT throws_ok($$SELECT skgen_drop('orders')$$, '2BP01', NULL, 'another role''s table still holds the keyspace');
RESET ROLE;
SELECT throws_ok('INSERT INTO mine DEFAULT VALUES', '42501', NULL, 'after a revoke not even a superuser''s insert draws');
DROP TABLE routed_any;
SET ROLE regress_other;
SELECT FROM skgen_detach('mine', 'id');
SELECT throws_ok($$SELECT skgen_catalog.routing_key('routed', 'routed')$$, '42501', NULL, 'a routing default serves inserters only');

-- A parent is read as the child's owner would read it.
SELECT FROM skgen_create('mine', minimum_value => -1, partitions => 2, partition_size => 1000);
SELECT FROM skgen_attach('mine', 'id', 'mine', parent => 'orders');
GRANT SELECT, INSERT ON mine TO regress_clerk;
SET ROLE regress_clerk;
SELECT throws_ok('INSERT INTO mine (order_id) VALUES (1000)', '42501', 'permission denied for table orders');
SET ROLE regress_owner;
REVOKE ALL ON orders FROM regress_clerk;
GRANT SELECT ON orders TO regress_other;
CREATE FUNCTION is_shown(id bigint) RETURNS boolean LANGUAGE plpgsql AS
$$ BEGIN RETURN id <> 1001 AND current_setting('search_path') = 'pg_catalog, pg_temp'; END $$;
CREATE POLICY shown ON orders USING (is_shown(id));
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
SET ROLE regress_clerk;
SELECT results_eq('INSERT INTO mine (order_id) VALUES (1000) RETURNING id::int', 'VALUES (1000)',
                  'the inserter needs no right to the parent, and its search_path does not reach a policy');
SELECT is(current_user::text, 'regress_clerk', 'the inserter is itself again');
SELECT throws_ok('INSERT INTO mine (order_id) VALUES (1001)', '23503', NULL, 'a row that a policy hides is no parent');

SET ROLE regress_other;
SELECT FROM skgen_detach('mine', 'id');
CREATE FUNCTION pg_temp.insert_under(definition text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE TRIGGER by_hand ' || replace(definition, 'CALL ', 'EXECUTE FUNCTION skgen_catalog.');
    PERFORM FROM skgen_attachments;
    INSERT INTO mine VALUES (NULL, 1000, 'x');
END $$;
SELECT throws_ok(format('SELECT pg_temp.insert_under(%L)', definition), '39P01', NULL, definition)
FROM unnest(ARRAY[
    $$BEFORE INSERT ON mine CALL fill_key('round_robin', 'mine')$$,
    $$BEFORE INSERT ON mine FOR EACH ROW CALL fill_line_number()$$,
    $$AFTER INSERT ON mine FOR EACH ROW WHEN (true OR ROW(NEW.id) IS NULL) CALL fill_key('round_robin', 'mine')$$]) AS definition;
SELECT throws_ok(format('SELECT pg_temp.insert_under(%L)',
                        format('BEFORE INSERT ON mine FOR EACH ROW WHEN (true%s) CALL %s', condition, call)),
                 state, NULL, call || condition)
FROM (VALUES ('', $$fill_key('round_robin', 'mine')$$, '39P01'),
             (' OR ROW(NEW.id) IS NULL', 'fill_key()', '39P01'),
             (' OR ROW(NEW.id) IS NULL', $$fill_key('round_robin', 'mine', 1, 2, 3)$$, '39P01'),
             (' OR ROW(NEW.id) IS NULL', $$fill_key('line_numbers', 'mine')$$, '39P01'),
             (' OR ROW(NEW.id) IS NULL', $$fill_key('key_by', 'mine')$$, '39P01'),
             (' OR ROW(NEW.id + 1) IS NULL', $$fill_key('round_robin', 'mine')$$, '39P01'),
             (' OR ROW(NEW) IS NULL', $$fill_key('round_robin', 'mine')$$, '39P01'),
             (' OR ROW() IS NULL', $$fill_key('round_robin', 'mine')$$, '39P01'),
             (' OR ROW(NEW.id) IS NULL OR ROW(1, NEW.order_id) IS NULL', $$fill_key('parent', 'mine')$$, '39P01'),
             (' OR ROW(NEW.txt) IS NULL', $$fill_key('round_robin', 'mine')$$, '42804'),
             (' OR ROW(NEW.txt) IS NULL OR ROW(NEW.order_id) IS NULL', 'fill_line_number()', '42804'),
             (' OR ROW(NEW.id) IS NULL OR ROW(NEW.order_id) IS NULL', 'fill_line_number()', '55000'),
             (' OR ROW(NEW.id) IS NULL', $$fill_key('round_robin', 'orders')$$, '42501'),
             (' OR ROW(NEW.id) IS NULL OR ROW(NEW.order_id) IS NULL', $$fill_key('related_key', 'mine', 'orders')$$, '42501'),
             ($$ OR ROW(NEW.id) IS NULL OR ROW('routed'::regclass, NEW.order_id) IS NULL$$, $$fill_key('parent', 'mine')$$, '55000'))
     AS t (condition, call, state);
SELECT throws_ok('SELECT skgen_catalog.fill_key()', '39P01', 'function "fill_key" must be called as a trigger');

RESET ROLE;
DROP OWNED BY regress_clerk;
DROP ROLE regress_clerk;
\i test/end.psql
