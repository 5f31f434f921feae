-- skgen_create_partitions: declarative partitions that match a keyspace.

CREATE OR REPLACE FUNCTION skgen_catalog.partitioning_column(tbl regclass, keyspace text,
    OUT by_range boolean, OUT column_name text, OUT type_limit numeric)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    attached record;
    drawn_from text;
BEGIN
    SELECT p.partstrat = 'r', a.attname,
           CASE c.opcintype WHEN 'int2'::regtype THEN 2.0 ^ 15 WHEN 'int4'::regtype THEN 2.0 ^ 31
                            WHEN 'int8'::regtype THEN 2.0 ^ 63 WHEN 'numeric'::regtype THEN 'Infinity' END,
           skgen_catalog.default_keyspace(tbl, a.attnum)
    INTO by_range, column_name, type_limit, drawn_from
    FROM pg_partitioned_table AS p
    JOIN pg_attribute AS a ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0]
    JOIN pg_opclass AS c ON c.oid = p.partclass[0]
    WHERE p.partrelid = tbl AND p.partnatts = 1 AND p.partstrat IN ('r', 'l');

    IF type_limit IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s is not partitioned by a key or a partition number', tbl),
            DETAIL = coalesce('It is partitioned by ' || pg_get_partkeydef(tbl) || '.', 'It is not partitioned.'),
            HINT = 'Declare it PARTITION BY RANGE (key column) or LIST (partition column), on one integer column.';
    END IF;

    -- An attachment or a default tells what the column holds.  Without either, take the caller's word.
    SELECT bool_or(a.keyspace = partitioning_column.keyspace AND place.is_its_column) AS fits,
           min(format('Column "%s" is attached to keyspace "%s".', a.key_column, a.keyspace)) AS detail
    INTO attached
    FROM skgen_catalog.attachments(tbl) AS a,
    LATERAL (SELECT CASE
        WHEN by_range THEN column_name = a.key_column
        ELSE column_name IS NOT DISTINCT FROM a.partition_column
             OR a.strategy IN ('partition_from', 'parent') AND column_name = ANY (a.source_columns) END) AS place (is_its_column)
    WHERE a.keyspace = partitioning_column.keyspace OR a.keyspace IS NOT NULL AND place.is_its_column;

    IF NOT attached.fits OR drawn_from <> keyspace THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s does not hold the %s of keyspace "%s"', column_name, tbl,
                             CASE WHEN by_range THEN 'keys' ELSE 'partition numbers' END, keyspace),
            DETAIL = coalesce('Its default draws from keyspace "' || drawn_from || '".', attached.detail),
            HINT = 'Partition by RANGE of the key column or LIST of the partition column, and name their keyspace.';
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.partitioning_column(regclass, text) IS
'The column by which a table''s partitions can follow a keyspace, and the least number too large for it; or an error.';

CREATE OR REPLACE FUNCTION skgen_catalog.partition_bounds(tbl regclass)
RETURNS TABLE (low numeric, high numeric, ends text)
AS 'MODULE_PATHNAME', 'skgen_partition_bounds' LANGUAGE c STABLE STRICT;

COMMENT ON FUNCTION skgen_catalog.partition_bounds(regclass) IS
'Each range or listed number of a table''s partitions, as the arguments of numrange.';

CREATE OR REPLACE FUNCTION skgen_catalog.values_with_a_partition(tbl regclass) RETURNS nummultirange
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(range_agg(numrange(low, high, ends)), '{}') FROM skgen_catalog.partition_bounds(tbl)
$$;

COMMENT ON FUNCTION skgen_catalog.values_with_a_partition(regclass) IS
'The numbers that a table''s partitions take, leaving out its default partition.';

