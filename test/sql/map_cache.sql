\set ECHO none
-- What a call site of skgen_map remembers is never stale, and stays within work_mem.
\i test/begin.psql

CREATE TABLE dim (id serial PRIMARY KEY, code int, live boolean DEFAULT true);
CREATE UNIQUE INDEX dim_code ON dim (code) WHERE live;

-- One call site, which lasts as long as the transaction.
CREATE FUNCTION key_of(code int) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN skgen_map('dim', 'id', code);
END
$$;

BEGIN;
SELECT gives(ARRAY[key_of(1), key_of(1)], '{1,1}', 'a row is remembered');
DELETE FROM dim;
SELECT gives(key_of(1), '2', 'until it is deleted');
UPDATE dim SET id = 50;
SELECT gives(key_of(1), '50', 'or gets another key');
UPDATE dim SET code = 2;
SELECT gives(ARRAY[key_of(1), key_of(2)], '{3,50}', 'or another natural key');
UPDATE dim SET live = false;
SELECT gives(key_of(1), '4', 'or leaves the predicate');
SAVEPOINT s;
SELECT FROM key_of(3);
ROLLBACK TO s;
SELECT gives(key_of(3), '6', 'or is rolled back');
TRUNCATE dim;
SELECT gives(key_of(3), '7', 'or its table is truncated');
ALTER TABLE dim ADD COLUMN note text DEFAULT 'old', ALTER code TYPE bigint;
ALTER TABLE dim ALTER note SET DEFAULT 'new';
SELECT gives(ARRAY[key_of(3), key_of(4)], '{7,8}', 'the table may be rewritten between calls');
SELECT gives(ARRAY(SELECT note FROM dim ORDER BY id), '{old,new}', 'and a new default applies');
CREATE INDEX dim_note ON dim (note);
SELECT FROM key_of(5);
SET LOCAL enable_seqscan = off;
SELECT gives(count(*), '2', 'a new index gets the new rows') FROM dim WHERE note = 'new';
COMMIT;

CREATE FUNCTION truncates(code int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE fragile;
    RETURN true;
END
$$;
CREATE DOMAIN restless AS int CHECK (VALUE = 1 OR truncates(VALUE));
CREATE TABLE fragile (id serial, code restless UNIQUE);
SELECT fails('55006', $$skgen_map('fragile', 'id', n) FROM generate_series(1, 2) AS n$$);

-- These two have the same 32-bit hash.
TRUNCATE dim RESTART IDENTITY;
CREATE TABLE words (id serial, word text UNIQUE);
SELECT min(n), max(n) FROM generate_series(1, 200000) AS n GROUP BY hashtext(n::text) HAVING count(*) = 2 LIMIT 1 \gset
SELECT gives(ARRAY(SELECT skgen_map('words', 'id', n) FROM unnest(ARRAY[:min, :max, :min, :max]) AS n), '{1,2,1,2}',
             'values whose hashes collide keep their own keys');

-- A seeded mix of calls, deletes, updates and rollbacks, all within one statement.
CREATE FUNCTION disturb(code int, dice float8) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF dice < 0.05 THEN
        DELETE FROM dim WHERE dim.code = disturb.code AND live;
    ELSIF dice < 0.10 THEN
        UPDATE dim SET live = dice < 0.08, id = DEFAULT WHERE dim.code = disturb.code AND live;
    ELSIF dice < 0.101 THEN
        PERFORM key_of(code + 1000), 1 / (code - code);
    END IF;
    RETURN true;
EXCEPTION WHEN division_by_zero THEN
    RETURN true;
END
$$;
CREATE FUNCTION stored_key(code int) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM dim WHERE dim.code = stored_key.code AND live);
END
$$;
SELECT FROM setseed(0.4);
SELECT gives(count(*) FILTER (WHERE CASE WHEN disturb(code, random())
                                         THEN skgen_map('dim', 'id', code) = stored_key(code) END),
             '10000', 'every answer is what a query would give just then')
FROM (SELECT (random() * 600)::int FROM generate_series(1, 10000)) AS calls (code);

CREATE TEMP TABLE brief (id serial, code int UNIQUE, filler char(500) DEFAULT '');
SELECT gives(count(*) FILTER (WHERE skgen_map('brief', 'id', n % 100) = n % 100 + 1), '300',
             'a temporary table, whose buffers are private, is served too')
FROM generate_series(0, 299) AS n;

-- Enough known rows that the table is scanned for hints.
TRUNCATE dim;
INSERT INTO dim (code, live) SELECT n, live FROM generate_series(1, 30000) AS n, unnest('{t,f}'::boolean[]) AS live;
ANALYZE dim;
SELECT gives(count(*) FILTER (WHERE skgen_map('dim', 'id', code) = id), '30000', 'a long load finds every row') FROM dim WHERE live;

RESET ROLE;
CREATE FUNCTION executor_bytes() RETURNS numeric LANGUAGE sql VOLATILE AS
$$ SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name IN ('ExecutorState', 'ExprContext', 'TopTransactionContext') $$;
CREATE FUNCTION growth(first int) RETURNS numeric LANGUAGE sql AS $$
    SELECT max(bytes) - min(bytes)
    FROM (SELECT CASE WHEN skgen_map('dim', 'id', n) > 0 AND (n - first) % 29000 = 10 THEN executor_bytes() END
          FROM (SELECT generate_series(first, first + 29999)) AS s (n)) AS samples (bytes)
$$;
SET work_mem = '128kB';
SELECT cmp_ok(growth(1), '<=', 131072::numeric, 'known rows take no more than work_mem');
SELECT cmp_ok(growth(58001), '<=', 131072::numeric, 'nor do new rows');
SET work_mem = '4MB';
SELECT cmp_ok(growth(1), '>', 131072::numeric, 'though more is used if it is allowed');

\i test/end.psql
