-- The order in which attachments fire.
--
-- Triggers fire in byte order of their names.  An attachment that reads columns
-- must follow the user's triggers, which may change them, so its name is a prefix
-- that sorts late, then "skgen_", its place among the attachments, and its column.
-- Nobody starts a name with "~" but to place it, so we leave such triggers out.

CREATE OR REPLACE FUNCTION skgen_catalog.before_insert_triggers(tbl regclass)
RETURNS TABLE (trigger_id oid, member regclass, trigger_name text, is_clone boolean, is_ours boolean, prefix text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- pg_partition_tree would lock every partition.
    WITH RECURSIVE tree (member) AS (
        SELECT tbl::oid
        UNION ALL
        SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member
        JOIN pg_class AS c ON c.oid = inhrelid AND c.relispartition)
    SELECT t.oid, tgrelid::regclass, tgname::text, tgparentid <> 0, f.is_ours,
           CASE WHEN f.is_ours THEN substring(tgname FROM '^([^\x01-\x7d]+)skgen_[0-9]{3}_') END
    FROM tree
    JOIN pg_trigger AS t ON tgrelid = member
    JOIN (SELECT oid, pronamespace = 'skgen_catalog'::regnamespace FROM pg_proc) AS f (oid, is_ours) ON f.oid = tgfoid
    WHERE tgtype & 7 = 7  -- FOR EACH ROW, BEFORE and INSERT
      AND (f.is_ours OR NOT starts_with(tgname::text, '~'))
$$;

COMMENT ON FUNCTION skgen_catalog.before_insert_triggers(regclass) IS
'The BEFORE INSERT row triggers of a table and its partitions, with the prefix of those that are meant to fire last.';

-- No one character sorts last in every encoding, and one that is missing from an
-- encoding would break a restore into it.  So we borrow the highest character of
-- the user's last name, and repeat it once more than that name starts with it.
CREATE OR REPLACE FUNCTION skgen_catalog.late_prefix(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT repeat(highest, length(last_name) - length(ltrim(last_name, highest)) + 1)
    FROM (SELECT coalesce(max(trigger_name COLLATE "C"), '')
          FROM skgen_catalog.before_insert_triggers(coalesce(pg_partition_root(tbl), tbl))
          WHERE NOT is_ours) AS users (last_name),
    LATERAL (SELECT max(c) FROM string_to_table(last_name || '~', NULL) AS c) AS characters (highest)
$$;

COMMENT ON FUNCTION skgen_catalog.late_prefix(regclass) IS
'A start for a name that sorts after the user''s triggers anywhere in a table''s partition tree; nearly always "~".';

CREATE OR REPLACE FUNCTION skgen_catalog.order_triggers(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text := skgen_catalog.late_prefix(tbl);
    t record;
BEGIN
    IF octet_length(wanted || 'skgen_001_') > current_setting('max_identifier_length')::integer THEN
        RAISE name_too_long USING
            MESSAGE = format('cannot make the attachments of table %s fire after its other triggers', tbl),
            DETAIL = 'No name sorts after that of its last trigger.',
            HINT = 'Give that trigger a name that starts with a letter.';
    END IF;

    FOR t IN
        SELECT * FROM skgen_catalog.before_insert_triggers(coalesce(pg_partition_root(tbl), tbl))
        WHERE prefix <> wanted AND NOT is_clone
    LOOP
        -- A rename sets off keep_triggers_last(), which may have done the rest.
        CONTINUE WHEN (SELECT tgname <> t.trigger_name FROM pg_trigger WHERE oid = t.trigger_id);
        EXECUTE format('ALTER TRIGGER %I ON %s RENAME TO %I', t.trigger_name, t.member,
                       (wanted || substr(t.trigger_name, length(t.prefix) + 1))::name);
    END LOOP;
END
$$;

COMMENT ON FUNCTION skgen_catalog.order_triggers(regclass) IS
'Renames the attachments of a table that read columns, so that they fire after the user''s triggers.';

CREATE OR REPLACE FUNCTION skgen_catalog.mend_trigger_order(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Citus passes the coordinator's renames on to its workers.
    PERFORM skgen_catalog.order_triggers(tbl)
    WHERE NOT skgen_catalog.on_citus_worker() AND EXISTS (
        SELECT FROM skgen_catalog.before_insert_triggers(tbl)
        GROUP BY member
        HAVING max(trigger_name COLLATE "C") FILTER (WHERE NOT is_ours)
             > min(trigger_name COLLATE "C") FILTER (WHERE prefix IS NOT NULL));
END
$$;

COMMENT ON FUNCTION skgen_catalog.mend_trigger_order(regclass) IS
'Calls order_triggers if a user''s trigger would fire after an attachment that reads columns.';

CREATE OR REPLACE FUNCTION skgen_catalog.keep_triggers_last() RETURNS event_trigger
AS 'MODULE_PATHNAME', 'skgen_keep_triggers_last' LANGUAGE c;

COMMENT ON FUNCTION skgen_catalog.keep_triggers_last() IS
'Calls mend_trigger_order for a table that has gained a trigger with a late name.';

CREATE EVENT TRIGGER skgen_keep_triggers_last ON ddl_command_end
    WHEN TAG IN ('CREATE TRIGGER', 'ALTER TRIGGER', 'ALTER TABLE')
    EXECUTE FUNCTION skgen_catalog.keep_triggers_last();
ALTER EVENT TRIGGER skgen_keep_triggers_last ENABLE ALWAYS;

CREATE OR REPLACE FUNCTION skgen_catalog.last_trigger_name(tbl regclass, key_column text, reads_columns boolean)
RETURNS name
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%sskgen_%s_%s',
                  CASE WHEN reads_columns OR count(prefix) > 0 THEN skgen_catalog.late_prefix(tbl) END,
                  to_char(coalesce(max(substring(trigger_name FROM 'skgen_([0-9]{3})_')::int), 0) + 1, 'FM000'),
                  key_column)::name
    FROM skgen_catalog.before_insert_triggers(tbl)
    WHERE member = tbl AND is_ours
$$;

COMMENT ON FUNCTION skgen_catalog.last_trigger_name(regclass, text, boolean) IS
'A name that makes a trigger fire after those of all the table''s attachments.';

CREATE OR REPLACE FUNCTION skgen_catalog.fire_readers_after(attached regclass, chain text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reader text;
BEGIN
    FOR reader IN
        SELECT r.key_column
        FROM skgen_catalog.attachments(attached) AS w, skgen_catalog.attachments(attached) AS r
        -- partition_from may name its own source as partition_column, and then does not write it.
        WHERE w.key_column = chain[1] AND r.key_column <> w.key_column
          AND (w.key_column = ANY (r.source_columns)
               OR w.partition_column = ANY (r.source_columns)
                  AND (w.strategy = 'parent' OR w.partition_column <> ALL (w.source_columns)))
    LOOP
        IF reader = ANY (chain) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('attachments of columns "%s" and "%s" of table %s depend on each other',
                                 reader, chain[1], attached),
                HINT = 'Give one of them a strategy that does not read what the other fills.';
        END IF;
        EXECUTE (SELECT format('ALTER TRIGGER %I ON %s RENAME TO %I', a.trigger_name, a.tbl,
                               skgen_catalog.last_trigger_name(a.tbl, reader, true))
                 FROM skgen_catalog.attachments(attached) AS a
                 WHERE a.key_column = reader);
        PERFORM skgen_catalog.fire_readers_after(attached, reader || chain);
    END LOOP;
END
$$;

COMMENT ON FUNCTION skgen_catalog.fire_readers_after(regclass, text[]) IS
'Renames the triggers that read what the attachment of column chain[1] fills, so that they fire after it.';
