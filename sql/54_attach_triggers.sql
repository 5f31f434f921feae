-- Making and checking the trigger of an attachment, for keys and line numbers alike.

CREATE OR REPLACE FUNCTION skgen_catalog.require_own_table(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation pg_class := skgen_catalog.existing_table(tbl);
BEGIN
    IF relation.relkind NOT IN ('r', 'p') THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s is not an ordinary or partitioned table', tbl),
            HINT = 'Name the table that stores the rows.';
    ELSIF NOT pg_has_role(relation.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.require_own_table(regclass) IS
'Refuses anything but a table that the caller owns.';

CREATE OR REPLACE FUNCTION skgen_catalog.lock_own_table(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM skgen_catalog.require_own_table(tbl);
    EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', tbl);
END
$$;

COMMENT ON FUNCTION skgen_catalog.lock_own_table(regclass) IS
'Shuts out writers of a table that the caller owns, until the transaction ends.';

CREATE OR REPLACE FUNCTION skgen_catalog.related_attachments(tbl regclass)
RETURNS TABLE (attached regclass, key_column text, partition_column text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT a.tbl, a.key_column, a.partition_column
    FROM (SELECT tbl
          UNION SELECT relid FROM pg_partition_tree(tbl)
          UNION SELECT relid FROM pg_partition_ancestors(tbl)) AS tree (member),
         skgen_catalog.attachments(tree.member) AS a
$$;

COMMENT ON FUNCTION skgen_catalog.related_attachments(regclass) IS
'The attachments of a table, of its partitions and of the tables it is a partition of.';

CREATE OR REPLACE FUNCTION skgen_catalog.check_columns(tbl regclass, filled text[], sources text[])
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_name text;
    seen text[] := '{}';
    other record;
BEGIN
    FOREACH column_name IN ARRAY filled || sources LOOP
        IF (skgen_catalog.column_named(tbl, column_name)).attgenerated <> '' THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('column "%s" of table %s is a generated column', column_name, tbl),
                DETAIL = 'Generated columns are computed after keys and line numbers are filled in.',
                HINT = format('Use another column, or run: ALTER TABLE %s ALTER COLUMN %I DROP EXPRESSION;',
                              tbl, column_name);
        ELSIF column_name = ANY (seen) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column "%s" of table %s is named twice', column_name, tbl),
                HINT = 'A column is either filled or read, and only once.';
        END IF;
        seen := seen || column_name;
    END LOOP;

    -- Two keys may share a partition column: the second checks what the first stored.
    -- Any other column filled twice would look supplied to the second attachment.
    SELECT * INTO other
    FROM skgen_catalog.related_attachments(tbl)
    WHERE key_column = ANY (filled) OR partition_column = filled[1];
    IF FOUND THEN
        RAISE duplicate_object USING
            MESSAGE = format('column "%s" of table %s is already filled by an attachment',
                             CASE WHEN other.key_column = ANY (filled) THEN other.key_column ELSE filled[1] END,
                             other.attached),
            HINT = format('To replace it, first run: SELECT skgen_detach(%L, %L);',
                          other.attached, other.key_column);
    END IF;
END
$$;

COMMENT ON FUNCTION skgen_catalog.check_columns(regclass, text[], text[]) IS
'Refuses columns that are missing, generated, named twice or filled already. The first to be filled is the key.';

CREATE OR REPLACE FUNCTION skgen_catalog.check_arrives_null(tbl regclass, column_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col pg_attribute := skgen_catalog.column_named(tbl, column_name);
BEGIN
    IF col.attidentity <> '' OR col.atthasdef THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s has %s', column_name, tbl,
                             CASE WHEN col.atthasdef THEN 'a default' ELSE 'an identity' END),
            DETAIL = 'Its values would be kept, as if each insert had supplied them.',
            HINT = format('ALTER TABLE %s ALTER COLUMN %I DROP %s;', tbl, column_name,
                          CASE WHEN col.atthasdef THEN 'DEFAULT' ELSE 'IDENTITY' END);
    ELSIF (SELECT typdefaultbin IS NOT NULL FROM pg_type WHERE oid = col.atttypid) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s has a default from its domain', column_name, tbl),
            DETAIL = 'Its values would be kept, as if each insert had supplied them.',
            HINT = format('ALTER DOMAIN %s DROP DEFAULT;', col.atttypid::regtype);
    END IF;

    BEGIN
        EXECUTE format('SELECT NULL::%s', col.atttypid::regtype);
    EXCEPTION WHEN not_null_violation OR check_violation THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('domain %s of column "%s" does not allow nulls',
                             col.atttypid::regtype, column_name),
            DETAIL = 'A domain is checked before the column can be filled.',
            HINT = 'Move the NOT NULL constraint from the domain to the column.';
    END;
END
$$;

COMMENT ON FUNCTION skgen_catalog.check_arrives_null(regclass, text) IS
'Refuses a column that would not reach the trigger as NULL when an insert leaves it out.';

CREATE OR REPLACE FUNCTION skgen_catalog.column_list(columns text[], prefix text DEFAULT '') RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(prefix || quote_ident(name), ', ' ORDER BY place)
    FROM unnest(columns) WITH ORDINALITY AS c (name, place)
$$;

COMMENT ON FUNCTION skgen_catalog.column_list(text[], text) IS
'Column names, quoted and joined with commas; NULL for none.';

CREATE OR REPLACE FUNCTION skgen_catalog.create_trigger(
    tbl regclass, filled text[], sources text[], parent regclass, call text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM skgen_catalog.require_attachable(tbl);

    -- The numbers in the names give the order only if all have the same prefix.
    PERFORM skgen_catalog.order_triggers(tbl);
    EXECUTE format(
        'CREATE TRIGGER %I BEFORE INSERT ON %s FOR EACH ROW WHEN (true OR ROW(%s) IS NULL%s) '
        'EXECUTE FUNCTION skgen_catalog.%s',
        skgen_catalog.last_trigger_name(tbl, filled[1], cardinality(sources) > 0), tbl,
        skgen_catalog.column_list(filled, 'NEW.'::text),
        ' OR ROW(' || coalesce(quote_literal(parent) || '::regclass, ', '')
                   || skgen_catalog.column_list(sources, 'NEW.'::text) || ') IS NULL',
        call);
    PERFORM skgen_catalog.fire_readers_after(tbl, filled[1:1]);
END
$$;

COMMENT ON FUNCTION skgen_catalog.create_trigger(regclass, text[], text[], regclass, text) IS
'Creates the trigger of an attachment, with its columns in a WHEN clause that is always true.';
