-- What keeps a keyspace from being dropped.

CREATE OR REPLACE FUNCTION skgen_catalog.users_of(keyspace text) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT pg_describe_object(call.classid, call.objid, 0)
    FROM pg_extension AS skgen
    JOIN pg_depend AS member
        ON (member.refclassid, member.refobjid) = (skgen.tableoid, skgen.oid)
    JOIN pg_proc AS f ON (member.classid, member.objid) = (f.tableoid, f.oid)
    JOIN pg_depend AS call ON (call.refclassid, call.refobjid) = (f.tableoid, f.oid)
    LEFT JOIN pg_attrdef AS d ON (call.classid, call.objid) = (d.tableoid, d.oid)
    LEFT JOIN pg_type AS t ON (call.classid, call.objid) = (t.tableoid, t.oid)
    WHERE skgen.extname = 'skgen' AND member.deptype = 'e' AND f.proargnames[1] = 'keyspace'
      AND skgen_catalog.names_keyspace(coalesce(d.adbin, t.typdefaultbin), f.oid, $1)
    UNION ALL
    SELECT format('attachment of column %I of table %s', a.key_column, a.tbl)
    FROM skgen_catalog.attachments() AS a
    WHERE $1 IN (a.keyspace, a.related_keyspace)
$$;
COMMENT ON FUNCTION skgen_catalog.users_of IS 'describes each object that uses a keyspace';
