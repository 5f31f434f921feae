DROP FUNCTION skgen_catalog.former_list_keyspaces();

