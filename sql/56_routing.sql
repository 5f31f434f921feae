-- Attachments whose columns route rows to the partitions of a table.

CREATE OR REPLACE FUNCTION skgen_catalog.routing_key(keyspace text, tbl regclass) RETURNS bigint
AS 'MODULE_PATHNAME', 'skgen_routing_key' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.routing_key(text, regclass) IS
'The default that skgen_attach gives a key column that routes rows: the next key in turn, by the table owner''s right.';

CREATE OR REPLACE FUNCTION skgen_catalog.routing_partition(keyspace text, tbl regclass) RETURNS bigint
AS 'MODULE_PATHNAME', 'skgen_routing_partition' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.routing_partition(text, regclass) IS
'The default that skgen_attach gives a partition column that routes rows: the next partition in turn, by the table owner''s right.';

CREATE OR REPLACE FUNCTION skgen_catalog.may_insert_indirectly(tbl regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE ways_in (relation) AS (
        SELECT relid::oid FROM pg_partition_tree(tbl)
        UNION
        SELECT v.oid
        FROM ways_in AS w
        JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = w.relation
                           AND d.classid = 'pg_rewrite'::regclass
        JOIN pg_rewrite AS r ON r.oid = d.objid
        JOIN pg_class AS v ON v.oid = r.ev_class
        WHERE has_any_column_privilege(v.relowner, w.relation, 'INSERT'))
    SELECT EXISTS (SELECT FROM ways_in WHERE has_any_column_privilege(relation, 'INSERT'))
$$;

COMMENT ON FUNCTION skgen_catalog.may_insert_indirectly(regclass) IS
'May the current user insert into a partitioned table by some columns, a partition or a view?';

-- A column in a partition key, bare or in an expression, depends on its table.
CREATE OR REPLACE FUNCTION skgen_catalog.routing_columns(tbl regclass, among text[]) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT DISTINCT a.attname::text
        FROM pg_partition_tree(tbl) AS t
        JOIN pg_depend AS d ON d.classid = 'pg_class'::regclass AND d.objid = t.relid
                           AND d.refclassid = d.classid AND d.refobjid = t.relid AND d.deptype = 'i'
        JOIN pg_attribute AS a ON a.attrelid = t.relid AND a.attnum = d.objsubid
        WHERE a.attname = ANY (among))
$$;

COMMENT ON FUNCTION skgen_catalog.routing_columns(regclass, text[]) IS
'Which of these columns route rows, at any level of a partitioned table.';
