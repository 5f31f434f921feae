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

CREATE OR REPLACE FUNCTION skgen_catalog.parent_partition_sql(
    tbl regclass, parent regclass, parameters jsonb)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH keyed (key_column, keyspace_literal, partition_column) AS (
        SELECT key_column, quote_literal(keyspace),
               coalesce(partition_column, CASE strategy WHEN 'partition_from' THEN source_columns[1] END)
        FROM skgen_catalog.attachments(parent)
        UNION ALL
        SELECT attname, quote_literal(skgen_catalog.default_keyspace(parent, attnum)), NULL
        FROM pg_attribute
        WHERE attrelid = parent)
    SELECT format(
        '%s FROM %s WHERE %s',
        (SELECT coalesce(quote_ident(partition_column),
                         format('skgen_partition_of(%s, %I)', keyspace_literal, key_column))
         FROM keyed WHERE keyspace_literal IS NOT NULL
         ORDER BY key_column = ANY (array_agg(k.referenced)) DESC LIMIT 1),
        parent,
        string_agg(quote_ident(k.referenced) || ' = ' || (parameters ->> k.referencing), ' AND '))
    FROM skgen_catalog.foreign_key_to(tbl, parent) AS k
$$;

COMMENT ON FUNCTION skgen_catalog.parent_partition_sql(regclass, regclass, jsonb) IS
'A query, less the word SELECT, for the partition of a parent row. The parameters map each column of the child to its SQL.';

CREATE OR REPLACE FUNCTION skgen_catalog.routed_insert_sql(attached regclass, attached_column text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    a record;
    columns text[];
    parameter_list text;
    parameters jsonb;
    sources text;
BEGIN
    SELECT * INTO a FROM skgen_catalog.attachments(attached) WHERE key_column = attached_column;

    SELECT array_agg(attname ORDER BY attnum), string_agg(parameter, ', ' ORDER BY attnum),
           jsonb_object_agg(attname, parameter)
    INTO columns, parameter_list, parameters
    FROM (SELECT attname, attnum,
                 format('$%s::%s', row_number() OVER (ORDER BY attnum), format_type(atttypid, -1))
                 || coalesce((SELECT ' COLLATE ' || oid::regcollation FROM pg_collation
                              WHERE oid = attcollation AND NOT collisdeterministic), '') AS parameter
          FROM pg_attribute
          WHERE attrelid = attached AND attnum > 0 AND NOT attisdropped
            AND attname <> a.key_column AND attname IS DISTINCT FROM a.partition_column
            AND (attname = ANY (a.source_columns) OR NOT atthasdef AND attidentity = '')) AS c;

    SELECT string_agg(parameters ->> name, ', ' ORDER BY place) INTO sources
    FROM unnest(a.source_columns) WITH ORDINALITY AS s (name, place);

    RETURN format(
        'INSERT INTO %s (%s) SELECT %s FROM (SELECT %s) AS chosen (p);',
        attached,
        skgen_catalog.column_list(array_remove(ARRAY[a.key_column, a.partition_column], NULL) || columns),
        concat_ws(', ', format('skgen_next(%L, p)', a.keyspace),
                  CASE WHEN a.partition_column IS NOT NULL THEN 'p' END, parameter_list),
        CASE a.strategy
            WHEN 'round_robin' THEN format('skgen_next_partition(%L)', a.keyspace)
            WHEN 'partition_from' THEN sources
            WHEN 'parent' THEN skgen_catalog.parent_partition_sql(attached, a.parent, parameters)
            WHEN 'related_key' THEN format('skgen_partition_of(%L, %s)', a.related_keyspace, sources)
            WHEN 'key_by' THEN format('skgen_key_by(%L, %s)', a.keyspace, sources)
        END);
END
$$;

COMMENT ON FUNCTION skgen_catalog.routed_insert_sql(regclass, text) IS
'An INSERT with parameters that does by hand what this attachment would do.';
