-- Which keyspace a default draws from.

CREATE OR REPLACE FUNCTION skgen_catalog.names_keyspace(expression pg_node_tree, function oid, keyspace text)
    RETURNS boolean LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'skgen_names_keyspace';
COMMENT ON FUNCTION skgen_catalog.names_keyspace IS
    'does a stored expression call this function with this keyspace?';

CREATE OR REPLACE FUNCTION skgen_catalog.default_keyspace(tbl regclass, column_number smallint)
    RETURNS text LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_default_keyspace';
COMMENT ON FUNCTION skgen_catalog.default_keyspace IS
    'the keyspace of a column whose default is a call of skgen_next, or NULL';