CREATE OR REPLACE FUNCTION skgen_catalog.free_table_name(schema oid, stem text, suffix text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ending text := suffix;
    clashes integer := 0;
BEGIN
    LOOP
        IF (stem || ending)::name::text <> stem || ending THEN
            stem := left(stem, -1);
        ELSIF EXISTS (SELECT FROM pg_class WHERE relname = (stem || ending)::name AND relnamespace = schema)
           OR EXISTS (SELECT FROM pg_type WHERE typname = (stem || ending)::name AND typnamespace = schema) THEN
            clashes := clashes + 1;
            ending := suffix || '_' || clashes;
        ELSE
            RETURN stem || ending;
        END IF;
    END LOOP;
END
$$;

COMMENT ON FUNCTION skgen_catalog.free_table_name(oid, text, text) IS
'The stem and suffix as a name that is not taken, with the stem shortened or a number added if need be.';

CREATE OR REPLACE FUNCTION skgen_catalog.fixed_partitions(keyspace text, purpose text) RETURNS bigint
AS 'MODULE_PATHNAME', 'skgen_fixed_partitions' LANGUAGE c STABLE;

COMMENT ON FUNCTION skgen_catalog.fixed_partitions(text, text) IS
'How many partitions a keyspace has; an error if it is open, unknown or not for the caller to see.';

CREATE OR REPLACE FUNCTION skgen_catalog.lock_capacity() RETURNS bigint
AS 'MODULE_PATHNAME', 'skgen_lock_capacity' LANGUAGE c STABLE;

COMMENT ON FUNCTION skgen_catalog.lock_capacity() IS
'How many locks the server has room for, among all its sessions.';

CREATE OR REPLACE FUNCTION skgen_catalog.locks_held() RETURNS bigint
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT count(DISTINCT (locktype, relation, classid, objid)) FROM pg_locks WHERE pid = pg_backend_pid()
$$;

COMMENT ON FUNCTION skgen_catalog.locks_held() IS 'How many objects this session has locked.';

-- Left to itself, the call would fail only on filling the table that all sessions share, and they with it.
CREATE OR REPLACE FUNCTION skgen_catalog.check_lock_room(tbl regclass, partitions bigint, needed bigint)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    capacity bigint := skgen_catalog.lock_capacity();
BEGIN
    IF needed > capacity THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('cannot create %s partitions of table %s in one transaction', partitions, tbl),
            DETAIL = format('That takes %s locks, and the server has room for %s.', needed, capacity),
            HINT = format('Raise max_locks_per_transaction to %s, or grow the keyspace in steps and call this after each.',
                          ceil(1.1 * current_setting('max_locks_per_transaction')::integer * needed / capacity));
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.check_lock_room(regclass, bigint, bigint) IS
'Refuses to create partitions that need more locks than the server has room for.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_create_partitions(tbl regclass, keyspace text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most_partitions CONSTANT integer := 10000;
    partitions bigint := skgen_catalog.fixed_partitions(keyspace, 'skgen_create_partitions'::text);
    parent pg_class;
    routing record;
    covered nummultirange;
    missing record;
    child text;
    created integer := 0;
    locks_for_one bigint;
    locks_for_two bigint;
BEGIN
    PERFORM skgen_catalog.lock_own_table(tbl);
    IF partitions > most_partitions THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('keyspace "%s" has too many partitions to give each a table', keyspace),
            DETAIL = format('It has %s, and the limit is %s.', partitions, most_partitions),
            HINT = 'Create table partitions that each span several, with the bounds in skgen_partitions.';
    END IF;

    SELECT * INTO routing FROM skgen_catalog.partitioning_column(tbl, keyspace);
    SELECT * INTO parent FROM pg_class WHERE oid = tbl;
    covered := skgen_catalog.values_with_a_partition(tbl);

    FOR missing IN
        SELECT p.partition, lower(span) AS low, upper(span) AS high, count(*) OVER () AS total
        FROM @extschema@.skgen_partitions AS p,
        LATERAL (SELECT CASE WHEN routing.by_range THEN numrange(p.first_key, p.max_key::numeric + 1)
                             ELSE numrange(p.partition, p.partition, '[]') END) AS spans (span)
        WHERE p.keyspace = skgen_create_partitions.keyspace AND NOT covered @> span
        ORDER BY p.partition
    LOOP
        IF missing.low >= routing.type_limit OR missing.low < -routing.type_limit THEN
            RAISE numeric_value_out_of_range USING
                MESSAGE = format('column "%s" of table %s is too narrow for partition %s of keyspace "%s"',
                                 routing.column_name, tbl, missing.partition, keyspace),
                DETAIL = format('It would have to hold %s.', missing.low),
                HINT = 'Make the column a bigint, or create the keyspace with fewer key_bits.';
        END IF;

        child := format('%s.%I', parent.relnamespace::regnamespace,
                        skgen_catalog.free_table_name(parent.relnamespace, parent.relname::text, '_p' || missing.partition));
        EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES %s', child, tbl, CASE
            WHEN NOT routing.by_range THEN format('IN (%s)', missing.low)
            WHEN missing.high >= routing.type_limit THEN format('FROM (%s) TO (MAXVALUE)', missing.low)
            ELSE format('FROM (%s) TO (%s)', missing.low, missing.high) END);
        EXECUTE format('ALTER TABLE %s OWNER TO %s', child, parent.relowner::regrole);
        created := created + 1;

        -- A partition's locks depend on its indexes, constraints and columns, so we count those of the second.
        IF created = 1 THEN
            locks_for_one := skgen_catalog.locks_held();
        ELSIF created = 2 THEN
            locks_for_two := skgen_catalog.locks_held();
            PERFORM skgen_catalog.check_lock_room(
                tbl, missing.total, locks_for_two + (missing.total - 2) * (locks_for_two - locks_for_one));
        END IF;
    END LOOP;
    RETURN created;
END
$$;

COMMENT ON FUNCTION @extschema@.skgen_create_partitions(regclass, text) IS
'Creates the missing partitions of a table, one for each partition of a fixed keyspace, and returns how many.
The table is declared PARTITION BY RANGE (key column) or LIST (partition column). Run it again after the keyspace grows.
Example: SELECT skgen_create_partitions(''orders'', ''orders'')';
