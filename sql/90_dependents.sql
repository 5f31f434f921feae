-- What keeps a keyspace from being dropped.

CREATE OR REPLACE FUNCTION skgen_catalog.users_of(keyspace text) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_describe_object(used.catalog, used.object, 0)
    FROM skgen_catalog.key_columns(NULL::regclass, $1) AS c,
    LATERAL (VALUES ('pg_attrdef'::regclass, c.default_id),
                    ('pg_constraint', CASE c.key_check WHEN 'adopted' THEN c.constraint_id END))
        AS used (catalog, object)
    WHERE used.object IS NOT NULL
    UNION ALL
    SELECT pg_describe_object(t.tableoid, t.oid, 0)
    FROM pg_type AS t
    WHERE t.typdefaultbin IS NOT NULL AND skgen_catalog.names_keyspace(t.typdefaultbin, $1)
    UNION ALL
    SELECT format('attachment of column %I of table %s', a.key_column, a.tbl)
    FROM skgen_catalog.attachments() AS a
    WHERE $1 IN (a.keyspace, a.related_keyspace)
$$;
COMMENT ON FUNCTION skgen_catalog.users_of IS 'describes each object that uses a keyspace';
