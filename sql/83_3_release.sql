-- skgen_release and skgen_release_schema.

CREATE FUNCTION skgen_catalog.last_drawn(keyspace text, type oid) RETURNS bigint
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_last_drawn';
COMMENT ON FUNCTION skgen_catalog.last_drawn IS
    'shuts out draws, and returns the highest key that may have been drawn for a column of a type';

CREATE FUNCTION skgen_catalog.carried_setting(settings text, name text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'skgen_carried_setting';
COMMENT ON FUNCTION skgen_catalog.carried_setting IS 'one of the settings in a key check, or NULL';

-- A keyspace that adoption made goes back whole, so that its columns still share
-- their keys.  From any other, only the column and its relatives do.
CREATE FUNCTION skgen_catalog.released_with(of_table regclass, of_column text, of_keyspace text)
RETURNS TABLE (tbl regclass, key_column text, type oid, draws boolean, settings text, is_topmost boolean, is_whole boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE every AS (
        SELECT c.* FROM skgen_catalog.key_columns(NULL::regclass, of_keyspace) AS c JOIN pg_class AS t ON t.oid = c.tbl
        WHERE (c.key_check = 'adopted' OR c.draws AND c.default_id IS NOT NULL)
          AND t.relkind IN ('r', 'p', 'f') AND NOT pg_is_other_temp_schema(t.relnamespace)),
    above (tbl) AS (
        SELECT of_table
        UNION
        SELECT every.tbl FROM above JOIN pg_inherits ON inhrelid = above.tbl
        JOIN every ON every.tbl = inhparent AND every.key_column = of_column),
    moving AS (
        SELECT * FROM every
        WHERE keyspace_is_adopted AND owner_may_draw
           OR key_column = of_column AND tbl IN (SELECT unnest(skgen_catalog.family(ARRAY(SELECT tbl FROM above)))))
    SELECT tbl, key_column, a.atttypid, draws, settings,
           (tbl, key_column) NOT IN (SELECT inhrelid, key_column FROM moving JOIN pg_inherits ON inhparent = tbl),
           keyspace_is_adopted IS NOT FALSE
    FROM moving JOIN pg_attribute AS a ON a.attrelid = tbl AND a.attname = key_column
    ORDER BY draws DESC, 6 DESC, tbl, a.attnum
$$;
COMMENT ON FUNCTION skgen_catalog.released_with IS 'the columns that go back to one sequence with this one, oldest first';

CREATE FUNCTION skgen_catalog.sequence_name_for(keyspace text, tbl regclass, key_column text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation pg_class := skgen_catalog.existing_table(tbl);
    prefix text := (SELECT nspname || '.' FROM pg_namespace WHERE oid = relation.relnamespace);
    chosen text;
    attempt integer := 0;
BEGIN
    -- A keyspace that adoption made is named after the sequence that it replaced.
    IF starts_with(keyspace, prefix) AND keyspace <> prefix AND strpos(keyspace, '#') = 0 THEN
        chosen := substr(keyspace, length(prefix) + 1);
    END IF;
    WHILE chosen IS NULL OR EXISTS (SELECT FROM pg_class WHERE (relname, relnamespace) = (chosen::name, relation.relnamespace)) LOOP
        chosen := skgen_catalog.fitted_name(relation.relname || '_' || key_column, concat('_seq', nullif(attempt, 0)));
        attempt := attempt + 1;
    END LOOP;
    RETURN format('%s.%I', relation.relnamespace::regnamespace, chosen);
END
$$;
COMMENT ON FUNCTION skgen_catalog.sequence_name_for IS 'a free name, quoted, for the sequence of a released column';

CREATE FUNCTION skgen_catalog.roles_drawing(keyspace text, tables regclass[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE ways_in (relation) AS (
        SELECT unnest(tables)::oid
        UNION
        SELECT v.oid
        FROM ways_in AS w
        JOIN pg_depend AS d ON (d.refclassid, d.refobjid, d.classid) = ('pg_class'::regclass, w.relation, 'pg_rewrite'::regclass)
        JOIN pg_rewrite AS r ON r.oid = d.objid
        JOIN pg_class AS v ON v.oid = r.ev_class
        WHERE has_any_column_privilege(v.relowner, w.relation, 'INSERT')
          AND (r.ev_type <> '1' OR pg_relation_is_updatable(v.oid, false) & 8 <> 0))  -- a rule, or a view that takes INSERT
    SELECT DISTINCT CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END
    FROM (SELECT relation FROM ways_in
          UNION ALL
          SELECT oid FROM pg_class WHERE (relname, relnamespace) = (keyspace::name, 'skgen_keyspace'::regnamespace)) AS r
    JOIN pg_class AS c ON c.oid = r.relation,
    aclexplode(coalesce(nullif(c.relacl, '{}'), acldefault('r', c.relowner))
               || ARRAY(SELECT unnest(attacl) FROM pg_attribute WHERE attrelid = c.oid)) AS item
    WHERE item.privilege_type = 'INSERT'
$$;
COMMENT ON FUNCTION skgen_catalog.roles_drawing IS
    'the grantees, quoted, of a keyspace and of INSERT on some tables or on the views over them';

CREATE FUNCTION skgen_catalog.drop_released_checks(tables regclass[], columns text[], keyspace text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM skgen_catalog.drop_key_checks(array_agg(c.tbl), c.name, 'adopted'::text, keyspace)
    FROM unnest(tables, columns) AS c (tbl, name) GROUP BY c.name;
END
$$;
COMMENT ON FUNCTION skgen_catalog.drop_released_checks IS
    'drops the key checks of some columns; the last takes a keyspace that adoption made';

CREATE FUNCTION skgen_catalog.restore_sequence(of_table regclass, of_column text, keyspace text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = on AS $$
DECLARE
    moving record;
    first record;
    col record;
    last_key bigint;
    start numeric;
    options text;
    sequence text;
    identity text;
    by_identity regclass[] := '{}';
    inserters text;
BEGIN
    SELECT * INTO col FROM skgen_catalog.released_with(of_table, of_column, keyspace)
    WHERE skgen_catalog.is_citus_table(tbl);
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot release column "%s" of Citus table %s', col.key_column, col.tbl),
            DETAIL = 'Citus would start each worker''s sequence afresh, among the stored keys.',
            HINT = 'Call undistribute_table() first.';
    END IF;

    SELECT array_agg(tbl) AS tables, array_agg(key_column) AS columns, array_agg(draws) AS draws,
           count(*) FILTER (WHERE is_topmost AND draws) AS topmost,
           (array_agg(type ORDER BY draws DESC, skgen_catalog.key_ceiling(type) DESC NULLS LAST))[1] AS widest,
           max(skgen_catalog.highest_key(tbl, key_column))
               FILTER (WHERE is_topmost AND skgen_catalog.key_ceiling(type) IS NOT NULL) AS highest
    INTO moving FROM skgen_catalog.released_with(of_table, of_column, keyspace);
    SELECT * INTO first FROM skgen_catalog.released_with(of_table, of_column, keyspace);

    -- With its defaults gone, nothing would use a sequence.
    IF NOT first.draws THEN
        PERFORM skgen_catalog.drop_released_checks(moving.tables, moving.columns, keyspace);
        RETURN NULL;
    END IF;

    last_key := greatest(moving.highest, skgen_catalog.last_drawn(keyspace, moving.widest));
    start := coalesce(skgen_catalog.carried_setting(first.settings, 'starting_value'::text)::numeric, 0) + 1;
    start := least(CASE WHEN first.is_whole THEN start ELSE least(start, 1) END, skgen_catalog.key_ceiling(moving.widest));
    options := format('START %s MINVALUE %s', start, least(start, 1));
    IF first.is_whole AND skgen_catalog.carried_setting(first.settings, 'partitions'::text) = '1' THEN
        -- Rows can hold keys above a MAXVALUE.
        last_key := coalesce(skgen_catalog.last_drawn(keyspace, moving.widest), last_key);
        options := options || ' MAXVALUE ' || greatest(
            last_key, start - 1 + skgen_catalog.carried_setting(first.settings, 'partition_size'::text)::numeric);
    END IF;

    sequence := skgen_catalog.sequence_name_for(keyspace, first.tbl, first.key_column);
    inserters := (SELECT string_agg(r, ', ') FROM skgen_catalog.roles_drawing(keyspace, moving.tables) AS r);
    identity := skgen_catalog.carried_setting(first.settings, 'identity'::text);

    IF identity IS NOT NULL AND first.type = moving.widest
       AND first.type IN ('smallint'::regtype, 'integer'::regtype, 'bigint'::regtype)
       AND (skgen_catalog.column_named(first.tbl, first.key_column)).attnotnull
       AND NOT (skgen_catalog.existing_table(first.tbl)).relispartition
    THEN
        by_identity := ARRAY(SELECT first.tbl UNION SELECT relid FROM pg_partition_tree(first.tbl));
        EXECUTE format('ALTER TABLE %s %s ALTER COLUMN %I DROP DEFAULT',
                       CASE WHEN cardinality(by_identity) = 1 THEN 'ONLY' END, first.tbl, first.key_column);
        EXECUTE format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)',
                       first.tbl, first.key_column, CASE identity WHEN 'always' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
                       sequence, options);
    ELSE
        EXECUTE format('CREATE %s SEQUENCE %s AS %s %s',
                       CASE (skgen_catalog.existing_table(first.tbl)).relpersistence
                           WHEN 'u' THEN CASE WHEN moving.topmost = 1 THEN 'UNLOGGED' END END,
                       sequence,
                       CASE skgen_catalog.key_ceiling(moving.widest) WHEN 32767 THEN 'smallint' WHEN 2147483647 THEN 'integer'
                                                                     ELSE 'bigint' END,
                       options);
        EXECUTE format('ALTER SEQUENCE %s OWNER TO %s', sequence, (skgen_catalog.existing_table(first.tbl)).relowner::regrole);
        -- One that is shared may have begun as a serial's, whose name it then has.
        IF moving.topmost = 1 OR sequence = first.tbl || '_' || first.key_column || '_seq' THEN
            EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', sequence, first.tbl, first.key_column);
        END IF;
    END IF;
    PERFORM setval(sequence::regclass, last_key) WHERE last_key >= start;

    FOR col IN
        SELECT * FROM unnest(moving.tables, moving.columns, moving.draws) AS c (tbl, name, draws)
        WHERE c.draws AND NOT (c.tbl = ANY (by_identity) AND c.name = first.key_column)
    LOOP
        EXECUTE format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT nextval(%L::regclass)', col.tbl, col.name, sequence);
    END LOOP;
    IF FOUND THEN
        EXECUTE format('GRANT USAGE ON SEQUENCE %s TO %s', sequence, inserters);
    END IF;

    PERFORM skgen_catalog.drop_released_checks(moving.tables, moving.columns, keyspace);
    RETURN sequence;
END
$$;
COMMENT ON FUNCTION skgen_catalog.restore_sequence IS 'moves a locked column, and those released with it, to a new sequence';

CREATE FUNCTION skgen_catalog.lock_for_release(tables regclass[], key_column text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT skgen_catalog.lock_together(
        skgen_catalog.family(array_agg(DISTINCT r.tbl) FILTER (WHERE r.tbl IS NOT NULL)) ||
        -- Whoever has drawn a key may be about to insert it.
        ARRAY(SELECT oid::regclass FROM pg_class
              WHERE relnamespace = 'skgen_keyspace'::regnamespace AND pg_has_role(relowner, 'USAGE')
                AND relname = ANY (array_agg(DISTINCT c.keyspace)::name[])))
    FROM unnest(tables) AS t, skgen_catalog.key_columns(t) AS c,
         skgen_catalog.released_with(c.tbl, c.key_column, c.keyspace) AS r
    WHERE c.key_check = 'adopted' AND c.key_column = coalesce($2, c.key_column)
      AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = t AND inhparent = ANY (tables)
                      AND (SELECT coninhcount > 0 FROM pg_constraint WHERE oid = c.constraint_id))
$$;
COMMENT ON FUNCTION skgen_catalog.lock_for_release IS
    'locks all that it takes to release a column of some tables, or all their columns for NULL';

CREATE FUNCTION @extschema@.skgen_release(tbl regclass, key_column text DEFAULT NULL) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text := key_column;
    keyspace text;
BEGIN
    PERFORM skgen_catalog.require_own_table(tbl);
    PERFORM skgen_catalog.prepare_citus_for_ddl();
    IF wanted IS NULL THEN
        wanted := skgen_catalog.only_column(
            tbl, ARRAY(SELECT DISTINCT c.key_column FROM skgen_catalog.key_columns(tbl) AS c WHERE c.key_check = 'adopted'),
            'adopted'::text);
    END IF;
    PERFORM skgen_catalog.column_named(tbl, wanted);
    PERFORM skgen_catalog.lock_for_release(ARRAY[tbl], wanted);

    SELECT c.keyspace INTO keyspace FROM skgen_catalog.key_columns(tbl) AS c
    WHERE c.key_column = wanted AND c.key_check = 'adopted' ORDER BY c.draws DESC;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s is not adopted', wanted, tbl),
            HINT = 'The view skgen_columns lists those that are.';
    END IF;
    RETURN skgen_catalog.restore_sequence(tbl, wanted, keyspace);
END
$$;
COMMENT ON FUNCTION @extschema@.skgen_release(regclass, text) IS
'Undoes skgen_adopt, for a column and all that share the keyspace it made, and returns the new sequence.
That goes on above every key drawn, and whoever may insert may use it.';

CREATE FUNCTION @extschema@.skgen_release_schema(schema text)
RETURNS TABLE (tbl regclass, key_column text, sequence regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables regclass[] := ARRAY(SELECT skgen_catalog.tables_in(schema));
    col record;
    released record;
BEGIN
    PERFORM skgen_catalog.prepare_citus_for_ddl();
    PERFORM skgen_catalog.lock_for_release(tables, NULL::text);

    FOR col IN
        SELECT c.* FROM unnest(tables) AS t, skgen_catalog.key_columns(t) AS c
        WHERE c.key_check = 'adopted' ORDER BY c.tbl::text COLLATE "C", c.key_column
    LOOP
        -- It may have gone with an earlier one.
        CONTINUE WHEN NOT EXISTS (SELECT FROM pg_constraint WHERE oid = col.constraint_id);
        SELECT array_agg(r.tbl) AS tables, array_agg(r.key_column) AS columns INTO released
        FROM skgen_catalog.released_with(col.tbl, col.key_column, col.keyspace) AS r JOIN pg_class AS c ON c.oid = r.tbl
        WHERE r.is_topmost OR NOT c.relispartition;
        sequence := skgen_catalog.restore_sequence(col.tbl, col.key_column, col.keyspace);
        RETURN QUERY SELECT c.tbl, c.name, sequence FROM unnest(released.tables, released.columns) AS c (tbl, name);
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.skgen_release_schema(text) IS
'Releases every adopted column of a schema, and lists them with their sequences.';
