-- Drawing.  PARALLEL RESTRICTED leaves the plan below a draw parallel, and
-- keeps the draw itself above the Gather Merge, in order.

CREATE OR REPLACE FUNCTION skgen_catalog.draw_support(internal) RETURNS internal
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_draw_support';
COMMENT ON FUNCTION skgen_catalog.draw_support IS 'planner support for the functions that draw';

CREATE OR REPLACE FUNCTION @extschema@.skgen_next(keyspace text, partition bigint) RETURNS bigint
    LANGUAGE c PARALLEL RESTRICTED SUPPORT skgen_catalog.draw_support
    AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_next(text, bigint) IS
'Draws a partition''s next key.  A rollback does not hand it back.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_next(keyspace text) RETURNS bigint
    LANGUAGE c PARALLEL RESTRICTED SUPPORT skgen_catalog.draw_support
    AS 'MODULE_PATHNAME', 'skgen_next_in_turn';
COMMENT ON FUNCTION @extschema@.skgen_next(text) IS
'Draws a key from the partition that skgen_next_partition would pick.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_next_partition(keyspace text) RETURNS bigint
    LANGUAGE c PARALLEL RESTRICTED SUPPORT skgen_catalog.draw_support
    AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_next_partition(text) IS
'A fixed keyspace''s next partition in turn, skipping full ones; an open keyspace''s first.
Picks only among skgen.local_partitions.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_stamp(keyspace text, partition bigint, count bigint)
    RETURNS SETOF bigint
    LANGUAGE c PARALLEL RESTRICTED SUPPORT skgen_catalog.draw_support
    AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_stamp(text, bigint, bigint) IS
'Draws count consecutive keys, all or none, and returns them as a set.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_reserve(keyspace text, partition bigint, count bigint,
                                          OUT first_key bigint, OUT last_key bigint)
    LANGUAGE c PARALLEL RESTRICTED SUPPORT skgen_catalog.draw_support
    AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_reserve(text, bigint, bigint) IS
'Draws count consecutive keys, all or none, and returns the first and last (NULL for 0).';

-- The stand-ins that src/planner/copy_batching.c explains.  Their last argument keeps SQL
-- from calling them.

CREATE OR REPLACE FUNCTION skgen_catalog.skgen_next(text, bigint, internal) RETURNS bigint
    LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION skgen_catalog.skgen_next(text, bigint, internal) IS
    'stands in for skgen_next during COPY';

CREATE OR REPLACE FUNCTION skgen_catalog.skgen_next(text, internal) RETURNS bigint
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'skgen_next_in_turn';
COMMENT ON FUNCTION skgen_catalog.skgen_next(text, internal) IS
    'stands in for skgen_next during COPY';

CREATE OR REPLACE FUNCTION skgen_catalog.skgen_next_partition(text, internal) RETURNS bigint
    LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION skgen_catalog.skgen_next_partition IS
    'stands in for skgen_next_partition during COPY';

