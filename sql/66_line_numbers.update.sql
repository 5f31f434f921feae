-- 1.0.0 created a plain index where attaching now creates a unique one.  We only point
-- these out: building another would hold up the update and the table for as long as it
-- takes, and the application may shift its numbers in ways that a unique index refuses.
DO $$
DECLARE
    attached record;
BEGIN
    FOR attached IN
        SELECT a.tbl, c.relkind, numbered.columns
        FROM skgen_catalog.attachments() AS a
        JOIN pg_class AS c ON c.oid = a.tbl,
        LATERAL (SELECT a.source_columns || a.key_column) AS numbered (columns),
        LATERAL (SELECT array_agg(attnum) FROM pg_attribute
                 WHERE attrelid = a.tbl AND attname = ANY (numbered.columns)) AS places (numbers)
        WHERE a.strategy = 'line_numbers' AND c.relpersistence <> 't'
          AND NOT EXISTS (SELECT FROM pg_index
                          WHERE indrelid = a.tbl AND indisunique AND indisvalid AND indpred IS NULL
                            AND (indkey::smallint[])[:indnkeyatts - 1] <@ places.numbers)
          AND NOT EXISTS (SELECT FROM pg_partitioned_table
                          WHERE partrelid = a.tbl AND NOT partattrs::smallint[] <@ places.numbers)
    LOOP
        RAISE WARNING USING
            MESSAGE = format('table %s accepts a supplied line number that its parent already has', attached.tbl),
            HINT = format('Run CREATE UNIQUE INDEX%s ON %s (%s), and drop the plain index on those columns.',
                          CASE attached.relkind WHEN 'r' THEN ' CONCURRENTLY' END, attached.tbl,
                          skgen_catalog.column_list(attached.columns));
    END LOOP;
END
$$;
