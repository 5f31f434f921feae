-- Triggers for catalog rows that come from a restore or from logical replication.

CREATE FUNCTION skgen_catalog.keyspaces_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_keyspaces_trigger';
COMMENT ON FUNCTION skgen_catalog.keyspaces_trigger IS
    'checks an arriving keyspace, makes way for it, and outdates cached ones';

CREATE FUNCTION skgen_catalog.ended_runs_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_ended_runs_trigger';
COMMENT ON FUNCTION skgen_catalog.ended_runs_trigger IS
    'skips an arriving run that is here already, and outdates cached ones';

CREATE FUNCTION skgen_catalog.offsets_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_offsets_trigger';
COMMENT ON FUNCTION skgen_catalog.offsets_trigger IS
    'keeps the counters in step with offsets that skgen did not write';

CREATE TRIGGER skgen_change BEFORE INSERT OR UPDATE OR DELETE ON skgen_catalog.keyspaces
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.keyspaces_trigger();
CREATE TRIGGER skgen_truncate AFTER TRUNCATE ON skgen_catalog.keyspaces
    EXECUTE FUNCTION skgen_catalog.keyspaces_trigger();
ALTER TABLE skgen_catalog.keyspaces
    ENABLE ALWAYS TRIGGER skgen_change, ENABLE ALWAYS TRIGGER skgen_truncate;

CREATE TRIGGER skgen_skip_twin BEFORE INSERT ON skgen_catalog.ended_runs
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.ended_runs_trigger();
ALTER TABLE skgen_catalog.ended_runs ENABLE ALWAYS TRIGGER skgen_skip_twin;

CREATE TRIGGER skgen_skip_twin BEFORE INSERT ON skgen_catalog.offsets
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.offsets_trigger();
CREATE TRIGGER skgen_raise AFTER INSERT OR UPDATE ON skgen_catalog.offsets
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.offsets_trigger();
CREATE TRIGGER skgen_distrust BEFORE UPDATE OR DELETE OR TRUNCATE ON skgen_catalog.offsets
    EXECUTE FUNCTION skgen_catalog.offsets_trigger();
ALTER TABLE skgen_catalog.offsets ENABLE ALWAYS TRIGGER skgen_skip_twin,
    ENABLE ALWAYS TRIGGER skgen_raise, ENABLE ALWAYS TRIGGER skgen_distrust;

-- pg_restore --disable-triggers would load the catalog unseen, and leave the
-- triggers off for replication afterwards.
CREATE FUNCTION skgen_catalog.keep_triggers_enabled() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    repair text;
BEGIN
    FOR repair IN
        SELECT format('ALTER TABLE %s %s', t.tgrelid::regclass,
                      string_agg(format('ENABLE ALWAYS TRIGGER %I', t.tgname), ', '))
        FROM pg_event_trigger_ddl_commands() AS command
        JOIN pg_trigger AS t ON t.tgrelid = command.objid
        WHERE command.schema_name = 'skgen_catalog'
          AND starts_with(t.tgname, 'skgen_') AND t.tgenabled <> 'A'
        GROUP BY t.tgrelid
    LOOP
        EXECUTE repair;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.keep_triggers_enabled IS
    'undoes any disabling of the triggers on skgen''s tables';

CREATE EVENT TRIGGER skgen_keep_triggers_enabled ON ddl_command_end
    WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION skgen_catalog.keep_triggers_enabled();
ALTER EVENT TRIGGER skgen_keep_triggers_enabled ENABLE ALWAYS;

