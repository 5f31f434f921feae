-- Citus.  These functions name its tables, so they are in PL/pgSQL, which looks
-- a name up only when it gets there.

CREATE TABLE skgen_catalog.citus_worker (group_id integer PRIMARY KEY) USING heap;
COMMENT ON TABLE skgen_catalog.citus_worker IS
    'the group in which this database last was a Citus worker, if ever';

CREATE FUNCTION skgen_catalog.on_citus_worker() RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'skgen_on_citus_worker';
COMMENT ON FUNCTION skgen_catalog.on_citus_worker() IS 'is this database a Citus worker?';

CREATE FUNCTION skgen_catalog.prepare_citus_for_ddl() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_prepare_citus_for_ddl';
COMMENT ON FUNCTION skgen_catalog.prepare_citus_for_ddl() IS
    'keeps this transaction able to send keyspaces to Citus workers';

CREATE FUNCTION skgen_catalog.stays_on_coordinator(keyspace text, has_copies boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A Citus local table has neither a distribution method nor a colocation group,
    -- but workers can insert into it.  A keyspace without a column could go anywhere.
    RETURN (SELECT every(t.logicalrelid IS NULL OR t.partmethod = 'n' AND t.colocationid = 0 AND NOT has_copies)
            FROM skgen_catalog.columns_with_keys(keyspace) AS c
            LEFT JOIN pg_dist_partition AS t ON t.logicalrelid = c.tbl) IS TRUE;
END
$$;
COMMENT ON FUNCTION skgen_catalog.stays_on_coordinator(text, boolean) IS
    'are a keyspace''s keys known to be drawn and stored by the Citus coordinator alone?';

CREATE FUNCTION skgen_catalog.citus_table_beyond(tbl regclass) RETURNS regclass
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Citus hides shards from queries on pg_class.
    names text[] := parse_ident(tbl::text);
    name text := names[cardinality(names)];
BEGIN
    -- A shard is named after its id.  The one shard of a Citus local table is whole.
    RETURN (SELECT t.logicalrelid FROM pg_dist_partition AS t WHERE t.logicalrelid = tbl
            UNION ALL
            SELECT t.logicalrelid
            FROM pg_dist_shard AS s JOIN pg_dist_partition AS t USING (logicalrelid)
            WHERE s.shardid = substring(name FROM '_([0-9]{1,18})$')::bigint
              AND (t.partmethod <> 'n' OR t.colocationid <> 0)
              AND name = ANY (parse_ident(shard_name(t.logicalrelid, s.shardid))));
END
$$;
COMMENT ON FUNCTION skgen_catalog.citus_table_beyond(regclass) IS
    'the Citus table of which a relation holds only some rows, or none; else NULL';

CREATE FUNCTION skgen_catalog.is_citus_table(tbl regclass) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_is_citus_table';
COMMENT ON FUNCTION skgen_catalog.is_citus_table(regclass) IS 'does Citus keep a table''s rows in shards?';

CREATE FUNCTION skgen_catalog.require_attachable(tbl regclass) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_require_attachable';
COMMENT ON FUNCTION skgen_catalog.require_attachable(regclass) IS 'refuses a Citus table';

CREATE FUNCTION skgen_catalog.citus_runs_queries(tbl regclass) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    none bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s WHERE false', tbl) INTO none;
    RETURN none IS NOT NULL;
END
$$;
COMMENT ON FUNCTION skgen_catalog.citus_runs_queries(regclass) IS
    'false during an ALTER TABLE, when Citus skips queries on its tables';

CREATE FUNCTION skgen_catalog.has_replicated_rows(tbl regclass) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    has_rows boolean := false;
BEGIN
    IF EXISTS (SELECT FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
               WHERE logicalrelid = tbl GROUP BY shardid HAVING count(*) > 1) THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %s)', tbl) INTO has_rows;
    END IF;
    RETURN has_rows;
