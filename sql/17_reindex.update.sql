-- 1.0.0 kept frozen rows among the offsets.  A crash could leave one out of the
-- index, and REINDEX CONCURRENTLY could fail and leave an invalid index behind.
DO $$
DECLARE
    invalid regclass;
BEGIN
    FOR invalid IN
        SELECT indexrelid FROM pg_index
        WHERE indrelid = 'skgen_catalog.offsets'::regclass AND NOT indisvalid
    LOOP
        EXECUTE format('DROP INDEX %s', invalid);
    END LOOP;
END
$$;
REINDEX TABLE skgen_catalog.offsets;

