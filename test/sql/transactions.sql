-- Draws across rollbacks, savepoints, procedures and cursors, and the offsets they leave.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => 0, partition_size => 1000000, block_size => 10);
RESET ROLE;
GRANT SELECT ON skgen_catalog.offsets, skgen_catalog.reservations, skgen_catalog.keyspaces TO regress_owner;
SET ROLE regress_owner;
CREATE FUNCTION stored(text, bigint) RETURNS bigint[] LANGUAGE sql RETURN
    array(SELECT used FROM (SELECT run_id, partition, used FROM skgen_catalog.offsets
                            UNION ALL TABLE skgen_catalog.reservations) AS both_kinds
          JOIN skgen_catalog.keyspaces USING (run_id)
          WHERE keyspace = $1 AND partition = $2 ORDER BY used);

BEGIN;
SELECT FROM skgen_next('k', 0);
ROLLBACK;
SELECT gives(stored('k', 0), '{10}', 'a reservation outlives a rollback');
SELECT gives(skgen_next('k', 0), '2', 'a rollback does not hand its key back');

BEGIN;
SAVEPOINT attempt;
SELECT FROM skgen_reserve('k', 0, 20);
SELECT pg_current_xact_id()::xid AS top \gset
ROLLBACK TO attempt;
SELECT gives(count(*), '1', 'the lock outlives the savepoint')
FROM pg_locks WHERE relation = 'skgen_keyspace.k'::regclass AND pid = pg_backend_pid();
COMMIT;
SELECT gives(stored('k', 0), '{31}', 'a commit leaves one row');
SELECT is(xmin::text, :'top', 'which is its own, for a subscriber to get') FROM skgen_catalog.offsets;
SELECT gives(skgen_next('k', 0), '23', 'nor does a failed savepoint hand keys back');

SELECT FROM skgen_next('k', 0);
BEGIN;
SELECT FROM skgen_next('k', 0);
SELECT pg_current_xact_id_if_assigned() IS NULL AS wrote_nothing \gset
COMMIT;
SELECT ok(:'wrote_nothing', 'a draw within the block writes nothing');

CREATE TABLE log (key bigint);
CREATE PROCEDURE load() LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1..30 LOOP
        INSERT INTO log VALUES (skgen_next('k', 1));
        IF i % 3 = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
    END LOOP;
END $$;
CALL load();
SELECT gives((count(DISTINCT key), max(key)), '(20,1000029)', 'a procedure commits and rolls back') FROM log;

BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT skgen_next('k', 2) FROM generate_series(1, 25);
COMMIT;
CLOSE held;
SELECT gives(stored('k', 2), '{30}', 'a held cursor draws at commit, and is covered');

CREATE FUNCTION draw_late() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN PERFORM skgen_next('k', 3); RETURN NULL; END$$;
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON log INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION draw_late();
INSERT INTO log VALUES (0);
SELECT gives(stored('k', 3), '{10}', 'so is a deferred trigger');

CREATE FUNCTION read_only_after_a_draw() RETURNS void LANGUAGE plpgsql AS $$
DECLARE key bigint;
BEGIN
    FOR i IN 1..2 LOOP
        key := skgen_next('k', 0);
        SET TRANSACTION READ ONLY;
    END LOOP;
END $$;
SELECT fails('25006', 'read_only_after_a_draw()');
SELECT fails('25006', $$set_config('transaction_read_only', 'on', true), $$ || call) FROM unnest(ARRAY[
    $$skgen_next('k')$$, $$skgen_reserve('k', 0, 1)$$, $$skgen_advance('k', 0, 1)$$, $$skgen_create('new')$$,
    $$skgen_alter('k')$$, $$skgen_drop('k')$$, $$skgen_grant('k', 'public')$$, $$skgen_new_run('k')$$,
    $$skgen_reset('k')$$]) AS call;

-- The block.
SELECT FROM skgen_create('paced', minimum_value => 0);
SELECT FROM skgen_next('paced', 0);
SELECT gives(stored('paced', 0), '{32}', 'a quiet partition''s block is 32');
SELECT max(skgen_next('paced', 0)) AS drawn FROM generate_series(1, 300000) \gset
SELECT ok((stored('paced', 0))[1] - :drawn BETWEEN 0 AND 65535, 'a busy one''s is at most 65,536');
SELECT FROM skgen_create('small', minimum_value => 0, partitions => 1, partition_size => 5000);
SELECT max(skgen_next('small', 0)) AS drawn FROM generate_series(1, 1001) \gset
SELECT gives(stored('small', 0), '{1005}', 'and never over a thousandth of the partition');

-- Offsets that are removed by hand, or rewritten in a transaction that rolls back.
RESET ROLE;
TRUNCATE skgen_catalog.offsets;
SELECT FROM skgen_next('k', 3);
SELECT gives(stored('k', 3), '{11}', 'after TRUNCATE the next draw writes an offset');
DELETE FROM skgen_catalog.offsets;
SELECT FROM skgen_next('k', 3);
SELECT gives(stored('k', 3), '{12}', 'and after DELETE');
BEGIN;
TRUNCATE skgen_catalog.reservations;
SELECT FROM skgen_reserve('k', 3, 20);
ROLLBACK;
BEGIN;
SELECT FROM skgen_next('k', 3);
ROLLBACK;
SELECT gives(stored('k', 3), '{12,33}', 'a row in a discarded file is not relied on');

\i test/end.psql
