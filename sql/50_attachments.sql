-- Attachments: the trigger functions, and how to list the triggers that use them.
-- src/columns/attachment.c describes the form of such a trigger.

CREATE OR REPLACE FUNCTION skgen_catalog.fill_key() RETURNS trigger
AS 'MODULE_PATHNAME', 'skgen_fill_key' LANGUAGE c;

COMMENT ON FUNCTION skgen_catalog.fill_key() IS
'The trigger that skgen_attach puts on a table.';

CREATE OR REPLACE FUNCTION skgen_catalog.fill_line_number() RETURNS trigger
AS 'MODULE_PATHNAME', 'skgen_number_line' LANGUAGE c;

COMMENT ON FUNCTION skgen_catalog.fill_line_number() IS
'The trigger that skgen_attach_line_numbers puts on a table.';

CREATE OR REPLACE FUNCTION skgen_catalog.attachments(of_table regclass DEFAULT NULL)
RETURNS TABLE (
    tbl regclass,
    key_column text,
    keyspace text,
    strategy text,
    source_columns text[],
    partition_column text,
    parent regclass,
    related_keyspace text,
    trigger_name text)
AS 'MODULE_PATHNAME', 'skgen_list_attachments' LANGUAGE c STABLE PARALLEL SAFE ROWS 10;

COMMENT ON FUNCTION skgen_catalog.attachments(regclass) IS
'The attachments of a table, or of all tables for NULL, whoever asks: it shows no more than pg_trigger does.';

CREATE OR REPLACE FUNCTION skgen_catalog.existing_table(tbl regclass) RETURNS pg_catalog.pg_class
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation pg_class;
BEGIN
    IF tbl IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'table must not be null';
    END IF;

    SELECT * INTO relation FROM pg_class WHERE oid = tbl;
    IF NOT FOUND THEN
        RAISE undefined_table USING MESSAGE = format('table with OID %s does not exist', tbl);
    END IF;
    RETURN relation;
END
$$;

COMMENT ON FUNCTION skgen_catalog.existing_table(regclass) IS
'The table''s row of pg_class, or an error.';

CREATE OR REPLACE FUNCTION skgen_catalog.column_number(tbl regclass, column_name text) RETURNS smallint
AS 'MODULE_PATHNAME', 'skgen_column_number' LANGUAGE c STABLE;

COMMENT ON FUNCTION skgen_catalog.column_number(regclass, text) IS
'The number of the column of exactly this name, or an error that suggests a near miss.';

CREATE OR REPLACE FUNCTION skgen_catalog.column_named(tbl regclass, column_name text)
RETURNS pg_catalog.pg_attribute
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    number smallint := skgen_catalog.column_number(tbl, column_name);
BEGIN
    RETURN (SELECT a FROM pg_attribute AS a WHERE attrelid = tbl AND attnum = number);
END
$$;

COMMENT ON FUNCTION skgen_catalog.column_named(regclass, text) IS
'The row of pg_attribute for the column that column_number finds.';
