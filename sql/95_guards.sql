-- Event triggers for the declarations, and for the names of our functions.

CREATE FUNCTION skgen_catalog.follow_command(relation oid, command pg_ddl_command) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_follow_command';
COMMENT ON FUNCTION skgen_catalog.follow_command IS
    'takes in a command on a declaration, or says that it is not one that a declaration allows';

CREATE FUNCTION skgen_catalog.follow_grant(command pg_ddl_command) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_follow_grant';
COMMENT ON FUNCTION skgen_catalog.follow_grant IS 'passes changed grants of declarations on to subscribers';

-- A closer match than ours, such as skgen_next(text, integer), would run as whoever calls.
-- So would the constraints of a domain, since skgen_create('k') is first tried as a cast.
CREATE FUNCTION skgen_catalog.is_overload(catalog regclass, object oid) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (
        SELECT FROM (
            SELECT proname, pronamespace, proowner FROM pg_proc WHERE (tableoid, oid) = ($1::oid, $2)
            UNION ALL
            SELECT typname, typnamespace, typowner FROM pg_type
            WHERE tableoid = $1::oid AND typtype <> 'c'
              AND oid IN ($2, (SELECT rngmultitypid FROM pg_range WHERE rngtypid = $2))
        ) AS theirs (name, schema, owner)
        JOIN pg_roles AS owner ON owner.oid = theirs.owner
        JOIN pg_proc AS ours ON (ours.proname, ours.pronamespace) = (theirs.name, theirs.schema)
        JOIN pg_depend AS member ON (member.classid, member.objid) = (ours.tableoid, ours.oid)
        JOIN pg_extension AS skgen ON (member.refclassid, member.refobjid) = (skgen.tableoid, skgen.oid)
        WHERE theirs.owner <> ours.proowner AND NOT owner.rolsuper
          AND skgen.extname = 'skgen' AND member.deptype = 'e')
$$;
COMMENT ON FUNCTION skgen_catalog.is_overload IS
    'does an ordinary role own this function or type, which has the name and schema of a function of ours?';

-- Anyone may create in the schema, so that any owner can restore a dump.
CREATE FUNCTION skgen_catalog.guard_ddl() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ddl record;
    relation oid;
BEGIN
    FOR ddl IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP
        relation := CASE WHEN ddl.classid = 'pg_class'::regclass THEN ddl.objid END;
        IF ddl.object_type = 'trigger' THEN
            relation := (SELECT tgrelid FROM pg_trigger WHERE oid = ddl.objid);
        END IF;

        IF ddl.command_tag IN ('GRANT', 'REVOKE') THEN
            PERFORM skgen_catalog.follow_grant(ddl.command);
        ELSIF ddl.schema_name = 'skgen_keyspace' OR relation IS NOT NULL AND EXISTS (
            SELECT FROM pg_foreign_table JOIN pg_foreign_server AS server ON server.oid = ftserver
            WHERE ftrelid = relation AND srvname = 'skgen')
            OR ddl.object_type = 'user mapping' AND EXISTS (
            SELECT FROM pg_user_mappings WHERE umid = ddl.objid AND srvname = 'skgen')
        THEN
            IF skgen_catalog.follow_command(relation, ddl.command) IS NOT TRUE THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = format('cannot run %s on %s', ddl.command_tag, ddl.object_identity),
                    DETAIL = 'Schema skgen_keyspace and server skgen are for declarations of keyspaces alone. '
                             'Only their owners, grants and comments can be changed.',
                    HINT = 'Use skgen_create() and skgen_alter().';
            END IF;
        ELSIF ddl.classid IN ('pg_proc'::regclass, 'pg_type'::regclass)
            AND skgen_catalog.is_overload(ddl.classid::regclass, ddl.objid)
        THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('permission denied to overload a function of skgen with %s', ddl.object_identity),
                DETAIL = 'It could run in place of skgen''s, with the rights of whoever calls.',
                HINT = 'Choose another name or schema.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.guard_ddl IS
    'follows DDL on declarations, and keeps other objects out of their schema and away from our names';

CREATE FUNCTION skgen_catalog.follow_drops() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_follow_drops';
COMMENT ON FUNCTION skgen_catalog.follow_drops IS 'drops keyspaces with their declarations, unless they are in use';

CREATE FUNCTION skgen_catalog.follow_extension() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_follow_extension';
COMMENT ON FUNCTION skgen_catalog.follow_extension IS
    'lets the keyspaces go when the extension is dropped, or is restored over them';

CREATE EVENT TRIGGER skgen_declarations_ddl ON ddl_command_end EXECUTE FUNCTION skgen_catalog.guard_ddl();
CREATE EVENT TRIGGER skgen_declarations_drop ON sql_drop EXECUTE FUNCTION skgen_catalog.follow_drops();
CREATE EVENT TRIGGER skgen_declarations_extension ON ddl_command_start
    WHEN TAG IN ('CREATE EXTENSION', 'DROP EXTENSION', 'DROP OWNED')
    EXECUTE FUNCTION skgen_catalog.follow_extension();
ALTER EVENT TRIGGER skgen_declarations_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER skgen_declarations_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER skgen_declarations_extension ENABLE ALWAYS;

DO $$
DECLARE
    overload text;
BEGIN
    FOR overload IN
        SELECT pg_describe_object(catalog, object, 0)
        FROM (SELECT tableoid, oid FROM pg_proc WHERE proname ^@ 'skgen_'
              UNION ALL
              SELECT tableoid, oid FROM pg_type WHERE typname ^@ 'skgen_') AS named (catalog, object)
        WHERE skgen_catalog.is_overload(catalog::regclass, object)
    LOOP
        RAISE WARNING USING
            MESSAGE = format('%s overloads a function of skgen', overload),
            DETAIL = 'It can run in place of skgen''s, with the rights of whoever calls.',
            HINT = 'Drop it or rename it.';
    END LOOP;
END
$$;