END
$$;
COMMENT ON FUNCTION skgen_catalog.has_replicated_rows(regclass) IS 'has a Citus table rows, each on several nodes?';

CREATE FUNCTION skgen_catalog.last_value_on_workers(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_node') IS NULL THEN
        RETURN NULL;
    END IF;

    -- Where a sequence is too narrow to be shared out, Citus sets the workers' to its end.
    RETURN (SELECT max(nullif(answer, '')::bigint)
            FROM pg_sequence AS s, skgen_catalog.ask_workers(format(
                'SELECT pg_catalog.pg_sequence_last_value(pg_catalog.to_regclass(%L))', sequence)) AS answer
            WHERE s.seqrelid = sequence AND s.seqtypid = 'bigint'::regtype
              AND EXISTS (SELECT FROM skgen_catalog.columns_on(sequence) WHERE skgen_catalog.is_citus_table(tbl)));
END
$$;
COMMENT ON FUNCTION skgen_catalog.last_value_on_workers(regclass) IS
    'the highest value that the copies of a sequence on Citus workers have given, or NULL';

CREATE FUNCTION @extschema@.skgen_distribute(keyspace text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_distribute(text) IS
'Lets every Citus node draw from an open keyspace, each from the partition of its own group.';

-- Carriers, which src/citus/carrier.c explains.  EXECUTE on one stands for the
-- right to draw.  C calls these functions as a superuser; they lend no right.

CREATE SCHEMA skgen_citus;
COMMENT ON SCHEMA skgen_citus IS 'the functions that carry keyspaces to Citus workers';

CREATE FUNCTION skgen_catalog.citus_trigger() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_citus_trigger';
COMMENT ON FUNCTION skgen_catalog.citus_trigger() IS 'makes keyspaces of carriers on a Citus worker, and checks new columns';

CREATE EVENT TRIGGER skgen_citus ON ddl_command_end
    WHEN TAG IN ('CREATE FUNCTION', 'ALTER FUNCTION', 'GRANT', 'REVOKE', 'CREATE EXTENSION', 'ALTER TABLE')
    EXECUTE FUNCTION skgen_catalog.citus_trigger();
ALTER EVENT TRIGGER skgen_citus ENABLE ALWAYS;

CREATE FUNCTION skgen_catalog.copy_rights(keyspace text, carrier_name text, to_carrier boolean,
                                          is_new boolean)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    carrier regprocedure := format('skgen_citus.%I()', carrier_name);
    declaration regclass := format('skgen_keyspace.%I', keyspace);
    target text := CASE WHEN to_carrier THEN 'FUNCTION ' || carrier ELSE 'TABLE ' || declaration END;
    privilege text := CASE WHEN to_carrier THEN 'EXECUTE' ELSE 'INSERT' END;
    command text;
BEGIN
    -- A new function has grants by default.  Citus sends the real ones afterwards.
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON FUNCTION %s FROM %s', carrier,
                               coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_proc AS f, aclexplode(coalesce(f.proacl, acldefault('f', f.proowner))) AS a
        WHERE f.oid = carrier AND a.grantee <> f.proowner AND (is_new OR f.proacl IS NULL)
    LOOP
        EXECUTE command;
    END LOOP;

    SELECT format('ALTER %s OWNER TO %s', target,
                  CASE WHEN to_carrier THEN d.relowner ELSE f.proowner END::regrole)
    INTO command
    FROM pg_proc AS f, pg_class AS d
    WHERE f.oid = carrier AND d.oid = declaration AND f.proowner <> d.relowner;
    IF FOUND THEN
        EXECUTE command;
    END IF;

    FOR command IN
        SELECT format(CASE WHEN bool_or(on_carrier) = to_carrier THEN 'REVOKE %s ON %s FROM %s CASCADE'
                           ELSE 'GRANT %s ON %s TO %s' END,
                      privilege, target, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT a.grantee, true FROM pg_proc AS f, aclexplode(f.proacl) AS a
              WHERE f.oid = carrier AND a.grantee <> f.proowner
              UNION
              SELECT a.grantee, false FROM pg_class AS d, aclexplode(d.relacl) AS a
              WHERE d.oid = declaration AND a.grantee <> d.relowner AND a.privilege_type = 'INSERT')
            AS held (grantee, on_carrier)
        GROUP BY grantee HAVING count(*) = 1
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.copy_rights(text, text, boolean, boolean) IS
    'gives a carrier its keyspace''s owner and grants, or the other way round';

CREATE FUNCTION skgen_catalog.drop_carrier(carrier_name text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DROP FUNCTION skgen_citus.%I()', carrier_name);
END
$$;
COMMENT ON FUNCTION skgen_catalog.drop_carrier(text) IS 'drops a keyspace''s carrier';

CREATE FUNCTION skgen_catalog.write_carrier(carrier_name text, description text) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    carrier text := format('skgen_citus.%I()', carrier_name);
    body text;
BEGIN
    SELECT f.prosrc INTO body
    FROM pg_proc AS f JOIN pg_dist_object AS o ON (o.classid, o.objid) = (f.tableoid, f.oid)
    WHERE f.oid = to_regprocedure(carrier);

    IF body IS DISTINCT FROM description THEN
        EXECUTE format('CREATE OR REPLACE FUNCTION %s RETURNS void LANGUAGE sql AS %L',
                       carrier, description);
    END IF;
    RETURN body IS NULL OR body LIKE E'%\n-- dropped';
END
$$;
COMMENT ON FUNCTION skgen_catalog.write_carrier(text, text) IS
    'sends the description of a keyspace to the Citus workers; true if they had no copy';

CREATE FUNCTION skgen_catalog.remember_worker() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO skgen_catalog.citus_worker SELECT groupid FROM pg_dist_local_group
    WHERE groupid <> 0 ON CONFLICT DO NOTHING;
END
$$;
COMMENT ON FUNCTION skgen_catalog.remember_worker() IS 'fills skgen_catalog.citus_worker';

-- Positions, which src/citus/positions.c explains.

CREATE FUNCTION skgen_catalog.pass_key(keyspace text, key bigint, margin bigint) RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_pass_key';
COMMENT ON FUNCTION skgen_catalog.pass_key(text, bigint, bigint) IS
    'moves this Citus node''s partition past a key that another node has met';

CREATE FUNCTION skgen_catalog.tell_node(partition bigint, or_coordinator boolean, keyspace text,
                                        key bigint, margin bigint, is_stored boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reply record;
BEGIN
    -- Citus would not see a deadlock that passes through this connection.
    SELECT r.* INTO reply
    FROM (SELECT nodename, nodeport FROM pg_dist_node
          WHERE noderole = 'primary' AND isactive AND (hasmetadata OR groupid = 0)
            AND (groupid = partition OR groupid = 0 AND or_coordinator)
          ORDER BY groupid DESC LIMIT 1) AS n,
         master_run_on_worker(ARRAY[nodename], ARRAY[nodeport], ARRAY[format(
             'SELECT skgen_catalog.pass_key(%L, %L, %L)'
             ' FROM pg_catalog.set_config(''lock_timeout'', ''5s'', true)',
             keyspace, key, margin)], false) AS r;

    IF reply.success OR is_stored AND NOT FOUND THEN
        RETURN reply.result;
    ELSIF is_stored THEN
        RAISE WARNING USING ERRCODE = 'connection_failure',
            MESSAGE = format('could not report key %s of keyspace "%s" to node %s:%s',
                             key, keyspace, reply.node_name, reply.node_port),
            DETAIL = reply.result,
            HINT = 'If it was supplied, call skgen_sync() on the coordinator once that node answers.';
    ELSIF FOUND THEN
        RAISE connection_failure USING
            MESSAGE = format('could not move partition %s of keyspace "%s" on node %s:%s',
                             partition, keyspace, reply.node_name, reply.node_port),
            DETAIL = reply.result, HINT = 'Try again once that node answers.';
    ELSIF or_coordinator THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot move partition %s of keyspace "%s" from this node',
                             partition, keyspace),
            HINT = 'Connect to the coordinator and run it again.';
    ELSE
        RETURN NULL;
    END IF;
    RETURN '';
END
$$;
COMMENT ON FUNCTION skgen_catalog.tell_node(bigint, boolean, text, bigint, bigint, boolean) IS
    'calls pass_key on the Citus node of a partition; NULL if it has none';

CREATE FUNCTION skgen_catalog.ask_workers(query text) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reply record;
BEGIN
    FOR reply IN
        SELECT r.* FROM pg_dist_node,
             master_run_on_worker(ARRAY[nodename], ARRAY[nodeport], ARRAY[query], false) AS r
        WHERE noderole = 'primary' AND isactive AND groupid <> 0
    LOOP
        IF NOT reply.success THEN
            RAISE connection_failure USING
                MESSAGE = format('could not read the keyspaces of node %s:%s',
                                 reply.node_name, reply.node_port),
                DETAIL = reply.result, HINT = 'Try again once that node answers.';
        END IF;
        RETURN NEXT reply.result;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.ask_workers(text) IS 'each Citus worker''s answer to a query';

-- Nodes run these on one another as a superuser, under any search_path.

CREATE FUNCTION skgen_catalog.drawn_here(keyspace text) RETURNS boolean
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM skgen_catalog.keyspaces AS k WHERE k.keyspace = $1 AND run_id IN (
        SELECT run_id FROM skgen_catalog.offsets WHERE drawn
        UNION ALL
        SELECT run_id FROM skgen_catalog.reservations))
$$;
COMMENT ON FUNCTION skgen_catalog.drawn_here(text) IS 'has this Citus node drawn from a keyspace?';

CREATE FUNCTION skgen_catalog.positions_here(only_keyspace text) RETURNS jsonb
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(p), '[]') FROM skgen_catalog.progress AS p
            WHERE used > 0 AND (only_keyspace IS NULL OR keyspace = only_keyspace));
