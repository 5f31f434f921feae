-- The catalog.  C code reads these tables by column position.

-- Its trigger checks and completes each row.  Constraints and defaults would be read
-- from two more system catalogs, by every connection at its first draw.
CREATE TABLE skgen_catalog.keyspaces (
    keyspace text COLLATE "C" PRIMARY KEY,
    id bigint NOT NULL UNIQUE,
    owner skgen_catalog.owner_name NOT NULL,
    grantees skgen_catalog.grantee_names NOT NULL,
    partitions bigint,
    first_partition bigint NOT NULL,
    partition_size bigint NOT NULL,
    minimum_value bigint NOT NULL,
    maximum_value bigint NOT NULL,
    initial_value bigint,
    cycle boolean NOT NULL,
    key_bits integer NOT NULL,
    block_size bigint,
    run bigint NOT NULL,
    run_id bigint NOT NULL UNIQUE,
    starting_value bigint NOT NULL,
    started_at timestamptz NOT NULL,
    previous_run_id bigint,
    kind text NOT NULL,
    distributed boolean NOT NULL,
    next_partition_size bigint
) USING heap;
COMMENT ON TABLE skgen_catalog.keyspaces IS 'each keyspace with its current run';

CREATE TABLE skgen_catalog.ended_runs (
    keyspace_id bigint,
    run bigint,
    started_at timestamptz NOT NULL,
    starting_value bigint NOT NULL,
    last_offset bigint,
    partition_size bigint CHECK (partition_size > 0),
    PRIMARY KEY (keyspace_id, run)
) USING heap;
COMMENT ON TABLE skgen_catalog.ended_runs IS 'the runs before each keyspace''s current one';

CREATE TABLE skgen_catalog.offsets (
    run_id bigint,
    partition bigint,
    used bigint CHECK (used > 0),
    id bigint,
    drawn boolean NOT NULL,
    PRIMARY KEY (run_id, partition, used, id)
) USING heap;
COMMENT ON TABLE skgen_catalog.offsets IS
    'how many keys of a partition may have been used; its largest row counts';

SELECT pg_extension_config_dump('skgen_catalog.keyspaces', '');
SELECT pg_extension_config_dump('skgen_catalog.ended_runs', '');
SELECT pg_extension_config_dump('skgen_catalog.offsets', '');

