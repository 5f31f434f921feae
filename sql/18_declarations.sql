-- Each keyspace is declared by a foreign table: see src/catalog/declaration.c.

CREATE SCHEMA skgen_keyspace;
COMMENT ON SCHEMA skgen_keyspace IS 'a foreign table for each keyspace, with its settings, owner and grants';

CREATE FOREIGN DATA WRAPPER skgen;
CREATE SERVER skgen FOREIGN DATA WRAPPER skgen;
COMMENT ON SERVER skgen IS 'what makes a foreign table the declaration of a keyspace';

CREATE TRIGGER skgen_start_over AFTER DELETE ON skgen_catalog.keyspaces
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.keyspaces_trigger();
ALTER TABLE skgen_catalog.keyspaces ENABLE ALWAYS TRIGGER skgen_start_over;

