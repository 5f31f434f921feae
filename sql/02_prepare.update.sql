-- Before the update changes anything: see that it can finish, and take its locks.

-- A connection keeps the library that it first loaded, and 1.0.0's lacks this symbol.
DO $$
BEGIN
    CREATE FUNCTION skgen_catalog.in_new_library() RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_column_number';
    DROP FUNCTION skgen_catalog.in_new_library();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'cannot update extension "skgen" on a connection that has loaded its old library',
        HINT = 'Run the update on a new connection. If skgen is in "shared_preload_libraries", restart the server first.';
END
$$;

-- skgen_alter gains an argument, and so must be dropped.  We cannot make its dependents
-- anew: parsing a user's definition can run that user's code, and we are a superuser.
DO $$
DECLARE
    dependents text := (
        SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, 0), ', ')
        FROM pg_proc AS f JOIN pg_depend AS d ON (d.refclassid, d.refobjid) = (f.tableoid, f.oid)
        WHERE f.proname = 'skgen_alter' AND f.probin = 'MODULE_PATHNAME' AND d.deptype = 'n');
BEGIN
    IF dependents IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = 'cannot update extension "skgen" because other objects depend on skgen_alter',
            DETAIL = format('The update replaces that function, which is called by %s.', dependents),
            HINT = 'Drop them, update, and create them again as they were.';
    END IF;
END
$$;

-- The script ends by resetting all privileges on our objects.  Some may have been meant.
DO $$
DECLARE
    changed text := (
        SELECT string_agg(DISTINCT o.name, ', ')
        FROM (SELECT tableoid, oid, proname, proacl FROM pg_proc
              UNION ALL SELECT tableoid, oid, relname, relacl FROM pg_class
              UNION ALL SELECT tableoid, oid, nspname, nspacl FROM pg_namespace
             ) AS o (classid, objid, name, acl)
        JOIN pg_depend AS member USING (classid, objid)
        JOIN pg_extension AS e ON (e.tableoid, e.oid) = (member.refclassid, member.refobjid)
        LEFT JOIN pg_init_privs AS i ON (i.classoid, i.objoid, i.objsubid) = (o.classid, o.objid, 0)
        WHERE e.extname = 'skgen' AND member.deptype = 'e' AND o.acl IS DISTINCT FROM i.initprivs);
BEGIN
    IF changed IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = 'resetting the privileges on objects of extension "skgen"',
            DETAIL = format('They had been changed on %s.', changed),
            HINT = 'Grant again what you meant to, such as SELECT on the catalog to a role that makes backups.';
    END IF;
END
$$;

-- The lock on the catalog waits for every transaction that has drawn, so that all their
-- keys are in stored offsets when the new library first loads a counter.
DO $$
DECLARE
    relations oid[] := ARRAY(
        SELECT c.oid
        FROM pg_class AS c JOIN (
            SELECT t.tgrelid, 1 FROM pg_trigger AS t
            WHERE t.tgfoid IN ('skgen_catalog.fill_key'::regproc,
                               'skgen_catalog.fill_line_number'::regproc)
            UNION
            SELECT d.objid, 2 FROM pg_depend AS d JOIN pg_extension AS e ON e.oid = d.refobjid
            WHERE (d.classid, d.refclassid) = ('pg_class'::regclass, 'pg_extension'::regclass)
              AND d.deptype = 'e' AND e.extname = 'skgen'
        ) AS used (oid, turn) USING (oid)
        WHERE c.relkind IN ('r', 'p', 'v') AND NOT pg_is_other_temp_schema(c.relnamespace)
        -- The order in which an insert, or a query on a view, takes them.
        ORDER BY turn, c.relispartition, c.relkind DESC, c.oid);
    prepared text;
BEGIN
    -- The application would queue behind us for as long as it stayed prepared.
    SELECT min(x.gid) INTO prepared
    FROM pg_prepared_xacts AS x
    JOIN pg_locks AS own ON own.transactionid = x.transaction AND own.pid IS NULL
    JOIN pg_locks AS held USING (virtualtransaction)
    WHERE x.database = current_database() AND held.relation = ANY (relations);
    IF prepared IS NOT NULL THEN
        RAISE object_in_use USING
            MESSAGE = 'cannot update extension "skgen" while a prepared transaction is using it',
            DETAIL = format('Transaction %L has drawn keys or used an attached table.', prepared),
            HINT = 'End it with COMMIT PREPARED or ROLLBACK PREPARED, then update again.';
    END IF;

    -- No order suits every application.  Nothing is lost by letting go and asking again.
    LOOP
        BEGIN
            EXECUTE 'LOCK ' || (SELECT string_agg('ONLY ' || r::regclass, ', ')
                                FROM unnest(relations) AS r);
            EXIT;
        EXCEPTION WHEN deadlock_detected THEN
        END;
    END LOOP;
END
$$;