END
$$;
COMMENT ON FUNCTION skgen_catalog.positions_here(text) IS
    'how far this Citus node knows partitions to be, in one keyspace or (NULL) in all';

CREATE FUNCTION skgen_catalog.drawn_on_workers(keyspace text) RETURNS boolean
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 't' IN (SELECT skgen_catalog.ask_workers(format('SELECT skgen_catalog.drawn_here(%L)', keyspace)))
$$;
COMMENT ON FUNCTION skgen_catalog.drawn_on_workers(text) IS 'has a Citus worker drawn from a keyspace?';

CREATE FUNCTION skgen_catalog.worker_positions(only_keyspace text) RETURNS jsonb
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(p), '[]')
    FROM skgen_catalog.ask_workers(format('SELECT skgen_catalog.positions_here(%L)', only_keyspace)) AS answer,
         jsonb_array_elements(answer::jsonb) AS p
$$;
COMMENT ON FUNCTION skgen_catalog.worker_positions(text) IS 'positions_here of all Citus workers';

CREATE FUNCTION skgen_catalog.gather_positions(keyspace text) RETURNS bigint
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT count(skgen_catalog.pass_key($1, first_key + (used - 1), 0::bigint))
    FROM jsonb_to_recordset(skgen_catalog.worker_positions($1)) AS p (first_key bigint, used bigint)
