-- skgen_attach, skgen_detach and skgen_attachments.

CREATE OR REPLACE FUNCTION skgen_catalog.check_attachment(tbl regclass, key_column text) RETURNS void
AS 'MODULE_PATHNAME', 'skgen_check_attachment' LANGUAGE c STRICT;

COMMENT ON FUNCTION skgen_catalog.check_attachment(regclass, text) IS
'Raises the errors that every insert into a newly attached table would meet.';

CREATE OR REPLACE FUNCTION @extschema@.skgen_attach(
    tbl regclass,
    key_column text,
    keyspace text,
    partition_from text DEFAULT NULL,
    parent regclass DEFAULT NULL,
    related_key text DEFAULT NULL,
    related_keyspace text DEFAULT NULL,
    key_by text[] DEFAULT NULL,
    partition_column text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    strategy text := CASE
        WHEN partition_from IS NOT NULL THEN 'partition_from'
        WHEN parent IS NOT NULL THEN 'parent'
        WHEN related_key IS NOT NULL THEN 'related_key'
        WHEN key_by IS NOT NULL THEN 'key_by'
        ELSE 'round_robin' END;
    filled text[] := ARRAY[key_column] || array_remove(ARRAY[partition_column], NULL);
    sources text[] := array_remove(ARRAY[partition_from, related_key], NULL)
                      || ARRAY(SELECT unnest(key_by));
    -- The columns that must reach the trigger as NULL.
    computed text[] := ARRAY[key_column] || array_remove(filled[2:], partition_from);
    routing text[];
BEGIN
    IF keyspace IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'keyspace must not be null';
    ELSIF num_nonnulls(partition_from, parent, related_key, key_by) > 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an attachment has only one strategy',
            HINT = 'Give at most one of partition_from, parent, related_key and key_by.';
    ELSIF num_nonnulls(related_key, related_keyspace) = 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'related_key and related_keyspace must be given together';
    ELSIF cardinality(key_by) = 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'key_by must name at least one column';
    END IF;

    PERFORM skgen_catalog.require_own_table(tbl);
    PERFORM skgen_catalog.lock_together(skgen_catalog.family(ARRAY[tbl]));
    IF strategy = 'parent' THEN
        sources := ARRAY(SELECT referencing FROM skgen_catalog.foreign_key_to(tbl, parent));
    END IF;

    -- A foreign key of (partition, key) both reads and fills the partition column.
    PERFORM skgen_catalog.check_columns(
        tbl, computed,
        CASE WHEN strategy = 'parent' THEN array_remove(sources, partition_column) ELSE sources END);
    PERFORM skgen_catalog.check_arrives_null(member, name)
    FROM (SELECT tbl UNION ALL SELECT relid FROM pg_partition_tree(tbl) WHERE level > 0) AS tree (member),
         unnest(computed) AS name;

    PERFORM skgen_catalog.create_trigger(
        tbl, filled, sources, parent,
        format('fill_key(%L, %L%s)', strategy, keyspace, ', ' || quote_literal(related_keyspace)));
    PERFORM skgen_catalog.check_attachment(tbl, key_column);

    routing := skgen_catalog.routing_columns(tbl, computed);
    IF cardinality(routing) = 1 AND strategy = 'round_robin' THEN
        EXECUTE format('ALTER TABLE %1$s ALTER COLUMN %2$I SET DEFAULT skgen_catalog.%3$s(%4$L::text, %1$L::regclass)',
                       tbl, routing[1],
                       CASE routing[1] WHEN key_column THEN 'routing_key' ELSE 'routing_partition' END,
                       keyspace);
    ELSIF cardinality(routing) > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot fill column "%s", because table %s is partitioned by it', routing[1], tbl),
            DETAIL = 'A row is routed to its partition before a trigger can look at it, so the insert has to compute this column.',
            HINT = 'Partition the table by other columns, or leave it unattached and draw in the statement: '
                   'INSERT INTO tbl (part, id) SELECT p, skgen_next(keyspace, p) FROM ... '
                   'The manual''s "Partitioned tables" gives p for each strategy.';
    END IF;

    -- Last, because a rollback would not move the keyspace back.
    PERFORM skgen_catalog.require_draw(keyspace);
    PERFORM skgen_catalog.add_key_check(tbl, key_column, keyspace, 'attached'::text, NULL::text);
    PERFORM skgen_catalog.pass_remote_keys(keyspace, tbl, key_column);
END
$$;

COMMENT ON FUNCTION @extschema@.skgen_attach(regclass, text, text, text, regclass, text, text, text[], text) IS
'Fills a table''s key column from a keyspace on INSERT and COPY, after moving the keyspace past the keys already there.
The partition is the next in turn, or by one of:
  partition_from: the value of this column;
  parent: that of the row of this table that the foreign key points to;
  related_key and related_keyspace: that of this column''s key in that keyspace;
  key_by: skgen_key_by of these columns.
partition_column also stores it. Keys are drawn with the table owner''s right, and a key that the insert supplies is kept.
Example: SELECT skgen_attach(''orders'', ''id'', ''orders'', partition_from => ''tenant_id'')';

CREATE OR REPLACE FUNCTION @extschema@.skgen_detach(tbl regclass, key_column text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    attachment record;
    routing record;
BEGIN
    PERFORM skgen_catalog.require_own_table(tbl);
    PERFORM skgen_catalog.lock_together(skgen_catalog.family(ARRAY[tbl]));
    PERFORM skgen_catalog.column_named(tbl, key_column);

    SELECT * INTO attachment
    FROM skgen_catalog.attachments(tbl) AS a
    WHERE a.key_column = skgen_detach.key_column;
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('column "%s" of table %s is not attached', key_column, tbl),
            HINT = coalesce(
                (SELECT format('Perhaps you meant: SELECT skgen_detach(%L, %L);', a.attached, a.key_column)
                 FROM skgen_catalog.related_attachments(tbl) AS a
                 WHERE skgen_detach.key_column IN (a.key_column, a.partition_column) LIMIT 1),
                'The view skgen_attachments lists those that are.');
    END IF;

    -- The table and each of its partitions has a default of its own.
    FOR routing IN
        SELECT t.relid, c.attname
        FROM pg_partition_tree(tbl) AS t
        JOIN pg_attribute AS c ON c.attrelid = t.relid
        JOIN pg_attrdef AS f ON f.adrelid = t.relid AND f.adnum = c.attnum
        JOIN pg_depend AS d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid
        WHERE c.attname IN (attachment.key_column, attachment.partition_column)
          AND attachment.strategy = 'round_robin'
          AND d.refclassid = 'pg_proc'::regclass
          AND d.refobjid IN ('skgen_catalog.routing_key'::regproc, 'skgen_catalog.routing_partition'::regproc)
    LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER COLUMN %I DROP DEFAULT', routing.relid, routing.attname);
    END LOOP;

    EXECUTE format('DROP TRIGGER %I ON %s', attachment.trigger_name, tbl);
    PERFORM skgen_catalog.drop_key_checks(ARRAY[tbl], key_column, 'attached'::text, attachment.keyspace);
END
$$;

COMMENT ON FUNCTION @extschema@.skgen_detach(regclass, text) IS
'Undoes skgen_attach or skgen_attach_line_numbers for this column. The rows and the keyspace stay as they are.';

CREATE OR REPLACE VIEW @extschema@.skgen_attachments AS
SELECT a.tbl, a.key_column, a.keyspace, a.strategy
FROM skgen_catalog.attachments() AS a
WHERE a.keyspace IN (SELECT k.keyspace FROM @extschema@.skgen_keyspaces AS k)
   OR a.keyspace IS NULL AND (pg_catalog.has_any_column_privilege(a.tbl, 'SELECT, INSERT')
                              OR pg_catalog.pg_has_role('pg_monitor', 'USAGE'));

GRANT SELECT ON @extschema@.skgen_attachments TO PUBLIC;

COMMENT ON VIEW @extschema@.skgen_attachments IS
'The columns that are filled from the keyspaces you may draw from, and the line numbers of the tables you may use.
strategy is round_robin, partition_from, parent, related_key, key_by or line_numbers.';
