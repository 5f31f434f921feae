-- The CHECK constraint that notes a column's stored keys, and the list of such columns.
-- src/stored/key_check.c describes its form.

CREATE FUNCTION skgen_catalog.attached_key(keyspace text, key anyelement, tableoid oid) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_note_key';
COMMENT ON FUNCTION skgen_catalog.attached_key IS
    'always true; keeps a key that is stored in an attached column from being drawn';

CREATE FUNCTION skgen_catalog.adopted_key(keyspace text, key anyelement, tableoid oid) RETURNS boolean
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_note_key';
COMMENT ON FUNCTION skgen_catalog.adopted_key(text, anyelement, oid) IS
    'always true; keeps a key that is stored in an adopted column from being drawn';

CREATE FUNCTION skgen_catalog.adopted_key(keyspace text, key anyelement, tableoid oid, settings text)
    RETURNS boolean LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_note_key';
COMMENT ON FUNCTION skgen_catalog.adopted_key(text, anyelement, oid, text) IS
    'the same, for a column that was not a plain serial';

CREATE FUNCTION skgen_catalog.key_group(key bigint, starting_value bigint, partition_size bigint, ceiling bigint)
    RETURNS bigint LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'skgen_key_group';
COMMENT ON FUNCTION skgen_catalog.key_group IS 'what skgen_sync groups keys by';

CREATE FUNCTION skgen_catalog.key_ceiling(type oid) RETURNS bigint
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_key_ceiling';
COMMENT ON FUNCTION skgen_catalog.key_ceiling IS
    'the highest key that a type or domain can hold, or NULL if it is not a type for keys';

