-- The catalog of 1.0.0.

ALTER TABLE skgen_catalog.keyspaces
    ALTER owner TYPE skgen_catalog.owner_name,
    ALTER grantees TYPE skgen_catalog.grantee_names,
    ADD kind text NOT NULL DEFAULT 'plain',
    ADD distributed boolean NOT NULL DEFAULT false,
    ADD next_partition_size bigint,
    DROP CONSTRAINT keyspaces_partitions_check,
    DROP CONSTRAINT keyspaces_block_size_check;
ALTER TABLE skgen_catalog.keyspaces ALTER kind DROP DEFAULT, ALTER distributed DROP DEFAULT;
ALTER TABLE skgen_catalog.ended_runs ADD partition_size bigint CHECK (partition_size > 0);

ALTER TRIGGER skgen_skip_twin ON skgen_catalog.ended_runs RENAME TO skgen_skip_duplicate;
ALTER TRIGGER skgen_skip_twin ON skgen_catalog.offsets RENAME TO skgen_skip_duplicate;

DROP FUNCTION @extschema@.skgen_alter(text, bigint, bigint, bigint, bigint, boolean, integer, bigint, text);

-- The view needs this until it has been replaced, and users' views may need the view.
ALTER FUNCTION skgen_catalog.list_keyspaces() RENAME TO former_list_keyspaces;

