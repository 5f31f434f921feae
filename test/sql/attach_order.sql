-- An attachment that reads columns fires after the user's triggers, whatever they are called.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('k', minimum_value => -1, partitions => 4, partition_size => 1000);
CREATE FUNCTION set_tenant() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.tenant := 3; RETURN NEW; END';

CREATE FUNCTION add_trigger(name text, tbl text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER %I BEFORE INSERT ON %s FOR EACH ROW
                    WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION set_tenant()', name, tbl);
END $$;

-- Three attachments that must keep their order: "follower" reads "id".
CREATE FUNCTION outcome(name text, how text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    CREATE TABLE t (id bigint, follower bigint, tenant int, line int, day int) PARTITION BY LIST (day);
    CREATE TABLE part (LIKE t);
    INSERT INTO part VALUES (NULL, NULL, 3, 6, 1);
    IF how <> 'brought by a partition' THEN
        ALTER TABLE t ATTACH PARTITION part DEFAULT;
    END IF;
    IF how IN ('made first', 'brought by a partition') THEN
        PERFORM add_trigger(name, 'part');
    END IF;

    PERFORM skgen_attach('t', 'follower', 'k', related_key => 'id', related_keyspace => 'k');
    PERFORM skgen_attach('t', 'id', 'k', partition_from => 'tenant');
    PERFORM skgen_attach_line_numbers('t', 'line', '{tenant}');

    CASE how
        WHEN 'made later' THEN PERFORM add_trigger(name, 't');
        WHEN 'made on a partition' THEN PERFORM add_trigger(name, 'part');
        WHEN 'brought by a partition' THEN ALTER TABLE t ATTACH PARTITION part DEFAULT;
        WHEN 'renamed' THEN
            PERFORM add_trigger('a', 't');
            EXECUTE format('ALTER TRIGGER a ON t RENAME TO %I', name);
        ELSE NULL;
    END CASE;

    INSERT INTO t (tenant, day) VALUES (0, 1) RETURNING format('%s %s %s', id / 1000, follower / 1000, line) INTO result;
    DROP TABLE t;
    RETURN result;
END $$;

SELECT is(array_agg(outcome(name, how)), array_fill('3 3 7'::text, '{6}'), 'a trigger that is ' || how)
FROM unnest(ARRAY['made first', 'made later', 'made on a partition', 'brought by a partition', 'renamed']) AS how,
     unnest(ARRAY['zzz', U&'\00E9tablir', U&'\00FF\00FF', repeat(U&'\65E5\672C\8A9E', 7), U&'\+01F600', '}}']) AS name
GROUP BY how ORDER BY how;

CREATE TABLE plain (id bigint, other bigint, tenant int);
SELECT FROM skgen_attach('plain', 'id', 'k', partition_from => 'tenant');
SELECT FROM add_trigger('zzz', 'plain');
SELECT has_trigger('plain', '~skgen_001_id', 'a name that is late enough stays');

GRANT TRIGGER ON plain TO regress_other;
SET ROLE regress_other;
SELECT FROM add_trigger(U&'\00E9a', 'plain');
SET ROLE regress_owner;
DROP TRIGGER zzz ON plain;
SELECT results_eq('INSERT INTO plain (tenant) VALUES (0) RETURNING id::int / 1000', 'VALUES (3)', 'the trigger may be another role''s');

DROP TRIGGER U&"\00E9a" ON plain;
SELECT FROM skgen_attach('plain', 'other', 'k', related_key => 'id', related_keyspace => 'k');
SELECT results_eq('INSERT INTO plain (tenant) VALUES (2) RETURNING other::int / 1000', 'VALUES (2)',
                  'attachments keep their order once it has gone');

RESET ROLE;
ALTER EVENT TRIGGER skgen_keep_triggers_last DISABLE;
SELECT FROM add_trigger(U&'\00E9b', 'plain');
ALTER EVENT TRIGGER skgen_keep_triggers_last ENABLE ALWAYS;
SET ROLE regress_owner;
SELECT throws_ok('INSERT INTO plain (tenant) VALUES (0)', '55000', NULL, 'a trigger that went unnoticed stops the insert');
SELECT lives_ok((failure('INSERT INTO plain (tenant) VALUES (0)')).hint, 'and the hint runs');
SELECT results_eq('INSERT INTO plain (tenant) VALUES (0) RETURNING other::int / 1000', 'VALUES (3)', 'and mends it');

CREATE TABLE placed (id bigint, tenant int);
SELECT FROM skgen_attach('placed', 'id', 'k', partition_from => 'tenant');
SELECT FROM add_trigger('~then', 'placed');
SELECT results_eq('INSERT INTO placed (tenant) VALUES (1) RETURNING id::int / 1000, tenant', 'VALUES (1, 3)',
                  'a name that starts with a tilde is placed on purpose');
ALTER TRIGGER "~skgen_001_id" ON placed RENAME TO a_key;
SELECT FROM add_trigger(U&'\00E9c', 'placed');
SELECT results_eq('INSERT INTO placed (tenant) VALUES (1) RETURNING id::int / 1000', 'VALUES (1)',
                  'an attachment that the user has renamed keeps its place');

\i test/end.psql
