-- pg_restore --disable-triggers would load the catalog unseen, and leave its
-- triggers off for replication afterwards.  Others' triggers must be of the kind that
-- src/catalog/followers.c fires, or they would miss the changes that skgen makes.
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
            WHERE tgrelid = command.objid AND tgname ^@ 'skgen_'
              AND (tgenabled = 'A') = (tgname = 'skgen_was_updated_so_reconnect');
            IF repairs IS NOT NULL THEN
                EXECUTE format('ALTER TABLE %s %s', command.objid::regclass, repairs);
            END IF;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.guard_triggers IS
    'keeps skgen''s triggers on its tables enabled, and refuses others that would not fire';

