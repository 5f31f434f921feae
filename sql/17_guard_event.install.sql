CREATE EVENT TRIGGER skgen_guard_triggers ON ddl_command_end
    WHEN TAG IN ('ALTER TABLE', 'CREATE TRIGGER')
    EXECUTE FUNCTION skgen_catalog.guard_triggers();
ALTER EVENT TRIGGER skgen_guard_triggers ENABLE ALWAYS;

