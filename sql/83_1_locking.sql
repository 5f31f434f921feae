-- Locking tables that are in use, without failing their users.

CREATE FUNCTION skgen_catalog.lock_own_relation(relation regclass) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_lock_own_relation';
COMMENT ON FUNCTION skgen_catalog.lock_own_relation IS
    'takes the exclusive lock on a table or sequence of the caller''s, if it still exists';

-- To wait for one lock while holding another invites a deadlock, and PostgreSQL would
-- end whichever side looks first: the one that has waited for deadlock_timeout.  So
-- we wait at length only for the first.  If another takes long, we give them all up
-- before anyone that we hold up could look, and start over with that one.
CREATE FUNCTION skgen_catalog.lock_together(relations regclass[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lock_timeout text := current_setting('lock_timeout');
    give_up_at timestamptz := clock_timestamp() + nullif(lock_timeout::interval, '0');
    unnoticed interval := current_setting('deadlock_timeout')::interval / 2;
    patience interval := '20 ms';
    let_go_at timestamptz;
    relation regclass;
BEGIN
    LOOP
        BEGIN
            let_go_at := clock_timestamp() + unnoticed;
            FOREACH relation IN ARRAY relations LOOP
                PERFORM skgen_catalog.lock_own_relation(relation);
                PERFORM set_config('lock_timeout', greatest(1, round(1000 * extract(
                    epoch FROM least(patience, let_go_at - clock_timestamp()))))::text, true);
            END LOOP;
            PERFORM set_config('lock_timeout', lock_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() >= give_up_at THEN
                RAISE;
            END IF;
            relations := relation || array_remove(relations, relation);
            patience := least(patience * 1.5, unnoticed);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.lock_together IS
    'takes the exclusive locks on relations of the caller''s, and is never the cause of a deadlock';
