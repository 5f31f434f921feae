-- The foreign key that parent-child affinity follows.

CREATE OR REPLACE FUNCTION skgen_catalog.foreign_key_to(tbl regclass, parent regclass)
RETURNS TABLE (referencing text, referenced text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[];
    foreign_key oid;
BEGIN
    -- Constraints on the same columns lead to the same row, so they count once.
    SELECT array_agg(conname ORDER BY conname), min(oid) INTO names, foreign_key
    FROM (SELECT DISTINCT ON (conkey, confkey) oid, conname
          FROM pg_constraint
          WHERE contype = 'f' AND conrelid = tbl AND confrelid = parent
          ORDER BY conkey, confkey, oid) AS c;

    IF names IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has no foreign key to table %s', tbl, parent),
            HINT = 'Add one, or use related_key and related_keyspace, which need none.';
    ELSIF cardinality(names) > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has more than one foreign key to table %s', tbl, parent),
            DETAIL = format('They are %s.', skgen_catalog.column_list(names)),
            HINT = 'Name the column to follow with related_key and related_keyspace.';
    END IF;

    RETURN QUERY
    SELECT c.attname::text, p.attname::text
    FROM pg_constraint AS f
    CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY AS k (in_child, in_parent, place)
    JOIN pg_attribute AS c ON c.attrelid = tbl AND c.attnum = k.in_child
    JOIN pg_attribute AS p ON p.attrelid = parent AND p.attnum = k.in_parent
    WHERE f.oid = foreign_key
    ORDER BY k.place;
END
$$;

COMMENT ON FUNCTION skgen_catalog.foreign_key_to(regclass, regclass) IS
'The column pairs of the one foreign key from a table to its parent.';
