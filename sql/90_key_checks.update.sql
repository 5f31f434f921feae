-- The attachments of 1.0.0 gain their key checks.

DROP FUNCTION skgen_catalog.names_keyspace(pg_node_tree, oid, text);

SELECT skgen_catalog.add_key_check(a.tbl, a.key_column, a.keyspace, 'attached'::text, NULL::text)
FROM skgen_catalog.attachments() AS a
JOIN pg_class AS c ON c.oid = a.tbl
WHERE a.strategy <> 'line_numbers' AND NOT pg_is_other_temp_schema(c.relnamespace);
