-- Who may use our objects.  This comes last, and overrides whatever ALTER DEFAULT
-- PRIVILEGES did to them, now or under an earlier release.

-- Reading and adding rows is enough to dump and restore the catalog.  pg_dump leaves
-- out the grants that pg_init_privs lists, which a restore could not repeat.
CREATE FUNCTION skgen_catalog.let_extension_owner_dump() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner regrole := (SELECT extowner FROM pg_extension WHERE extname = 'skgen');
BEGIN
    IF NOT has_table_privilege(owner, 'skgen_catalog.keyspaces', 'SELECT') THEN
        EXECUTE (SELECT format('GRANT SELECT, INSERT ON %s TO %s', string_agg(t::regclass::text, ', '), owner)
                 FROM pg_extension, unnest(extconfig) AS t WHERE extname = 'skgen');
        EXECUTE format('GRANT CREATE ON SCHEMA skgen_citus TO %s', owner);
    END IF;

    UPDATE pg_init_privs
    SET initprivs = ARRAY(
        SELECT item FROM unnest(acl) AS item
        WHERE item = ANY (initprivs) OR owner IN (SELECT grantee FROM aclexplode(ARRAY[item])))
    FROM (SELECT tableoid, oid, relacl FROM pg_class WHERE relnamespace = 'skgen_catalog'::regnamespace
          UNION ALL
          SELECT tableoid, oid, nspacl FROM pg_namespace WHERE nspname = 'skgen_citus') AS o (class, id, acl)
    WHERE (classoid, objoid, objsubid) = (class, id, 0) AND acl <> initprivs;
END
$$;
COMMENT ON FUNCTION skgen_catalog.let_extension_owner_dump IS
    'passes the right to dump and restore on, once the extension''s owner has been replaced';

CREATE EVENT TRIGGER skgen_extension_owner ON ddl_command_end
    WHEN TAG IN ('DROP OWNED') EXECUTE FUNCTION skgen_catalog.let_extension_owner_dump();

DO $$
DECLARE
    skgen pg_extension := (SELECT e FROM pg_extension AS e WHERE extname = 'skgen');
    object record;
    grantee text;
BEGIN
    FOR object IN
        SELECT o.kind, o.owner, o.acl, o.for_all, o.oid = ANY (skgen.extconfig) AS is_dumped,
               (pg_identify_object(o.classid, o.oid, 0)).identity
        FROM (
            SELECT tableoid, oid, 'ROUTINE', proowner, proacl, 'EXECUTE' FROM pg_proc
            UNION ALL
            SELECT tableoid, oid, 'TABLE', relowner,
                   relacl || ARRAY(SELECT unnest(attacl) FROM pg_attribute WHERE attrelid = oid),
                   CASE WHEN relnamespace = skgen.extnamespace AND relkind = 'v' OR relname = 'last_key' THEN 'SELECT' END
            FROM pg_class
            UNION ALL
            SELECT tableoid, oid, 'SCHEMA', nspowner, nspacl,
                   CASE nspname WHEN 'skgen_keyspace' THEN 'USAGE, CREATE' ELSE 'USAGE' END
            FROM pg_namespace
            UNION ALL
            SELECT tableoid, oid, 'TYPE', typowner, typacl, 'USAGE' FROM pg_type
            WHERE typrelid = 0 AND typcategory <> 'A'
            UNION ALL
            SELECT tableoid, oid, 'FOREIGN SERVER', srvowner, srvacl, 'USAGE' FROM pg_foreign_server
            WHERE srvname = 'skgen'
        ) AS o (classid, oid, kind, owner, acl, for_all)
        JOIN pg_depend AS member ON (member.classid, member.objid) = (o.classid, o.oid)
        WHERE (member.refclassid, member.refobjid, member.deptype) = ('pg_extension'::regclass, skgen.oid, 'e')
    LOOP
        FOR grantee IN
            SELECT DISTINCT CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END
            FROM aclexplode(nullif(object.acl, '{}')) AS item WHERE item.grantee <> object.owner
        LOOP
            EXECUTE format('REVOKE ALL ON %s %s FROM %s CASCADE', object.kind, object.identity, grantee);
        END LOOP;

        EXECUTE format('GRANT ALL ON %s %s TO %s', object.kind, object.identity, object.owner::regrole);
        IF object.for_all IS NOT NULL THEN
            EXECUTE format('GRANT %s ON %s %s TO PUBLIC', object.for_all, object.kind, object.identity);
        END IF;
        IF (object.kind, object.identity) = ('SCHEMA', 'skgen_citus') THEN
            EXECUTE format('GRANT CREATE ON SCHEMA skgen_citus TO pg_database_owner, %s', skgen.extowner::regrole);
        END IF;
        IF object.is_dumped THEN
            EXECUTE format('GRANT SELECT, INSERT ON %s TO pg_database_owner, %s', object.identity,
                           skgen.extowner::regrole);
        END IF;
    END LOOP;
END
$$;