$$;
COMMENT ON FUNCTION skgen_catalog.gather_positions(text) IS
    'moves a keyspace''s partitions here to where the Citus workers have them';

CREATE FUNCTION skgen_catalog.highest_group() RETURNS integer
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOCK pg_dist_node IN ROW SHARE MODE;
    RETURN greatest(pg_sequence_last_value('pg_dist_groupid_seq'),
                    (SELECT max(groupid) FROM pg_dist_node), 0);
END
$$;
COMMENT ON FUNCTION skgen_catalog.highest_group() IS 'the highest group that a Citus node has had';

CREATE FUNCTION skgen_catalog.fills_citus_table(keyspace text) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM skgen_catalog.columns_with_keys($1) WHERE skgen_catalog.is_citus_table(tbl))
$$;
COMMENT ON FUNCTION skgen_catalog.fills_citus_table(text) IS 'is one of a keyspace''s columns in a Citus table?';

-- A dump of the coordinator must say how far the workers have got, since the
-- nodes of the next cluster will have the same groups.

CREATE FUNCTION skgen_catalog.departed_groups() RETURNS integer[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT generate_series(1, skgen_catalog.highest_group())
                 EXCEPT SELECT groupid FROM pg_dist_node WHERE noderole = 'primary' AND isactive);
END
$$;
COMMENT ON FUNCTION skgen_catalog.departed_groups() IS 'the Citus groups that have had a node, and have none to ask';

