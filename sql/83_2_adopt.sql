-- skgen_adopt and skgen_adopt_schema.
--
-- The unit of adoption is a sequence with every column that draws from it.  It all
-- runs with the caller's rights; src/adopt/own_keyspace.c makes the keyspace.

CREATE FUNCTION skgen_catalog.name_is_free(keyspace text, owner oid) RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'skgen_name_is_free';
COMMENT ON FUNCTION skgen_catalog.name_is_free IS 'may a new adopted keyspace of that role''s have this name?';

CREATE FUNCTION skgen_catalog.highest_key(tbl regclass, key_column text) RETURNS bigint
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_highest_key';
COMMENT ON FUNCTION skgen_catalog.highest_key IS
    'the highest key in a column, short of the last thousandth of its type';

CREATE FUNCTION skgen_catalog.settings_for(keyspace text, tbl regclass, key_column text, in_turn boolean)
    RETURNS text LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_settings_for';
COMMENT ON FUNCTION skgen_catalog.settings_for IS
    'checks that a column can draw from a keyspace, and returns the settings for its key check';

CREATE FUNCTION skgen_catalog.pass_range(keyspace text, first_key bigint, last_key bigint, must_leave_keys boolean)
    RETURNS void LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_pass_range';
COMMENT ON FUNCTION skgen_catalog.pass_range IS 'moves a keyspace past the values that a sequence has given';

CREATE FUNCTION skgen_catalog.sequences_of(tbl regclass)
RETURNS TABLE (key_column text, sequence regclass)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT a.attname::text, used.sequence::regclass
    FROM pg_attribute AS a,
    LATERAL (
        SELECT d.refobjid
        FROM pg_attrdef AS f JOIN pg_depend AS d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE (f.adrelid, f.adnum) = (tbl, a.attnum) AND d.refclassid = 'pg_class'::regclass
        UNION
        SELECT d.refobjid
        FROM pg_depend AS d
        WHERE NOT a.atthasdef AND (d.classid, d.objid) = ('pg_type'::regclass, a.atttypid)
          AND d.refclassid = 'pg_class'::regclass
        UNION
        -- From PostgreSQL 17 on, a partition has the identity of its root.
        SELECT d.objid
        FROM pg_attribute AS top
        JOIN pg_depend AS d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, top.attrelid, top.attnum)
        WHERE a.attidentity <> '' AND top.attrelid IN (tbl, pg_partition_root(tbl)) AND top.attname = a.attname
          AND d.classid = 'pg_class'::regclass AND d.deptype = 'i') AS used (sequence)
    WHERE a.attrelid = tbl AND a.attnum > 0 AND EXISTS (SELECT FROM pg_sequence WHERE seqrelid = used.sequence)
$$;
COMMENT ON FUNCTION skgen_catalog.sequences_of IS
    'the sequences that a table''s identities and defaults use, those of its domains included';

