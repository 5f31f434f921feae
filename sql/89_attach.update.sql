-- What becomes of the attachments of 1.0.0.

DROP FUNCTION skgen_catalog.routed_insert_sql(regclass, text);
DROP FUNCTION skgen_catalog.parent_partition_sql(regclass, regclass, jsonb);

SELECT skgen_catalog.mend_trigger_order(tbl)
FROM (SELECT DISTINCT tbl FROM skgen_catalog.attachments()) AS attached
JOIN pg_class AS c ON c.oid = tbl
WHERE NOT pg_is_other_temp_schema(c.relnamespace);

-- Outside UTF8, strings inside other types used to be hashed in the database's encoding.
DO $$
DECLARE
    attached record;
BEGIN
    FOR attached IN
        WITH RECURSIVE read (tbl, key_column, type) AS (
            SELECT a.tbl, a.key_column, c.atttypid
            FROM skgen_catalog.attachments() AS a
            JOIN pg_attribute AS c ON c.attrelid = a.tbl AND c.attname = ANY (a.source_columns)
            WHERE a.strategy = 'key_by' AND getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII')
            UNION
            SELECT tbl, key_column, typbasetype FROM read JOIN pg_type ON oid = type AND typtype = 'd')
        SELECT DISTINCT tbl, key_column
        FROM read JOIN pg_type ON oid = type
        WHERE typname IN ('citext', 'jsonb', 'hstore') OR typtype IN ('c', 'r', 'm') AND typnamespace <> 'pg_catalog'::regnamespace
           OR typtype = 'b' AND typcategory = 'A' AND (typcollation <> 0 OR typname = '_jsonb' OR typnamespace <> 'pg_catalog'::regnamespace)
    LOOP
        RAISE WARNING USING
            MESSAGE = format('values of table %s that are not plain ASCII may have moved to other partitions', attached.tbl),
            DETAIL = 'They now get the partitions that they have in a UTF8 database, so their next keys may be lower than their last.',
            HINT = format('If a current view reads the table, give those rows new keys in column "%s", oldest first.',
                          attached.key_column);
    END LOOP;
END
$$;

-- A current view is the user's own object, so we only point out those that lack no_newer_row_sql().
DO $$
DECLARE
    old_view regclass;
BEGIN
    FOR old_view IN
        SELECT DISTINCT r.ev_class
        FROM skgen_catalog.attachments() AS a
        JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.tbl
                           AND d.classid = 'pg_rewrite'::regclass
        JOIN pg_rewrite AS r ON r.oid = d.objid
        WHERE a.strategy = 'key_by' AND starts_with(obj_description(r.ev_class, 'pg_class'), 'The current row of ')
          AND EXISTS (SELECT FROM unnest(a.source_columns) AS c WHERE NOT skgen_catalog.equal_means_identical(a.tbl, c))
    LOOP
        RAISE WARNING USING
            MESSAGE = format('view %s can show a replaced or deleted row', old_view),
            DETAIL = 'That happens under a condition that tells equal values apart, such as two spellings of one citext.',
            HINT = 'Drop the view, and call skgen_create_current_view again.';
    END LOOP;
END
$$;
