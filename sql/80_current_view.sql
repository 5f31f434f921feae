-- skgen_create_current_view: the latest row for each value of a keyed change log.

CREATE OR REPLACE FUNCTION skgen_catalog.new_view_name(view_name text, default_schema text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parts text[];
BEGIN
    IF view_name IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'view name must not be null';
    ELSIF btrim(view_name) = '' THEN
        RAISE invalid_name USING MESSAGE = 'view name must not be empty';
    END IF;

    BEGIN
        parts := parse_ident(view_name);
    EXCEPTION WHEN invalid_parameter_value THEN
        -- What SQL cannot read, such as a name with spaces, can only be meant as it stands.
        parts := ARRAY[view_name];
    END;

    IF cardinality(parts) = 1 AND default_schema IS NULL THEN
        RAISE invalid_schema_name USING
            MESSAGE = 'no schema has been selected to create in',
            HINT = 'Qualify the name of the view, or set search_path.';
    ELSIF cardinality(parts) = 1 THEN
        parts := default_schema || parts;
    END IF;
    RETURN (SELECT string_agg(quote_ident(part), '.') FROM unnest(parts) AS part);
END
$$;

COMMENT ON FUNCTION skgen_catalog.new_view_name(text, text) IS
'A name as the user wrote it, qualified and quoted.';

-- The view sorts by value, then newest first.  If the index has the first of
-- "newest" next and ascending, that is the index's order backwards.
CREATE OR REPLACE FUNCTION skgen_catalog.indexed_value_order(changes regclass, value_columns text[], newest text[])
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(quote_ident(a.attname) || CASE
               WHEN (i.indoption[place] & 1 = 1) <> coalesce(following.ascends, false) THEN ' DESC' ELSE '' END,
               ', ' ORDER BY place)
    FROM pg_index AS i
    CROSS JOIN generate_series(0, cardinality(value_columns) - 1) AS place
    JOIN pg_attribute AS a ON a.attrelid = changes AND a.attnum = i.indkey[place]
    JOIN pg_opclass AS c ON c.oid = i.indclass[place]
    JOIN pg_am AS m ON m.oid = c.opcmethod
    LEFT JOIN LATERAL (
        SELECT i.indoption[cardinality(value_columns)] & 1 = 0
        FROM pg_attribute
        WHERE attrelid = changes AND attnum = i.indkey[cardinality(value_columns)] AND attname = newest[1]
    ) AS following (ascends) ON true
    WHERE i.indrelid = changes AND i.indisvalid AND i.indpred IS NULL
      AND m.amname = 'btree' AND c.opcdefault AND i.indcollation[place] = a.attcollation
    GROUP BY i.indexrelid
    HAVING array_agg(a.attname::text) @> value_columns
    ORDER BY count(following.ascends) DESC, i.indexrelid
    LIMIT 1
$$;

COMMENT ON FUNCTION skgen_catalog.indexed_value_order(regclass, text[], text[]) IS
'The ORDER BY list for a change log''s value columns that suits its best index on them; NULL if it has none.';

CREATE OR REPLACE FUNCTION skgen_catalog.check_change_columns(changes regclass, order_by text[], deleted_column text)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
    type regtype;
BEGIN
    FOREACH name IN ARRAY order_by LOOP
        IF NOT (skgen_catalog.column_named(changes, name)).attnotnull THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('order_by column "%s" of table %s allows NULL', name, changes),
                DETAIL = 'A row with NULL there would be neither before nor after the others.',
                HINT = format('ALTER TABLE %s ALTER COLUMN %I SET NOT NULL;', changes, name);
        END IF;
    END LOOP;

    IF deleted_column IS NOT NULL THEN
        type := (skgen_catalog.column_named(changes, deleted_column)).atttypid;

        -- A domain has the category of its base type.
        IF (SELECT typcategory <> 'B' FROM pg_type WHERE oid = type) THEN
            RAISE datatype_mismatch USING
                MESSAGE = format('deleted_column "%s" of table %s is of type %s', deleted_column, changes, type),
                HINT = 'Name a boolean column. It may be a stored generated one.';
        END IF;
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.check_change_columns(regclass, text[], text) IS
'Raises an error unless these columns can order a change log and mark its deletes.';

-- Rows older than the attachment can have any key, and would hide later changes.
CREATE OR REPLACE FUNCTION skgen_catalog.check_keys_will_rise(
    changes regclass, key_column text, keyspace text, value_columns text[])
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    arguments text := format('%L::text, %s', keyspace, skgen_catalog.column_list(value_columns));
    in_the_way boolean;
BEGIN
    -- Raises the usual error for a keyspace that the caller may not see.
    PERFORM skgen_catalog.fixed_partitions(keyspace, 'key_by'::text);

    EXECUTE (SELECT format('SELECT EXISTS (SELECT FROM %s WHERE (%I <= %s + (skgen_catalog.key_by(%s) + 1.0) * %s) IS NOT TRUE)',
                           changes, key_column, k.starting_value, arguments, k.partition_size)
             FROM @extschema@.skgen_keyspaces AS k WHERE k.keyspace = check_keys_will_rise.keyspace)
    INTO in_the_way;

    IF in_the_way THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has rows that later changes would not replace', changes),
            DETAIL = format('Their column "%s" is null, or above the keys that their value will get.', key_column),
            HINT = format('Give the rows new keys, oldest first, with skgen_next(%L, skgen_key_by(%s)).', keyspace, arguments);
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.check_keys_will_rise(regclass, text, text, text[]) IS
'Raises an error unless each value''s next key will be above those that its rows have.';

CREATE OR REPLACE FUNCTION skgen_catalog.equal_means_identical(tbl regclass, column_name text) RETURNS boolean
AS 'MODULE_PATHNAME', 'skgen_equal_means_identical' LANGUAGE c STABLE STRICT;

COMMENT ON FUNCTION skgen_catalog.equal_means_identical(regclass, text) IS
'Is there no way to tell equal values of this column apart? There is for citext, and for 1.0 and 1.00.';

CREATE OR REPLACE FUNCTION skgen_catalog.comparison_sql(tbl regclass, column_name text, greater boolean) RETURNS text
AS 'MODULE_PATHNAME', 'skgen_comparison_sql' LANGUAGE c STABLE STRICT;

COMMENT ON FUNCTION skgen_catalog.comparison_sql(regclass, text, boolean) IS
'The condition "newer.column = latest.column", or with >, by the operator that ORDER BY would use.';

-- The planner applies a condition on the DISTINCT ON columns before it picks the
-- latest row.  That is what lets a lookup use the index.  But a condition that
-- tells equal values apart can remove the latest row and leave an older one, so
-- for such types the view makes sure that no newer row exists.
CREATE OR REPLACE FUNCTION skgen_catalog.no_newer_row_sql(changes regclass, value_columns text[], newest text[])
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_newer text;
    no_newer text := 'NOT EXISTS (SELECT FROM %s AS newer WHERE %s AND (%s))';
    equal text;
    equal_or_null text;
    has_no_null text;
BEGIN
    IF (SELECT bool_and(skgen_catalog.equal_means_identical(changes, c)) FROM unnest(value_columns) AS c) THEN
        RETURN NULL;
    END IF;

    FOR i IN REVERSE cardinality(newest)..1 LOOP
        is_newer := concat(skgen_catalog.comparison_sql(changes, newest[i], true),
                           ' OR ' || skgen_catalog.comparison_sql(changes, newest[i], false) || ' AND (' || is_newer || ')');
    END LOOP;

    -- num_nulls, because IS NULL also holds for a composite value with null fields.
    SELECT string_agg(test, ' AND '),
           string_agg(format('(%s OR newer.%2$I IS NULL AND num_nulls(newer.%2$I, latest.%2$I) = 2)', test, c), ' AND '),
           format('num_nulls(%s) = 0', skgen_catalog.column_list(value_columns, 'latest.'::text))
    INTO equal, equal_or_null, has_no_null
    FROM unnest(value_columns) AS c, skgen_catalog.comparison_sql(changes, c, false) AS test;

    -- Plain equality can be hashed or indexed.  Only a value with a NULL beside it needs the slow form.
    RETURN format(no_newer, changes, equal, is_newer) || CASE WHEN cardinality(value_columns) = 1 THEN ''
        ELSE format(' AND (%s OR %s)', has_no_null, format(no_newer, changes, equal_or_null, is_newer)) END;
END
$$;

COMMENT ON FUNCTION skgen_catalog.no_newer_row_sql(regclass, text[], text[]) IS
'A condition that the row "latest" has no newer one of its value; NULL if the columns'' types make that needless.';

CREATE OR REPLACE FUNCTION skgen_catalog.create_current_view(
    default_schema text, view_name text, changes regclass, order_by text[], deleted_column text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    log pg_class := skgen_catalog.existing_table(changes);
    keyed record;
    newest text[] := ARRAY(SELECT unnest(order_by));
    newest_first text;
    value_list text;
    value_order text;
    create_index text;
BEGIN
    view_name := skgen_catalog.new_view_name(
        view_name, CASE log.relpersistence WHEN 't' THEN 'pg_temp' ELSE default_schema END);

    SELECT key_column, keyspace, source_columns, count(*) OVER () AS attachments INTO keyed
    FROM skgen_catalog.attachments(changes) WHERE strategy = 'key_by';
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s is not attached with key_by', changes),
            HINT = 'Call skgen_attach() with key_by => the columns that say what a change is about.';
    ELSIF keyed.attachments > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has more than one column attached with key_by', changes),
            HINT = 'Detach the others while you create the view.';
    END IF;
    PERFORM skgen_catalog.check_change_columns(changes, newest, deleted_column);
    PERFORM skgen_catalog.check_keys_will_rise(changes, keyed.key_column, keyed.keyspace, keyed.source_columns);

    -- A value's keys rise as its rows arrive, even when the keyspace grows.
    newest := newest || keyed.key_column;
    newest_first := (SELECT string_agg(quote_ident(name) || ' DESC', ', ') FROM unnest(newest) AS name);
    value_list := skgen_catalog.column_list(keyed.source_columns);
    value_order := skgen_catalog.indexed_value_order(changes, keyed.source_columns, newest);

    EXECUTE format(
        'CREATE VIEW %s WITH (security_invoker) AS
         SELECT * FROM (SELECT DISTINCT ON (%s) * FROM %s ORDER BY %s, %s) AS latest %s',
        view_name, value_list, changes, coalesce(value_order, value_list), newest_first,
        'WHERE ' || nullif(concat_ws(' AND ', quote_ident(deleted_column) || ' IS NOT TRUE',
                                     skgen_catalog.no_newer_row_sql(changes, keyed.source_columns, newest)), ''));
    EXECUTE format('COMMENT ON VIEW %s IS %L', view_name,
                   format('The current row of %s for each (%s).', changes, value_list));

    IF value_order IS NULL THEN
        create_index := format('CREATE INDEX ON %s (%s, %s);', changes, value_list, newest_first);
        IF NOT pg_has_role(log.relowner, 'USAGE') THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('must be owner of table %s to create the index that the view needs', changes),
                HINT = 'Have its owner run: ' || create_index;
        END IF;
        RAISE NOTICE 'creating an index on % (%, %) to find each value''s current row',
            changes, value_list, newest_first;
        EXECUTE create_index;
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.create_current_view(text, text, regclass, text[], text) IS
'Does the work of skgen_create_current_view, given the schema for a name that has none.';

-- This reads the caller's search_path.  Its own names are bound when it is created.
CREATE OR REPLACE FUNCTION @extschema@.skgen_create_current_view(
    view_name text, changes regclass, order_by text[] DEFAULT NULL, deleted_column text DEFAULT NULL)
RETURNS void
LANGUAGE sql
RETURN skgen_catalog.create_current_view(
    pg_catalog.current_schema()::pg_catalog.text, view_name, changes, order_by, deleted_column);

COMMENT ON FUNCTION @extschema@.skgen_create_current_view(text, regclass, text[], text) IS
'Creates a view of a change log that is attached with key_by. For each value it shows the row greatest in order_by
(NOT NULL columns), then the last to arrive, unless that row''s deleted_column is true.
The view runs with the reader''s rights. If no index starts with the key_by columns, one is created.
Example: SELECT skgen_create_current_view(''accounts'', ''account_changes'', ARRAY[''changed_at''], ''deleted'')';