CREATE FUNCTION skgen_catalog.columns_on(sequence regclass)
RETURNS TABLE (tbl regclass, key_column text, identity text, ceiling bigint, is_topmost boolean, default_id oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH drawing AS (
        SELECT a.*, used.default_id
        FROM (SELECT f.adrelid, f.adnum, f.oid
              FROM pg_depend AS d JOIN pg_attrdef AS f ON (f.tableoid, f.oid) = (d.classid, d.objid)
              WHERE (d.refclassid, d.refobjid) = ('pg_class'::regclass, sequence)
                AND skgen_catalog.default_sequence(f.adbin) = sequence
              UNION
              SELECT refobjid, refobjsubid, NULL FROM pg_depend
              WHERE (classid, objid, refclassid, deptype) = ('pg_class'::regclass, sequence, 'pg_class'::regclass, 'i')
             ) AS used (tbl, number, default_id)
        JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (used.tbl, used.number)
        JOIN pg_class AS c ON c.oid = used.tbl AND c.relkind IN ('r', 'p', 'f') AND a.attgenerated = '')
    SELECT attrelid::regclass, attname::text, CASE attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'default' END,
           skgen_catalog.key_ceiling(atttypid),
           (attrelid, attname) NOT IN (SELECT inhrelid, attname FROM drawing JOIN pg_inherits ON inhparent = attrelid),
           default_id
    FROM drawing
    ORDER BY 5 DESC, 4 DESC, attrelid, attnum
$$;
COMMENT ON FUNCTION skgen_catalog.columns_on IS
    'the columns that take a sequence''s values as they are: the topmost first, and of those the widest';

CREATE FUNCTION skgen_catalog.adoption_obstacle(sequence regclass, OUT state text, OUT reason text, OUT hint text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH moving AS (SELECT * FROM skgen_catalog.columns_on(sequence)),
    changed AS (
        SELECT c.oid::regclass AS relation, c.*
        FROM unnest(skgen_catalog.family(ARRAY(SELECT tbl FROM moving)) || sequence) AS r
        JOIN pg_class AS c ON c.oid = r)
    SELECT state, reason, hint
    FROM (
        SELECT 1, '42501', format('you do not own %s', pg_describe_object('pg_class'::regclass, relation, 0)),
               'Adopting changes every table that draws from the sequence, and drops the sequence.'
        FROM changed WHERE NOT pg_has_role(relowner, 'USAGE') AND (relkind <> 'S' OR NOT EXISTS (
            SELECT FROM changed WHERE relkind <> 'S' AND NOT pg_has_role(relowner, 'USAGE')))
        UNION ALL
        SELECT 2, '55000', format('sequence %s has a step of %s', sequence, seqincrement),
               format('skgen counts up by 1. If that will do, run: ALTER SEQUENCE %s INCREMENT 1;', sequence)
        FROM pg_sequence WHERE seqrelid = sequence AND seqincrement <> 1
        UNION ALL
        SELECT 3, '55000', format('sequence %s has CYCLE', sequence),
               format('skgen gives no key twice. If that will do, run: ALTER SEQUENCE %s NO CYCLE;', sequence)
        FROM pg_sequence WHERE seqrelid = sequence AND seqcycle
        UNION ALL
        SELECT 4, '55000', format('%s belongs to extension %I', relation, e.extname), 'Its scripts rely on the sequence.'
        FROM changed
        JOIN pg_depend AS d ON (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, changed.oid, 'e')
        JOIN pg_extension AS e ON e.oid = d.refobjid
        UNION ALL
        SELECT 5, '55000', format('table %s is temporary', relation), 'Drop it first. Its keyspace would outlive it.'
        FROM changed WHERE relpersistence = 't' AND relkind <> 'S'
        UNION ALL
        SELECT 6, '55000', format('table %s is a foreign table', tbl), 'Adopt the column on the server that stores its rows.'
        FROM moving JOIN changed ON relation = tbl WHERE relkind = 'f' AND is_topmost
        UNION ALL
        SELECT 7, '42804', format('column "%s" of table %s is not of an integer type', key_column, tbl),
               'Change its type to bigint, or give it another sequence.'
        FROM moving WHERE ceiling IS NULL
        UNION ALL
        SELECT 8, '55000', format('%s uses sequence %s in another way', pg_describe_object(classid, objid, objsubid), sequence),
               'Only a column whose whole default is nextval() can move. Change that object first.'
        FROM pg_depend AS d
        WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, sequence, 'n')
          AND NOT (classid = 'pg_attrdef'::regclass AND objid IN (SELECT default_id FROM moving WHERE default_id IS NOT NULL))
        UNION ALL
        SELECT 9, '55000', format('Citus cannot drop the identity of table %s', tbl),
               'Copy the rows into a new table, and adopt its column before you distribute it.'
        FROM moving WHERE identity IS NOT NULL AND skgen_catalog.is_citus_table(tbl)
    ) AS obstacle (precedence, state, reason, hint)
    ORDER BY precedence, reason
    LIMIT 1
$$;
COMMENT ON FUNCTION skgen_catalog.adoption_obstacle IS 'why the caller cannot replace a sequence, or NULLs';

CREATE FUNCTION skgen_catalog.lock_for_adoption(sequences regclass[]) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    -- An open transaction that has called nextval holds the sequence's lock.
    SELECT skgen_catalog.lock_together(
        skgen_catalog.family(ARRAY(SELECT c.tbl FROM unnest(sequences) AS s, skgen_catalog.columns_on(s) AS c))
        || sequences)
$$;
COMMENT ON FUNCTION skgen_catalog.lock_for_adoption IS 'locks sequences, with the tables that draw from them';

-- The same migration gives the same name on each server.  A "#" marks a name that
-- is not just the sequence's.
CREATE FUNCTION skgen_catalog.keyspace_name_for(sequence regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stem text := (SELECT nspname || '.' || relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
                  WHERE c.oid = sequence);
    owner oid := (SELECT relowner FROM pg_class WHERE oid = sequence);
    chosen text := stem;
    attempt integer := 1;
BEGIN
    IF stem::name::text <> stem THEN
        stem := skgen_catalog.fitted_name(stem, '#' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 8));
        chosen := stem;
    END IF;
    WHILE NOT skgen_catalog.name_is_free(chosen, owner) LOOP
        attempt := attempt + 1;
        chosen := skgen_catalog.fitted_name(stem, '#' || attempt);
    END LOOP;
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION skgen_catalog.keyspace_name_for IS 'a free name for the keyspace that replaces a sequence';

CREATE FUNCTION skgen_catalog.settings_replacing(sequence regclass, last_given bigint) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    half_a_partition CONSTANT bigint := 500000000000000;
    s pg_sequence := (SELECT s FROM pg_sequence AS s WHERE seqrelid = sequence);
    widest bigint := (SELECT max(ceiling) FROM skgen_catalog.columns_on(sequence));
    start numeric := least(greatest(s.seqstart::numeric - 1, -9223372036854775808), last_given);
    reached bigint;
BEGIN
    -- A MAXVALUE that someone chose can mark the start of another server's keys.
    IF s.seqmax < least(widest, skgen_catalog.key_ceiling(s.seqtypid)) AND s.seqmax - start <= 2 * half_a_partition THEN
        RETURN concat_ws(' ', 'starting_value=' || nullif(start, 0), 'partitions=1', 'partition_size=' || s.seqmax - start);
    END IF;

    -- The keys must go on in the first partition, and have room there.
    SELECT greatest(last_given, max(skgen_catalog.highest_key(tbl, key_column))) INTO reached
    FROM skgen_catalog.columns_on(sequence) WHERE is_topmost AND ceiling > half_a_partition;
    IF reached - start > half_a_partition THEN
        start := least(reached, 9223372036854775806);
    END IF;
    RETURN 'starting_value=' || nullif(start, 0);
END
$$;
COMMENT ON FUNCTION skgen_catalog.settings_replacing IS 'the settings of the keyspace that replaces a sequence';

CREATE FUNCTION skgen_catalog.draw_by_default(tbl regclass, key_column text, keyspace text, partitions_too boolean)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s %s ALTER COLUMN %I SET DEFAULT @extschema@.skgen_next(%L::text)',
                   CASE WHEN NOT partitions_too OR pg_partition_root(tbl) IS NULL THEN 'ONLY' END,
                   tbl, key_column, keyspace);
