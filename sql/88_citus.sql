-- Citus.  These functions name its tables, so they are in PL/pgSQL, which looks
-- a name up only when it gets there.

CREATE TABLE skgen_catalog.citus_worker (group_id integer PRIMARY KEY) USING heap;
COMMENT ON TABLE skgen_catalog.citus_worker IS
    'the group in which this database last was a Citus worker, if ever';

CREATE FUNCTION skgen_catalog.on_citus_worker() RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'skgen_on_citus_worker';
COMMENT ON FUNCTION skgen_catalog.on_citus_worker IS 'is this database a Citus worker?';

CREATE FUNCTION skgen_catalog.prepare_citus_for_ddl() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_prepare_citus_for_ddl';
COMMENT ON FUNCTION skgen_catalog.prepare_citus_for_ddl IS
    'keeps this transaction able to send keyspaces to Citus workers';

CREATE FUNCTION skgen_catalog.citus_table_using(keyspace text) RETURNS regclass
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A Citus local table has neither a distribution method nor a colocation group.
    RETURN (SELECT min(t.logicalrelid::oid)
            FROM pg_dist_partition AS t JOIN pg_attrdef AS d ON d.adrelid = t.logicalrelid
            WHERE (t.partmethod <> 'n' OR t.colocationid <> 0)
              AND skgen_catalog.default_keyspace(t.logicalrelid, d.adnum) = keyspace);
END
$$;
COMMENT ON FUNCTION skgen_catalog.citus_table_using IS
    'a table that takes its keys from a keyspace and has shards on other nodes, or NULL';

CREATE FUNCTION skgen_catalog.citus_table_beyond(tbl regclass) RETURNS regclass
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A shard is named after its id.  The one shard of a Citus local table is whole.
    RETURN (SELECT t.logicalrelid FROM pg_dist_partition AS t WHERE t.logicalrelid = tbl
            UNION ALL
            SELECT t.logicalrelid
            FROM pg_class AS c
            JOIN pg_dist_shard AS s ON s.shardid = substring(c.relname FROM '_([0-9]{1,18})$')::bigint
            JOIN pg_dist_partition AS t USING (logicalrelid)
            WHERE c.oid = tbl AND (t.partmethod <> 'n' OR t.colocationid <> 0)
              AND to_regclass(shard_name(t.logicalrelid, s.shardid)) = tbl);
END
$$;
COMMENT ON FUNCTION skgen_catalog.citus_table_beyond IS
    'the Citus table of which a relation holds only some rows, or none; else NULL';
