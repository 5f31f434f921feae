-- skgen_attach_line_numbers.

CREATE OR REPLACE FUNCTION skgen_catalog.has_line_index(tbl regclass, number_column text) RETURNS boolean
AS 'MODULE_PATHNAME', 'skgen_has_line_index' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.has_line_index(regclass, text) IS
'Has the table an index that finds the highest of a parent''s line numbers?';

CREATE OR REPLACE FUNCTION @extschema@.skgen_attach_line_numbers(tbl regclass, number_column text, parent_columns text[])
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sources text[] := ARRAY(SELECT unnest(parent_columns));
    indexed text := skgen_catalog.column_list(sources || number_column);
BEGIN
    IF parent_columns IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'parent_columns must not be null';
    ELSIF cardinality(parent_columns) = 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'parent_columns must name at least one column';
    END IF;

    PERFORM skgen_catalog.lock_own_table(tbl);
    PERFORM skgen_catalog.check_columns(tbl, ARRAY[number_column], sources);

    -- A default of 0 asks for a number, just as NULL does.
    PERFORM skgen_catalog.check_arrives_null(tbl, number_column)
    WHERE NOT EXISTS (
        SELECT FROM pg_attrdef
        WHERE adrelid = tbl AND adnum = (skgen_catalog.column_named(tbl, number_column)).attnum
          AND pg_get_expr(adbin, adrelid) IN ('0', '''0''::smallint', '''0''::bigint'));

    IF cardinality(skgen_catalog.routing_columns(tbl, ARRAY[number_column])) > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot fill column "%s", because table %s is partitioned by it', number_column, tbl),
            DETAIL = 'A row is routed to its partition before a trigger can look at it.',
            HINT = 'Partition the table by its parent columns.';
    END IF;

    PERFORM skgen_catalog.create_trigger(tbl, ARRAY[number_column], sources, NULL, 'fill_line_number()');

    IF NOT skgen_catalog.has_line_index(tbl, number_column) THEN
        RAISE NOTICE 'creating an index on % (%) to find each parent''s last line', tbl, indexed;
        EXECUTE format('CREATE INDEX ON %s (%s)', tbl, indexed);
    END IF;
END
$$;

COMMENT ON FUNCTION @extschema@.skgen_attach_line_numbers(regclass, text, text[]) IS
'Numbers each parent''s children 1, 2, 3 with no gaps, going on from the highest one there.
NULL or 0 means a new child. Another number is kept, so an upsert replaces that child.
Transactions that add to one parent take turns. If no index covers the parent columns and then the number, one is created.
Example: SELECT skgen_attach_line_numbers(''order_lines'', ''line'', ARRAY[''order_id''])';