END
$$;
COMMENT ON FUNCTION skgen_catalog.draw_by_default IS 'sets the default of an adopted column';

CREATE FUNCTION skgen_catalog.replace_sequence(sequence regclass, given_keyspace text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = on AS $$
DECLARE
    keyspace text := coalesce(given_keyspace, skgen_catalog.keyspace_name_for(sequence));
    lowest bigint := (SELECT seqmin FROM pg_sequence WHERE seqrelid = sequence);
    last_given bigint;
    settings text;
    owners oid[] := '{}';
    col record;
BEGIN
    EXECUTE format('SELECT greatest(last_value::numeric - (NOT is_called)::integer, -9223372036854775808) FROM %s', sequence)
    INTO last_given;
    last_given := greatest(last_given, skgen_catalog.last_value_on_workers(sequence));
    IF skgen_catalog.name_is_free(keyspace, NULL::oid) AND given_keyspace IS NULL THEN
        settings := skgen_catalog.settings_replacing(sequence, last_given);
    ELSE
        given_keyspace := keyspace;
    END IF;

    FOR col IN
        SELECT c.*, t.relowner, skgen_catalog.settings_for(given_keyspace, c.tbl, c.key_column, true) AS given_settings
        FROM skgen_catalog.columns_on(sequence) WITH ORDINALITY AS c JOIN pg_class AS t ON t.oid = c.tbl
        ORDER BY c.ordinality
    LOOP
        -- The first table's owner gets the keyspace.
        IF given_keyspace IS NULL AND col.is_topmost AND col.relowner <> ALL (owners) THEN
            PERFORM @extschema@.skgen_grant(keyspace, pg_get_userbyid(col.relowner)::text) WHERE owners <> '{}';
            owners := owners || col.relowner;
        END IF;
        IF col.is_topmost THEN
            PERFORM skgen_catalog.add_key_check(
                col.tbl, col.key_column, keyspace, 'adopted'::text,
                concat_ws(' ', 'identity=' || col.identity, nullif(coalesce(col.given_settings, settings), '')));
            PERFORM skgen_catalog.pass_remote_keys(keyspace, col.tbl, col.key_column);
        END IF;
        IF col.identity IS NULL THEN
            PERFORM skgen_catalog.draw_by_default(col.tbl, col.key_column, keyspace, false);
        END IF;
    END LOOP;

    -- All that is left is an identity, which takes its sequence with it.
    SELECT * INTO col FROM skgen_catalog.columns_on(sequence);
    IF FOUND THEN
        EXECUTE format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', col.tbl, col.key_column);
        PERFORM skgen_catalog.draw_by_default(col.tbl, col.key_column, keyspace, true);
    ELSE
        EXECUTE format('DROP SEQUENCE %s', sequence);
    END IF;

    PERFORM skgen_catalog.pass_range(keyspace, lowest, last_given, given_keyspace IS NOT NULL);
    RETURN keyspace;
END
$$;
COMMENT ON FUNCTION skgen_catalog.replace_sequence IS
    'moves the columns of a locked sequence to a keyspace, or to a new one for NULL, and returns its name';

CREATE FUNCTION skgen_catalog.only_column(tbl regclass, candidates text[], kind text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(candidates) = 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has no %s column', tbl, kind),
            HINT = 'The view skgen_columns lists the columns that skgen fills.';
    ELSIF cardinality(candidates) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('table %s has more than one %s column', tbl, kind),
            HINT = format('Pass one of these as key_column: %s.', array_to_string(candidates, ', '));
    END IF;
    RETURN candidates[1];
END
$$;
COMMENT ON FUNCTION skgen_catalog.only_column IS 'the column that a call without key_column means';

-- For a column that has no sequence to replace.
CREATE FUNCTION skgen_catalog.adopt_in_place(tbl regclass, key_column text, given_keyspace text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = on AS $$
DECLARE
    col pg_attribute := skgen_catalog.column_named(tbl, key_column);
    present record;
    keyspace text;
    settings text;
BEGIN
    SELECT * INTO present FROM skgen_catalog.key_columns(tbl) AS c
    WHERE c.key_column = adopt_in_place.key_column AND (c.draws OR c.key_check = 'adopted' AND NOT col.atthasdef)
    ORDER BY c.draws DESC;
    keyspace := coalesce(present.keyspace, given_keyspace);

    IF EXISTS (SELECT FROM skgen_catalog.related_attachments(tbl) AS a
               WHERE adopt_in_place.key_column IN (a.key_column, a.partition_column)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s is filled by an attachment', key_column, tbl),
            HINT = 'Call skgen_detach() first.';
    ELSIF present.keyspace IS NULL AND (col.atthasdef OR given_keyspace IS NULL) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s is not a serial or identity column', key_column, tbl),
            HINT = 'A column without a default can be adopted too, if you pass a keyspace.';
    ELSIF keyspace <> given_keyspace THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s already draws from keyspace "%s"', key_column, tbl, keyspace),
            HINT = 'Leave the keyspace out, or first call skgen_release() or drop the default.';
    END IF;

    IF present.key_check = 'adopted' AND present.owner_may_draw IS NULL THEN
        -- Its keyspace is missing, and comes back with the check.
        settings := present.settings;
        PERFORM skgen_catalog.drop_key_checks(ARRAY[tbl], key_column, 'adopted'::text, keyspace);
    ELSE
        settings := skgen_catalog.settings_for(keyspace, tbl, key_column, present.draws IS NOT TRUE);
    END IF;
    PERFORM skgen_catalog.add_key_check(tbl, key_column, keyspace, 'adopted'::text, settings);
    PERFORM skgen_catalog.pass_remote_keys(keyspace, tbl, key_column);
    PERFORM skgen_catalog.draw_by_default(tbl, key_column, keyspace, true) WHERE present.draws IS NOT TRUE;
    RETURN keyspace;
END
$$;
COMMENT ON FUNCTION skgen_catalog.adopt_in_place IS 'adopts a locked column that has no sequence';

CREATE FUNCTION @extschema@.skgen_adopt(tbl regclass, key_column text DEFAULT NULL, keyspace text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text := key_column;
    candidates text[];
    sequence regclass;
    locked regclass[];
    obstacle record;
BEGIN
    PERFORM skgen_catalog.require_own_table(tbl);
    PERFORM skgen_catalog.prepare_citus_for_ddl();
    IF wanted IS NULL THEN
        candidates := ARRAY(SELECT DISTINCT s.key_column FROM skgen_catalog.sequences_of(tbl) AS s);
        IF candidates = '{}' THEN
            candidates := ARRAY(SELECT c.key_column FROM skgen_catalog.key_columns(tbl) AS c WHERE c.draws);
        END IF;
        wanted := skgen_catalog.only_column(tbl, candidates, 'serial or identity'::text);
    END IF;
    PERFORM skgen_catalog.column_named(tbl, wanted);

    -- Refuse before holding anyone up, and look again after waiting.
    LOOP
        SELECT s.sequence INTO sequence FROM skgen_catalog.sequences_of(tbl) AS s WHERE s.key_column = wanted;
        SELECT * INTO obstacle FROM skgen_catalog.adoption_obstacle(sequence);
        IF obstacle.reason IS NOT NULL THEN
            RAISE USING ERRCODE = obstacle.state, HINT = obstacle.hint,
                MESSAGE = format('cannot adopt column "%s" of table %s, because %s', wanted, tbl, obstacle.reason);
        END IF;
        EXIT WHEN locked = ARRAY[sequence];
        locked := ARRAY[sequence];
        IF sequence IS NULL THEN
            PERFORM skgen_catalog.lock_together(skgen_catalog.family(ARRAY[tbl]));
        ELSE
            PERFORM skgen_catalog.lock_for_adoption(locked);
        END IF;
    END LOOP;

    IF sequence IS NULL THEN
        RETURN skgen_catalog.adopt_in_place(tbl, wanted, keyspace);
    END IF;
    RETURN skgen_catalog.replace_sequence(sequence, keyspace);
END
$$;
COMMENT ON FUNCTION @extschema@.skgen_adopt(regclass, text, text) IS
'Moves a serial or identity column to skgen, with all that share its sequence, and returns the keyspace''s name.
Without key_column, it takes the table''s one such column.  Without keyspace, it makes one.
The keys go on where they were, and a key that is stored in the column is never drawn.';

CREATE FUNCTION skgen_catalog.tables_in(schema text) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Its exact name, or else as regnamespace prints it.
    namespace oid := (SELECT oid FROM pg_namespace WHERE schema IN (nspname::text, quote_ident(nspname))
                      ORDER BY nspname::text <> schema LIMIT 1);
BEGIN
    IF schema IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'schema must not be null';
    ELSIF namespace IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema "%s" does not exist', schema);
    END IF;
    RETURN QUERY SELECT oid::regclass FROM pg_class WHERE relnamespace = namespace AND relkind IN ('r', 'p', 'f');
END
$$;
COMMENT ON FUNCTION skgen_catalog.tables_in IS 'the tables of a schema, which must exist';

CREATE FUNCTION @extschema@.skgen_adopt_schema(schema text, dry_run boolean DEFAULT false)
RETURNS TABLE (tbl regclass, key_column text, keyspace text, skipped text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sequences regclass[];
    work record;
BEGIN
    IF dry_run IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'dry_run must not be null';
    ELSIF NOT dry_run THEN
        PERFORM skgen_catalog.prepare_citus_for_ddl();
        sequences := ARRAY(SELECT DISTINCT s.sequence FROM skgen_catalog.tables_in(schema) AS t, skgen_catalog.sequences_of(t) AS s);
        PERFORM skgen_catalog.lock_for_adoption(
            ARRAY(SELECT s FROM unnest(sequences) AS s WHERE (skgen_catalog.adoption_obstacle(s)).reason IS NULL));
    END IF;

    FOR work IN
        WITH here AS (
            SELECT s.sequence, t AS tbl, s.key_column FROM skgen_catalog.tables_in(schema) AS t, skgen_catalog.sequences_of(t) AS s),
        reported AS (
            SELECT * FROM here
            UNION
            SELECT h.sequence, c.tbl, c.key_column FROM (SELECT DISTINCT sequence FROM here) AS h, skgen_catalog.columns_on(h.sequence) AS c)
        SELECT r.sequence, array_agg(r.tbl ORDER BY r.tbl::text, r.key_column) AS tables,
               array_agg(r.key_column ORDER BY r.tbl::text, r.key_column) AS columns
        FROM reported AS r
        -- A partitioned table stands for its partitions.
        WHERE NOT EXISTS (
            SELECT FROM reported AS parent JOIN pg_inherits ON inhparent = parent.tbl JOIN pg_class AS c ON c.oid = inhrelid
            WHERE c.relispartition AND (c.oid, parent.key_column, parent.sequence) = (r.tbl, r.key_column, r.sequence))
        GROUP BY r.sequence
        ORDER BY r.sequence::text COLLATE "C"
    LOOP
        skipped := (skgen_catalog.adoption_obstacle(work.sequence)).reason;
        IF skipped IS NOT NULL THEN
            keyspace := NULL;
        ELSIF dry_run THEN
            keyspace := skgen_catalog.keyspace_name_for(work.sequence);
        ELSE
            -- It may be newer than the locks.
            PERFORM skgen_catalog.lock_for_adoption(ARRAY[work.sequence]);
            keyspace := skgen_catalog.replace_sequence(work.sequence, NULL::text);
        END IF;
        RETURN QUERY SELECT c.tbl, c.name, keyspace, skipped FROM unnest(work.tables, work.columns) AS c (tbl, name);
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.skgen_adopt_schema(text, boolean) IS
'Adopts every serial and identity column of a schema that it can, and lists them all.
skipped is the reason why a column stays as it is, or NULL.  dry_run changes and locks nothing.';
