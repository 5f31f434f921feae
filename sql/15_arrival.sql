-- Triggers for catalog rows that come from a restore or from logical replication.

CREATE OR REPLACE FUNCTION skgen_catalog.keyspaces_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_keyspaces_trigger';
COMMENT ON FUNCTION skgen_catalog.keyspaces_trigger IS
    'checks an arriving keyspace, makes way for it, and outdates cached ones';

CREATE OR REPLACE FUNCTION skgen_catalog.ended_runs_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_ended_runs_trigger';
COMMENT ON FUNCTION skgen_catalog.ended_runs_trigger IS
    'skips an arriving run that is here already, and outdates cached ones';

CREATE OR REPLACE FUNCTION skgen_catalog.offsets_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_offsets_trigger';
COMMENT ON FUNCTION skgen_catalog.offsets_trigger IS
    'keeps the counters in step with offsets that skgen did not write';

-- pg_restore --disable-triggers would load the catalog unseen, and leave its
-- triggers off for replication afterwards.  A tool that captures changes with a
-- trigger of its own, such as pg_repack, would miss those that skgen makes.
CREATE OR REPLACE FUNCTION skgen_catalog.guard_triggers() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command record;
    repairs text;
BEGIN
    FOR command IN
        SELECT * FROM pg_event_trigger_ddl_commands() WHERE NOT in_extension
    LOOP
        IF command.object_type = 'trigger' AND EXISTS (
            SELECT FROM pg_trigger AS t JOIN pg_class AS c ON c.oid = t.tgrelid
            WHERE t.oid = command.objid AND c.relnamespace = 'skgen_catalog'::regnamespace
              AND NOT (c.relhasindex AND t.tgtype & 3 = 1  -- AFTER, FOR EACH ROW
                       AND NOT t.tgdeferrable AND t.tgattr = '' AND NOT t.tgname ^@ 'skgen_'
                       AND num_nonnulls(t.tgoldtable, t.tgnewtable) = 0))
        THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('cannot create trigger %s', command.object_identity),
                DETAIL = 'On its own tables, skgen fires only plain AFTER ROW triggers, whose names '
                         'do not start with "skgen_", and only where there is a primary key.',
                HINT = 'Use such a trigger, or follow the changes by logical replication.';
        ELSIF command.schema_name = 'skgen_catalog' THEN
            -- The fence against the old library works only while it is not enabled always.
            SELECT string_agg(format(CASE tgenabled WHEN 'A' THEN 'ENABLE TRIGGER %I'
                                     ELSE 'ENABLE ALWAYS TRIGGER %I' END, tgname), ', ')
            INTO repairs FROM pg_trigger
            WHERE tgrelid = command.objid
              AND (tgenabled = 'A') = (tgname = 'skgen_was_updated_so_reconnect');
            IF repairs IS NOT NULL THEN
                EXECUTE format('ALTER TABLE %s %s', command.objid::regclass, repairs);
            END IF;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.guard_triggers IS
    'keeps the triggers on skgen''s tables enabled, and others off them';

