-- Keyspaces and their runs.

CREATE OR REPLACE FUNCTION @extschema@.skgen_create(
    keyspace text,
    partitions bigint DEFAULT NULL,
    first_partition bigint DEFAULT 0,
    partition_size bigint DEFAULT NULL,
    minimum_value bigint DEFAULT 1,
    maximum_value bigint DEFAULT 9223372036754776000,
    initial_value bigint DEFAULT NULL,
    cycle boolean DEFAULT false,
    key_bits integer DEFAULT 63,
    block_size bigint DEFAULT NULL,
    if_not_exists boolean DEFAULT false
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_create(
    text, bigint, bigint, bigint, bigint, bigint, bigint, boolean, integer, bigint, boolean) IS
'Creates a keyspace: fixed if partitions is given, else open.
key = starting value + 1 + partition * partition_size + n, at most 2^key_bits - 1.
The starting value is initial_value if that is below maximum_value, else minimum_value.
partition_size defaults to 10^10 if fixed, else 2^33.  block_size is the most that a restart skips.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_alter(
    keyspace text,
    partitions bigint DEFAULT NULL,
    minimum_value bigint DEFAULT NULL,
    maximum_value bigint DEFAULT NULL,
    initial_value bigint DEFAULT NULL,
    cycle boolean DEFAULT NULL,
    key_bits integer DEFAULT NULL,
    block_size bigint DEFAULT NULL,
    owner text DEFAULT NULL,
    partition_size bigint DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_alter(
    text, bigint, bigint, bigint, bigint, boolean, integer, bigint, text, bigint) IS
'Changes the settings that are given.  partitions and key_bits only grow.
The three values, and an open keyspace''s partition_size, apply from the next run or reset.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_drop(keyspace text, if_exists boolean DEFAULT false)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_drop(text, boolean) IS
'Drops a keyspace, unless a column uses it.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_grant(keyspace text, role text)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_grant(text, text) IS
'Lets a role and its members, or ''public'', draw from a keyspace.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_revoke(keyspace text, role text)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_revoke(text, text) IS 'Takes back what skgen_grant gave.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_new_run(keyspace text)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_new_run(text) IS
'Starts an open keyspace''s next run above its largest key, and returns the starting value.
At maximum_value it fails, or with cycle starts from minimum_value.  Waits for transactions that have drawn.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_reset(keyspace text)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_reset(text) IS
'Starts a keyspace over, so that old keys are drawn again, and returns the starting value.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_advance(keyspace text, partition bigint, next_key bigint)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_advance(text, bigint, bigint) IS
'Moves a partition forward, never back, so that it goes on from next_key.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_sync(keyspace text, tbl regclass, key_column text)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_sync(text, regclass, text) IS
'Moves every partition past the keys in a column, and returns how many moved.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_partition_of(keyspace text, key bigint)
    RETURNS bigint LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_partition_of(text, bigint) IS
'The partition that a key of any run belongs to, or NULL if it is outside every range.';

