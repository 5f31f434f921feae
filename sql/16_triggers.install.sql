CREATE TRIGGER skgen_change BEFORE INSERT OR UPDATE OR DELETE ON skgen_catalog.keyspaces
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.keyspaces_trigger();
CREATE TRIGGER skgen_truncate AFTER TRUNCATE ON skgen_catalog.keyspaces
    EXECUTE FUNCTION skgen_catalog.keyspaces_trigger();
ALTER TABLE skgen_catalog.keyspaces
    ENABLE ALWAYS TRIGGER skgen_change, ENABLE ALWAYS TRIGGER skgen_truncate;

CREATE TRIGGER skgen_skip_duplicate BEFORE INSERT ON skgen_catalog.ended_runs
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.ended_runs_trigger();
ALTER TABLE skgen_catalog.ended_runs ENABLE ALWAYS TRIGGER skgen_skip_duplicate;

CREATE TRIGGER skgen_skip_duplicate BEFORE INSERT ON skgen_catalog.offsets
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.offsets_trigger();
CREATE TRIGGER skgen_raise AFTER INSERT OR UPDATE ON skgen_catalog.offsets
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.offsets_trigger();
CREATE TRIGGER skgen_distrust BEFORE UPDATE OR DELETE OR TRUNCATE ON skgen_catalog.offsets
    EXECUTE FUNCTION skgen_catalog.offsets_trigger();
ALTER TABLE skgen_catalog.offsets ENABLE ALWAYS TRIGGER skgen_skip_duplicate,
    ENABLE ALWAYS TRIGGER skgen_raise, ENABLE ALWAYS TRIGGER skgen_distrust;

