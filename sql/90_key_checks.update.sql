-- The attachments of 1.0.0 gain their key checks.

DROP FUNCTION skgen_catalog.names_keyspace(pg_node_tree, oid, text);

SELECT skgen_catalog.add_missing_key_checks(NULL);
