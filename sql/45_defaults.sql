-- Which keyspace a default draws from.

CREATE OR REPLACE FUNCTION skgen_catalog.names_keyspace(expression pg_node_tree, keyspace text)
    RETURNS boolean LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_names_keyspace';
COMMENT ON FUNCTION skgen_catalog.names_keyspace(pg_node_tree, text) IS
    'does a stored expression pass this keyspace to one of our functions?';

CREATE OR REPLACE FUNCTION skgen_catalog.default_keyspace(tbl regclass, column_number smallint)
    RETURNS text LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_default_keyspace';
COMMENT ON FUNCTION skgen_catalog.default_keyspace IS
    'the keyspace of a column whose default is a call of skgen_next, or NULL';


CREATE FUNCTION skgen_catalog.default_sequence(expression pg_node_tree)
    RETURNS regclass LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'skgen_default_sequence';
COMMENT ON FUNCTION skgen_catalog.default_sequence IS
    'the sequence of a default that is a call of nextval, or NULL';
