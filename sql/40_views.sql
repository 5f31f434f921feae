-- The views.  What they read yields only the keyspaces that the caller may see.

CREATE OR REPLACE FUNCTION skgen_catalog.list_keyspaces() RETURNS TABLE (
    keyspace text, id bigint, owner text, grantees text[], partitions bigint,
    first_partition bigint, partition_size bigint, minimum_value bigint,
    maximum_value bigint, initial_value bigint, cycle boolean, key_bits integer,
    block_size bigint, run bigint, run_id bigint, starting_value bigint,
    started_at timestamptz, previous_run_id bigint, last_offset bigint, owned boolean
) LANGUAGE c PARALLEL RESTRICTED ROWS 20 AS 'MODULE_PATHNAME', 'skgen_list_keyspaces';
COMMENT ON FUNCTION skgen_catalog.list_keyspaces IS 'the rows of skgen_keyspaces';

CREATE OR REPLACE VIEW @extschema@.skgen_keyspaces AS
SELECT keyspace, owner, partitions, first_partition, partition_size, minimum_value,
       maximum_value, initial_value, cycle, key_bits, block_size, run, starting_value,
       last_offset
FROM skgen_catalog.list_keyspaces();
COMMENT ON VIEW @extschema@.skgen_keyspaces IS
'The keyspaces you may draw from: settings, current run, and largest key so far (last_offset).';

CREATE OR REPLACE FUNCTION skgen_catalog.list_runs() RETURNS TABLE (
    keyspace text, run bigint, started_at timestamptz, starting_value bigint,
    last_offset bigint
) LANGUAGE c PARALLEL RESTRICTED ROWS 100 AS 'MODULE_PATHNAME', 'skgen_list_runs';
COMMENT ON FUNCTION skgen_catalog.list_runs IS 'the rows of skgen_runs';

CREATE OR REPLACE VIEW @extschema@.skgen_runs AS SELECT * FROM skgen_catalog.list_runs();
COMMENT ON VIEW @extschema@.skgen_runs IS
'Each run since a keyspace was created or reset, with its largest key (last_offset).';

CREATE OR REPLACE VIEW @extschema@.skgen_partitions AS
SELECT keyspace, partition, first_key,
       first_key + (capacity - 1) AS max_key,
       CASE WHEN used < capacity THEN first_key + used END AS next_key,
       capacity - used AS keys_left,
       trim_scale(trunc(used * 100.0 / capacity, 4)) AS percent_used
FROM skgen_catalog.progress;
COMMENT ON VIEW @extschema@.skgen_partitions IS
'Every partition of a fixed keyspace, and the used ones of an open keyspace''s current run.
next_key is NULL once a partition is full.';

GRANT SELECT ON @extschema@.skgen_keyspaces, @extschema@.skgen_runs, @extschema@.skgen_partitions
    TO PUBLIC;

-- A missing owner leaves the keyspace with whoever runs the statement.
CREATE OR REPLACE FUNCTION @extschema@.skgen_ddl() RETURNS SETOF text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT statement
    FROM skgen_catalog.list_keyspaces() AS k,
    LATERAL (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'skgen')
        AS home (schema),
    LATERAL (
        SELECT '', format('SELECT %s.skgen_create(%L, %s); ', schema, k.keyspace, concat_ws(', ',
                   'partitions => ' || k.partitions,
                   'first_partition => ' || k.first_partition,
                   'partition_size => ' || k.partition_size,
                   'minimum_value => ' || k.minimum_value,
                   'maximum_value => ' || k.maximum_value,
                   'initial_value => ' || k.initial_value,
                   'cycle => ' || k.cycle,
                   'key_bits => ' || k.key_bits,
                   'block_size => ' || k.block_size,
                   'if_not_exists => true'))
            || format('SELECT %s.skgen_alter(%L, owner => rolname)'
                      ' FROM pg_catalog.pg_roles WHERE rolname = %L;', schema, k.keyspace, k.owner)
        UNION ALL
        SELECT grantee, format('SELECT %s.skgen_grant(%L, %L);', schema, k.keyspace, grantee)
        FROM unnest(k.grantees) AS grantee
        WHERE grantee = 'public' OR grantee IN (SELECT rolname FROM pg_roles)
    ) AS ddl (grantee, statement)
    WHERE k.owned
    ORDER BY k.keyspace COLLATE "C", grantee COLLATE "C"
$$;
COMMENT ON FUNCTION @extschema@.skgen_ddl IS
'Repeatable SQL that creates the keyspaces you own, unused, with their grants.
Add it to a schema-only dump, which has no keyspaces.';