CREATE FUNCTION skgen_catalog.departed_positions(departed integer[])
    RETURNS TABLE (keyspace text, partition bigint, used bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    c record;
BEGIN
    FOR c IN
        SELECT k.keyspace, k.starting_value + 1 AS first_key, k.partition_size, u.tbl, u.key_column
        FROM skgen_catalog.list_keyspaces() AS k,
             skgen_catalog.key_columns(NULL::regclass, k.keyspace) AS u JOIN pg_class AS t ON t.oid = u.tbl
        WHERE k.distributed AND departed <> '{}' AND u.owner_may_draw
          AND has_table_privilege(t.oid, 'SELECT') AND has_schema_privilege(t.relnamespace, 'USAGE')
          AND t.relkind IN ('r', 'p') AND NOT t.relispartition AND t.relpersistence <> 't'
          AND skgen_catalog.key_ceiling((skgen_catalog.column_named(u.tbl, u.key_column)).atttypid) IS NOT NULL
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT %1$L::text, n / %2$s, max(n) %% %2$s + 1
             FROM (SELECT %4$I::bigint - %3$L::bigint FROM %5$s
                   WHERE %4$I BETWEEN %3$L::bigint AND 9223372036854775807) AS keys (n)
             WHERE n / %2$s = ANY (%6$L::bigint[]) GROUP BY 2',
            c.keyspace, c.partition_size, c.first_key, c.key_column, c.tbl, departed);
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.departed_positions(integer[]) IS
    'how far the stored keys show Citus workers to have got that are no longer there';

CREATE FUNCTION skgen_catalog.offsets_for_dump(of_workers jsonb, departed integer[]) RETURNS jsonb
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(o), '[]')
    FROM (SELECT k.run_id, p.partition, max(p.used) AS used, 0 AS id, true AS drawn
          FROM (SELECT * FROM jsonb_to_recordset(of_workers) AS w (keyspace text, partition bigint, used bigint)
                UNION ALL
                SELECT keyspace, partition, used FROM skgen_catalog.departed_positions(departed)) AS p
          JOIN skgen_catalog.list_keyspaces() AS k USING (keyspace)
          WHERE k.distributed OR k.kind = 'adopted'
          GROUP BY k.run_id, p.partition) AS o
$$;
COMMENT ON FUNCTION skgen_catalog.offsets_for_dump(jsonb, integer[]) IS 'the result of worker_offsets';

CREATE FUNCTION skgen_catalog.worker_offsets() RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_worker_offsets';
COMMENT ON FUNCTION skgen_catalog.worker_offsets() IS 'the offsets of all Citus workers, as JSON';

SELECT pg_extension_config_dump('skgen_catalog.offsets', concat_ws(' ',
    nullif(extcondition[array_position(extconfig, 'skgen_catalog.offsets'::regclass::oid)], ''),
    'UNION ALL SELECT * FROM pg_catalog.json_populate_recordset(NULL::skgen_catalog.offsets,',
    'skgen_catalog.worker_offsets()::pg_catalog.json)'))
FROM pg_extension WHERE extname = 'skgen';
