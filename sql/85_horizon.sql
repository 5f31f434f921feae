-- Reading without missing rows.  C code reads these tables by column position.

CREATE TABLE skgen_catalog.consumers (
    keyspace_id bigint,
    consumer text COLLATE "C",
    version bigint CHECK (version > 0),
    id bigint,
    run bigint NOT NULL CHECK (run > 0),
    next_partition bigint NOT NULL CHECK (next_partition >= 0),
    ledger bigint NOT NULL,
    epoch bigint NOT NULL,
    PRIMARY KEY (keyspace_id, consumer, version, id)
) USING heap;
COMMENT ON TABLE skgen_catalog.consumers IS
    'each consumer with the first run that it has not finished; its latest version counts';

CREATE TABLE skgen_catalog.positions (
    keyspace_id bigint,
    consumer text COLLATE "C",
    run bigint,
    partition bigint,
    last_key bigint,
    id bigint,
    PRIMARY KEY (keyspace_id, consumer, run, partition, last_key, id)
) USING heap;
COMMENT ON TABLE skgen_catalog.positions IS
    'the last key that a consumer has taken from a partition; its largest row counts';

CREATE TABLE skgen_catalog.ended_partitions (
    keyspace_id bigint,
    run bigint,
    partition bigint,
    first_key bigint NOT NULL CHECK (first_key >= -9223372036854775807),
    last_key bigint NOT NULL CHECK (last_key >= first_key),
    PRIMARY KEY (keyspace_id, run, partition)
) USING heap;
COMMENT ON TABLE skgen_catalog.ended_partitions IS
    'the keys that each partition had used when its run ended';

SELECT pg_extension_config_dump('skgen_catalog.consumers', '');
SELECT pg_extension_config_dump('skgen_catalog.positions', '');
SELECT pg_extension_config_dump('skgen_catalog.ended_partitions', '');

-- Without a replica identity, its deletes are not sent to subscribers.
CREATE TABLE skgen_catalog.prepared_draws (
    xid bigint,
    number bigint,
    tag bigint NOT NULL,
    key bigint NOT NULL,
    PRIMARY KEY (xid, number)
) USING heap;
ALTER TABLE skgen_catalog.prepared_draws REPLICA IDENTITY NOTHING;
COMMENT ON TABLE skgen_catalog.prepared_draws IS
    'where prepared transactions began to draw, in rows that no query sees';

CREATE FUNCTION skgen_catalog.skip_known_row() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'consumers' THEN
        PERFORM FROM skgen_catalog.consumers
        WHERE (keyspace_id, consumer, version, id) = (NEW.keyspace_id, NEW.consumer, NEW.version, NEW.id);
    WHEN 'positions' THEN
        PERFORM FROM skgen_catalog.positions
        WHERE (keyspace_id, consumer, run, partition, last_key, id)
            = (NEW.keyspace_id, NEW.consumer, NEW.run, NEW.partition, NEW.last_key, NEW.id);
    WHEN 'ended_partitions' THEN
        PERFORM FROM skgen_catalog.ended_partitions
        WHERE (keyspace_id, run, partition) = (NEW.keyspace_id, NEW.run, NEW.partition);
    END CASE;
    RETURN CASE WHEN NOT FOUND THEN NEW END;
END
$$;
COMMENT ON FUNCTION skgen_catalog.skip_known_row IS
    'skips an arriving row that is here already, as when a restore is run again';

CREATE TRIGGER skgen_skip_known BEFORE INSERT ON skgen_catalog.consumers
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.skip_known_row();
ALTER TABLE skgen_catalog.consumers ENABLE ALWAYS TRIGGER skgen_skip_known;

CREATE TRIGGER skgen_skip_known BEFORE INSERT ON skgen_catalog.positions
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.skip_known_row();
ALTER TABLE skgen_catalog.positions ENABLE ALWAYS TRIGGER skgen_skip_known;

CREATE TRIGGER skgen_skip_known BEFORE INSERT ON skgen_catalog.ended_partitions
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.skip_known_row();
ALTER TABLE skgen_catalog.ended_partitions ENABLE ALWAYS TRIGGER skgen_skip_known;

-- PARALLEL RESTRICTED, since only the leader remembers what it has answered.
CREATE FUNCTION @extschema@.skgen_horizon(keyspace text, partition bigint) RETURNS bigint
    LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_horizon(text, bigint) IS
'The key up to which the calling statement sees every row that a partition will ever have.';

CREATE FUNCTION skgen_catalog.consume_support(internal) RETURNS internal
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_consume_support';
COMMENT ON FUNCTION skgen_catalog.consume_support IS 'keeps JIT compilation off consumers'' statements';

CREATE FUNCTION @extschema@.skgen_consume(keyspace text, consumer text, max_keys bigint DEFAULT NULL)
    RETURNS TABLE (partition bigint, first_key bigint, last_key bigint)
    LANGUAGE c ROWS 4 SUPPORT skgen_catalog.consume_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_consume(text, text, bigint) IS
'The ranges of keys between a consumer''s position and the horizon.
The position moves past them if the transaction commits.';

CREATE FUNCTION @extschema@.skgen_drop_consumer(keyspace text, consumer text) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_drop_consumer(text, text) IS
'Forgets a consumer, and tells whether there was one.';

CREATE FUNCTION skgen_catalog.list_consumers() RETURNS TABLE (
    keyspace text, consumer text, partition bigint, last_key bigint, keys_behind bigint
) LANGUAGE c PARALLEL RESTRICTED ROWS 100 AS 'MODULE_PATHNAME', 'skgen_list_consumers';
COMMENT ON FUNCTION skgen_catalog.list_consumers IS 'the rows of skgen_consumers';

CREATE VIEW @extschema@.skgen_consumers AS SELECT * FROM skgen_catalog.list_consumers();
COMMENT ON VIEW @extschema@.skgen_consumers IS
'Each consumer''s position in each used partition, and how many keys have been drawn beyond it.';