CREATE FUNCTION skgen_catalog.require_draw(keyspace text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_require_draw';
COMMENT ON FUNCTION skgen_catalog.require_draw IS 'raises what a draw by the caller would';

-- Not UNLOGGED: in many minor releases, such a sequence is damaged on a promoted standby.
CREATE SEQUENCE skgen_catalog.last_key MINVALUE -9223372036854775808 START 0 CYCLE CACHE 64;
COMMENT ON SEQUENCE skgen_catalog.last_key IS 'the means by which an insert sets lastval()';

CREATE FUNCTION skgen_catalog.key_columns(of_table regclass DEFAULT NULL, of_keyspace text DEFAULT NULL)
RETURNS TABLE (
    tbl regclass,
    key_column text,
    keyspace text,
    draws boolean,              -- its default is skgen_next(keyspace)
    default_id oid,             -- its own default, if that names the keyspace
    key_check text,             -- 'adopted', 'attached' or NULL
    constraint_id oid,
    settings text,
    owner_may_draw boolean,     -- these two are NULL if the keyspace is missing
    keyspace_is_adopted boolean)
LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'skgen_key_columns';
COMMENT ON FUNCTION skgen_catalog.key_columns IS
    'the columns whose default or key check names a keyspace: of a table, or else of a keyspace, or else all';

CREATE FUNCTION skgen_catalog.family(tables regclass[]) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE tree (member, depth) AS (
        SELECT unnest(tables)::oid, 0
        UNION
        SELECT inhrelid, depth + 1 FROM tree JOIN pg_inherits ON inhparent = member)
    SELECT ARRAY(SELECT member::regclass FROM tree GROUP BY member ORDER BY max(depth), member)
$$;
COMMENT ON FUNCTION skgen_catalog.family IS 'some tables and their descendants, parents first';

CREATE FUNCTION skgen_catalog.fitted_name(stem text, ending text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- A cast to name cuts off whole characters.
    SELECT substr((ending || stem)::name::text, length(ending) + 1) || ending
$$;
COMMENT ON FUNCTION skgen_catalog.fitted_name IS 'as much of a stem as fits in a name, and an ending';

-- An event trigger then marks it valid, creates its keyspace if it is an adopted
-- column's, and passes the keys that are there.
CREATE FUNCTION skgen_catalog.add_key_check(tbl regclass, key_column text, keyspace text, kind text, settings text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stem text := (SELECT relname FROM pg_class WHERE oid = tbl) || '_' || key_column;
    members oid[] := skgen_catalog.family(ARRAY[tbl]);
    chosen text := skgen_catalog.fitted_name(stem, '_skgen'::text);
    attempt integer := 1;
BEGIN
    -- A copy made with LIKE, or a partition that was detached, has one already.
    IF EXISTS (SELECT FROM skgen_catalog.key_columns(tbl) AS c
               WHERE (c.key_column, c.keyspace, c.key_check)
                   = (add_key_check.key_column, add_key_check.keyspace, kind)) THEN
        RETURN;
    END IF;

    WHILE EXISTS (SELECT FROM pg_constraint WHERE conname = chosen::name AND conrelid = ANY (members)) LOOP
        attempt := attempt + 1;
        chosen := skgen_catalog.fitted_name(stem, '_skgen' || attempt);
    END LOOP;

    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I '
                   'CHECK (skgen_catalog.%I(%L::text, %I, tableoid%s) IS NOT FALSE) NOT VALID',
                   tbl, chosen, kind || '_key', keyspace, key_column,
                   ', ' || quote_literal(nullif(settings, '')) || '::text');
END
$$;
COMMENT ON FUNCTION skgen_catalog.add_key_check IS 'gives a column the CHECK that notes its stored keys';

CREATE FUNCTION skgen_catalog.pass_stored_keys(keyspace text, tbl regclass, key_column text) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'skgen_pass_stored_keys';
COMMENT ON FUNCTION skgen_catalog.pass_stored_keys IS 'skgen_sync, but for stray keys';

CREATE FUNCTION skgen_catalog.pass_remote_keys(keyspace text, tbl regclass, key_column text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT count(skgen_catalog.pass_stored_keys(keyspace, member, key_column))
    FROM unnest(skgen_catalog.family(ARRAY[tbl])) AS member JOIN pg_class AS c ON c.oid = member AND c.relkind = 'f'
$$;
COMMENT ON FUNCTION skgen_catalog.pass_remote_keys IS
    'passes the keys in a table''s foreign partitions, which a new key check does not read';

CREATE FUNCTION skgen_catalog.add_missing_key_checks(of_table regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM skgen_catalog.add_key_check(a.tbl, a.key_column, a.keyspace, 'attached'::text, NULL::text)
    FROM skgen_catalog.attachments(of_table) AS a JOIN pg_class AS c ON c.oid = a.tbl
    WHERE a.strategy <> 'line_numbers' AND NOT pg_is_other_temp_schema(c.relnamespace);
END
$$;
COMMENT ON FUNCTION skgen_catalog.add_missing_key_checks IS
    'completes the attachments of a table, or of all for NULL, that came as a bare trigger';

CREATE FUNCTION skgen_catalog.drop_key_checks(tables regclass[], key_column text, kind text, keyspace text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member regclass;
    name name;
BEGIN
    -- A child keeps one that it had before it became a child.
    FOREACH member IN ARRAY skgen_catalog.family(tables) LOOP
        LOOP
            SELECT k.conname INTO name
            FROM skgen_catalog.key_columns(member) AS c JOIN pg_constraint AS k ON k.oid = c.constraint_id
            WHERE (c.key_column, c.key_check, c.keyspace) = (drop_key_checks.key_column, kind, drop_key_checks.keyspace)
              AND k.coninhcount = 0;
            EXIT WHEN NOT FOUND;
            EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', member, name);
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION skgen_catalog.drop_key_checks IS 'undoes add_key_check';

CREATE FUNCTION skgen_catalog.before_column_ddl() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_before_ddl';
COMMENT ON FUNCTION skgen_catalog.before_column_ddl IS
    'gives a new partition its key checks, and makes way for a restored keyspace';

CREATE FUNCTION skgen_catalog.after_column_ddl() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_after_ddl';
COMMENT ON FUNCTION skgen_catalog.after_column_ddl IS
    'passes the keys of a column that gets a keyspace, and keeps adopted keyspaces in step with their columns';

CREATE EVENT TRIGGER skgen_key_columns_start ON ddl_command_start EXECUTE FUNCTION skgen_catalog.before_column_ddl();
CREATE EVENT TRIGGER skgen_key_columns_end ON ddl_command_end EXECUTE FUNCTION skgen_catalog.after_column_ddl();
ALTER EVENT TRIGGER skgen_key_columns_start ENABLE ALWAYS;
ALTER EVENT TRIGGER skgen_key_columns_end ENABLE ALWAYS;

CREATE FUNCTION skgen_catalog.columns_with_keys(of_keyspace text DEFAULT NULL)
RETURNS TABLE (tbl regclass, key_column text, keyspace text, kind text)
LANGUAGE sql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp AS $$
    WITH every AS (
        SELECT DISTINCT ON (tbl, key_column, keyspace) *
        FROM (SELECT tbl, key_column, keyspace, 'attached', 1
              FROM skgen_catalog.attachments()
              WHERE strategy <> 'line_numbers' AND keyspace = coalesce(of_keyspace, keyspace)
              UNION ALL
              SELECT tbl, key_column, keyspace, CASE key_check WHEN 'adopted' THEN key_check ELSE 'default' END, 2
              FROM skgen_catalog.key_columns(NULL::regclass, of_keyspace)
              WHERE draws OR key_check = 'adopted' AND skgen_catalog.key_ceiling((
                  SELECT atttypid FROM pg_attribute WHERE (attrelid, attname) = (tbl, key_column::name))) IS NOT NULL
             ) AS found (tbl, key_column, keyspace, kind, precedence)
        ORDER BY tbl, key_column, keyspace, precedence)
    SELECT tbl, key_column, keyspace, kind
    FROM every AS e JOIN pg_class AS c ON c.oid = tbl
    WHERE c.relkind IN ('r', 'p', 'f') AND NOT pg_is_other_temp_schema(c.relnamespace)
      AND NOT (c.relispartition AND (e.tbl::oid, e.key_column, e.keyspace) IN (
          SELECT inhrelid, p.key_column, p.keyspace FROM pg_inherits JOIN every AS p ON p.tbl = inhparent))
$$;
COMMENT ON FUNCTION skgen_catalog.columns_with_keys IS
    'the rows of skgen_columns, whoever asks: it shows no more than PostgreSQL''s catalogs do';

CREATE VIEW @extschema@.skgen_columns AS
SELECT c.tbl, c.key_column, c.keyspace, c.kind
FROM skgen_catalog.columns_with_keys() AS c
WHERE pg_catalog.has_any_column_privilege(c.tbl, 'SELECT, INSERT')
   OR pg_catalog.pg_has_role('pg_monitor', 'USAGE')
   OR c.keyspace IN (SELECT k.keyspace FROM @extschema@.skgen_keyspaces AS k);
COMMENT ON VIEW @extschema@.skgen_columns IS
'The columns that get keys from a keyspace, of the tables and keyspaces that you may use.
kind is default, adopted or attached.  A partitioned table stands for its partitions.';

CREATE FUNCTION @extschema@.skgen_sync(keyspace text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col record;
    moved bigint := 0;
BEGIN
    PERFORM skgen_catalog.require_draw(keyspace);
    FOR col IN
        SELECT c.tbl, c.key_column, t.relowner
        FROM skgen_catalog.columns_with_keys(keyspace) AS c
        JOIN pg_class AS t ON t.oid = c.tbl
        WHERE skgen_catalog.key_ceiling((skgen_catalog.column_named(c.tbl, c.key_column)).atttypid) IS NOT NULL
        ORDER BY c.tbl, c.key_column
    LOOP
        -- Anyone can name the keyspace in a table of their own.
        IF pg_has_role(col.relowner, 'USAGE') OR EXISTS (
            SELECT FROM skgen_catalog.key_columns(col.tbl) AS c
            WHERE c.keyspace = skgen_sync.keyspace AND c.owner_may_draw)
        THEN
            moved := moved + @extschema@.skgen_sync(keyspace, col.tbl, col.key_column);
        ELSE
            RAISE WARNING USING
                MESSAGE = format('skipping table %s, whose owner may not draw from keyspace "%s"', col.tbl, keyspace),
                HINT = 'Grant the keyspace to that role, or name the table in the call.';
        END IF;
    END LOOP;
    RETURN moved;
END
$$;
COMMENT ON FUNCTION @extschema@.skgen_sync(text) IS
'Calls skgen_sync for each column of a keyspace in skgen_columns, and adds up the results.';
