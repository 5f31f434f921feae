-- skgen_attach_line_numbers.

CREATE OR REPLACE FUNCTION skgen_catalog.has_line_index(tbl regclass, number_column text) RETURNS boolean
AS 'MODULE_PATHNAME', 'skgen_has_line_index' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.has_line_index(regclass, text) IS
'Has the table an index that finds the highest of a parent''s line numbers?';

CREATE FUNCTION skgen_catalog.default_is_zero(tbl regclass, column_number smallint) RETURNS boolean
AS 'MODULE_PATHNAME', 'skgen_default_is_zero' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.default_is_zero(regclass, smallint) IS
'Does the default of a column, or of its domain, come to the constant 0?';

CREATE FUNCTION skgen_catalog.create_line_index(tbl regclass, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    indexed text := skgen_catalog.column_list(columns);
    obstacle text;
BEGIN
    BEGIN
        EXECUTE format('CREATE UNIQUE INDEX ON %s (%s)', tbl, indexed);
        RAISE NOTICE 'created a unique index on % (%) to find each parent''s last line', tbl, indexed;
        RETURN;
    EXCEPTION
        WHEN unique_violation THEN
            obstacle := 'some parent has a line number twice';
        WHEN feature_not_supported OR wrong_object_type THEN
            obstacle := 'the table is partitioned by other columns, or has a foreign partition';
    END;

    EXECUTE format('CREATE INDEX ON %s (%s)', tbl, indexed);
    RAISE NOTICE 'created an index on % (%) to find each parent''s last line', tbl, indexed
        USING DETAIL = format('It cannot be unique, because %s.', obstacle);
END
$$;

COMMENT ON FUNCTION skgen_catalog.create_line_index(regclass, text[]) IS
'Creates the index that line numbers need: a unique one where the table allows it.';

CREATE FUNCTION skgen_catalog.count_lines(tbl regclass, number_column text) RETURNS void
AS 'MODULE_PATHNAME', 'skgen_count_lines' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.count_lines(regclass, text) IS
'Moves the series of a table''s line numbers past the lines that the table itself holds.';

CREATE FUNCTION @extschema@.skgen_attach_line_numbers(tbl regclass, number_column text, parent_columns text[], series text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sources text[] := ARRAY(SELECT unnest(parent_columns));
BEGIN
    IF parent_columns IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'parent_columns must not be null';
    ELSIF cardinality(parent_columns) = 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'parent_columns must name at least one column';
    END IF;

    PERFORM skgen_catalog.lock_own_table(tbl);
    PERFORM skgen_catalog.check_columns(tbl, ARRAY[number_column], sources);

    -- A default of 0 asks for a number, just as NULL does.
    PERFORM skgen_catalog.check_arrives_null(member, number_column)
    FROM (SELECT tbl UNION SELECT relid FROM pg_partition_tree(tbl)) AS tree (member)
    WHERE NOT skgen_catalog.default_is_zero(member, (skgen_catalog.column_named(member, number_column)).attnum);

    IF cardinality(skgen_catalog.routing_columns(tbl, ARRAY[number_column])) > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot fill column "%s", because table %s is partitioned by it', number_column, tbl),
            DETAIL = 'A row is routed to its partition before a trigger can look at it.',
            HINT = 'Partition the table by its parent columns.';
    END IF;

    PERFORM skgen_catalog.create_trigger(tbl, ARRAY[number_column], sources, NULL,
                                         format('fill_line_number(%s)', quote_literal(series)));

    IF NOT skgen_catalog.has_line_index(tbl, number_column) THEN
        PERFORM skgen_catalog.create_line_index(tbl, sources || number_column);
    END IF;

    PERFORM skgen_catalog.count_lines(member, number_column)
    FROM (SELECT tbl UNION SELECT relid FROM pg_partition_tree(tbl)) AS tree (member)
    WHERE series IS NOT NULL;
END
$$;

COMMENT ON FUNCTION @extschema@.skgen_attach_line_numbers(regclass, text, text[], text) IS
'Like the form without a series, but each parent is a scope of the series, so no number comes back after a delete.
The series is used with the table owner''s right, and is first moved past the lines already there.
Example: SELECT skgen_attach_line_numbers(''invoices'', ''number'', ARRAY[''tenant_id''], series => ''invoices'')';

-- Not a default of the function above: users' functions may depend on this one of 1.0.0.
CREATE OR REPLACE FUNCTION @extschema@.skgen_attach_line_numbers(tbl regclass, number_column text, parent_columns text[])
RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.skgen_attach_line_numbers(tbl, number_column, parent_columns, NULL::text)
$$;

COMMENT ON FUNCTION @extschema@.skgen_attach_line_numbers(regclass, text, text[]) IS
'Numbers each parent''s children 1, 2, 3 with no gaps, going on from the highest one there.
NULL or 0 means a new child. Another number is kept, so an upsert replaces that child.
Transactions that add to one parent take turns. If no index covers the parent columns and then the number, one is created, unique if it can be.
Example: SELECT skgen_attach_line_numbers(''order_lines'', ''line'', ARRAY[''order_id''])';
