-- The views.  What they read yields only the keyspaces that the caller may see.

CREATE FUNCTION skgen_catalog.list_keyspaces() RETURNS TABLE (
    keyspace text, id bigint, owner skgen_catalog.owner_name, grantees skgen_catalog.grantee_names,
    partitions bigint, first_partition bigint, partition_size bigint, minimum_value bigint,
    maximum_value bigint, initial_value bigint, cycle boolean, key_bits integer,
    block_size bigint, run bigint, run_id bigint, starting_value bigint,
    started_at timestamptz, previous_run_id bigint, kind text, distributed boolean,
    next_partition_size bigint, last_offset bigint, owned boolean, declaration regclass
) LANGUAGE c PARALLEL RESTRICTED ROWS 20 AS 'MODULE_PATHNAME', 'skgen_list_keyspaces';
COMMENT ON FUNCTION skgen_catalog.list_keyspaces IS 'the rows of skgen_keyspaces';

CREATE OR REPLACE VIEW @extschema@.skgen_keyspaces AS
SELECT k.keyspace, k.owner::text, keys.partitions, keys.first_partition, keys.partition_size,
       k.minimum_value, keys.maximum_value, keys.initial_value, keys.cycle, keys.key_bits,
       keys.block_size, keys.run, keys.starting_value, keys.last_offset, keys.next_partition_size,
       CASE WHEN k.kind <> 'plain' THEN k.kind WHEN k.partitions IS NULL THEN 'open' ELSE 'fixed' END
           AS kind,
       k.distributed
FROM skgen_catalog.list_keyspaces() AS k
LEFT JOIN LATERAL (
    SELECT k.partitions, k.first_partition, k.partition_size, k.maximum_value, k.initial_value, k.cycle,
           k.key_bits, k.block_size, k.run, k.starting_value, k.last_offset, k.next_partition_size
) AS keys ON k.kind <> 'series';
COMMENT ON VIEW @extschema@.skgen_keyspaces IS
'The keyspaces you may draw from: settings, current run, and largest key so far (last_offset).
A series has only minimum_value, its first number.';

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

-- A missing owner leaves the keyspace with whoever runs the statement.  An adopted
-- column's keyspace comes with its table.
CREATE OR REPLACE FUNCTION @extschema@.skgen_ddl() RETURNS SETOF text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT statement
    FROM skgen_catalog.list_keyspaces() AS k,
    LATERAL (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'skgen')
        AS home (schema),
    LATERAL (
        SELECT '', concat(
            CASE k.kind
                WHEN 'series' THEN
                    format('SELECT %s.skgen_create_series(%L, first_number => %s', schema, k.keyspace,
                           k.minimum_value)
                ELSE format('SELECT %s.skgen_create(%L, %s', schema, k.keyspace, concat_ws(', ',
                    'partitions => ' || k.partitions,
                    'first_partition => ' || k.first_partition,
                    'partition_size => ' || coalesce(k.next_partition_size, k.partition_size),
                    'minimum_value => ' || k.minimum_value,
                    'maximum_value => ' || k.maximum_value,
                    'initial_value => ' || k.initial_value,
                    'cycle => ' || k.cycle,
                    'key_bits => ' || k.key_bits,
                    'block_size => ' || k.block_size))
            END,
            ', if_not_exists => true); ',
            CASE WHEN k.distributed THEN format('SELECT %s.skgen_distribute(%L); ', schema, k.keyspace) END,
            format('SELECT %s.skgen_alter(%L, owner => rolname)'
                   ' FROM pg_catalog.pg_roles WHERE rolname = %L;', schema, k.keyspace, k.owner))
        UNION ALL
        SELECT grantee, format('SELECT %s.skgen_grant(%L, %L);', schema, k.keyspace, grantee)
        FROM unnest(k.grantees::text::text[]) AS grantee
    ) AS ddl (grantee, statement)
    WHERE k.kind <> 'adopted' AND (k.owned OR has_table_privilege('skgen_catalog.keyspaces', 'SELECT'))
    ORDER BY k.keyspace COLLATE "C", grantee COLLATE "C"
$$;
COMMENT ON FUNCTION @extschema@.skgen_ddl() IS
'Repeatable SQL that creates the keyspaces you own or may dump, unused, with their grants.';

