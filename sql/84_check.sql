-- skgen_check.  src/check finds all its problems but not_published.

CREATE FUNCTION skgen_catalog.find_problems()
    RETURNS TABLE (keyspace text, tbl regclass, key_column text, problem text, detail text, remedy text)
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_find_problems';
COMMENT ON FUNCTION skgen_catalog.find_problems() IS 'the rows of skgen_check, but for not_published';

-- The catalog can be added to a publication unless that would filter it.  Nor does
-- PostgreSQL add a schema beside a column list.
CREATE FUNCTION skgen_catalog.publications()
    RETURNS TABLE (publication name, tables oid[], lacks text, can_add boolean)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p.pubname,
           ARRAY(SELECT c.oid FROM unnest(published) AS t JOIN pg_class AS c ON c.oid = t
                 WHERE c.relnamespace <> 'skgen_catalog'::regnamespace),
           CASE WHEN NOT published && skgen.extconfig THEN 'skgen_catalog'
                WHEN NOT every_change THEN 'some kinds of change to skgen_catalog'
                WHEN filtered && skgen.extconfig THEN 'some rows or columns of skgen_catalog'
                ELSE (SELECT string_agg(t::regclass::text, ', ' ORDER BY t::regclass::text)
                      FROM unnest(skgen.extconfig) AS t WHERE t <> ALL (published))
           END,
           every_change AND NOT filtered && skgen.extconfig
               AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prattrs IS NOT NULL)
    FROM pg_extension AS skgen, pg_publication AS p,
    LATERAL (
        SELECT ARRAY(SELECT relid FROM pg_get_publication_tables(p.pubname::text)),
               ARRAY(SELECT prrelid FROM pg_publication_rel
                     WHERE prpubid = p.oid AND num_nonnulls(prqual, prattrs) > 0),
               p.pubinsert AND p.pubupdate AND p.pubdelete
        OFFSET 0
    ) AS facts (published, filtered, every_change)
    WHERE skgen.extname = 'skgen'
$$;
COMMENT ON FUNCTION skgen_catalog.publications() IS
    'each publication with its tables outside the catalog, and what it lacks of the catalog, or NULL';

-- We cannot see which publications a subscription combines.  One that has the catalog
-- and nothing else is taken to go with all the others.
CREATE FUNCTION skgen_catalog.find_unpublished()
    RETURNS TABLE (keyspace text, tbl regclass, key_column text, problem text, detail text, remedy text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH publications AS (
        SELECT * FROM skgen_catalog.publications()
    ), lacking AS (
        SELECT * FROM publications
        WHERE lacks IS NOT NULL AND tables <> '{}'
          AND NOT EXISTS (SELECT FROM publications WHERE lacks IS NULL AND tables = '{}')
    ), columns AS (
        SELECT c.keyspace, c.tbl, c.key_column FROM @extschema@.skgen_columns AS c
        UNION
        SELECT a.keyspace, a.tbl, a.key_column FROM @extschema@.skgen_attachments AS a
        WHERE a.keyspace IS NOT NULL
    ), found AS (
        SELECT c.*, l.publication, l.lacks, l.can_add
        FROM (SELECT publication, lacks, can_add, unnest(tables) AS member FROM lacking) AS l,
             LATERAL (SELECT l.member UNION SELECT relid::oid FROM pg_partition_ancestors(l.member)) AS t (relid)
             JOIN columns AS c ON c.tbl::oid = t.relid
        UNION
        -- Statements draw from the other keyspaces, into any table.
        SELECT k.keyspace, NULL, NULL, l.publication, l.lacks, l.can_add
        FROM lacking AS l, skgen_catalog.list_keyspaces() AS k
        WHERE (k.kind = 'series' OR k.last_offset IS NOT NULL)
          AND NOT EXISTS (SELECT FROM columns AS c WHERE c.keyspace = k.keyspace)
          AND NOT EXISTS (SELECT FROM publications WHERE lacks IS NULL)
    )
    SELECT f.keyspace, f.tbl, f.key_column, 'not_published',
           format('Publication "%s" lacks %s, so a subscriber will not know how far the keyspace has got.',
                  publication, lacks),
           CASE WHEN can_add THEN format('ALTER PUBLICATION %I ADD TABLES IN SCHEMA skgen_catalog;', publication)
                ELSE 'CREATE PUBLICATION skgen_catalog FOR TABLES IN SCHEMA skgen_catalog;' END
    FROM found AS f
    WHERE EXISTS (SELECT FROM lacking)
$$;
COMMENT ON FUNCTION skgen_catalog.find_unpublished() IS 'the rows of skgen_check for not_published';

CREATE FUNCTION @extschema@.skgen_check()
    RETURNS TABLE (keyspace text, tbl regclass, key_column text, problem text, detail text, remedy text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM (
        SELECT * FROM skgen_catalog.find_problems()
        UNION
        SELECT * FROM skgen_catalog.find_unpublished()
    ) AS p
    ORDER BY p.keyspace COLLATE "C", p.tbl::text COLLATE "C", p.key_column COLLATE "C", p.problem, p.detail
$$;
COMMENT ON FUNCTION @extschema@.skgen_check() IS
'A row for each thing that will go wrong with the keyspaces and tables that you may see; none if all is well.
problem is behind, missing_keyspace, no_right, narrow_column, nearly_full, not_published, hash_collisions or stray_key.
remedy is SQL, or a comment where no statement will do. Read it before you run it.';
