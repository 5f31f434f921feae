\set ECHO none
-- skgen_map under privileges and row security.
\i test/begin.psql

SELECT FROM skgen_create('k', partitions => 1, minimum_value => 0);
CREATE TABLE dim (id bigint PRIMARY KEY, code text, live boolean DEFAULT true, secret text);
CREATE UNIQUE INDEX ON dim (code) WHERE live;
SELECT FROM skgen_attach('dim', 'id', 'k');
INSERT INTO dim (code) VALUES ('known');

-- One call site, whoever calls.
CREATE FUNCTION outcome(tbl regclass, code text, who text DEFAULT 'regress_other') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    key bigint;
BEGIN
    PERFORM set_config('role', who, true);
    key := skgen_map(tbl, 'id', code);
    SET LOCAL ROLE regress_owner;
    RETURN key;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END
$$;

BEGIN;
SELECT is(ARRAY[outcome('dim', 'known', 'regress_owner'), outcome('dim', 'known')], '{1,42501}',
          'one role''s rights do not serve the next');
GRANT SELECT (id, code) ON dim TO regress_other;
SELECT is(outcome('dim', 'known'), '42501', 'the predicate''s columns are read too');
GRANT SELECT (live) ON dim TO regress_other;
SELECT is(ARRAY[outcome('dim', 'known'), outcome('dim', 'new')], '{1,42501}', 'SELECT is enough to find, but not to insert');
GRANT INSERT (code) ON dim TO regress_other;
SELECT is(outcome('dim', 'new'), '2', 'INSERT on the natural key is enough, with no grant on an attached keyspace');
REVOKE SELECT (id) ON dim FROM regress_other;
SELECT is(outcome('dim', 'new'), '42501', 'a revoke holds at once');
COMMIT;

CREATE TABLE by_default (id bigint DEFAULT skgen_next('k', 0), code text UNIQUE);
GRANT ALL ON by_default TO regress_other;
SELECT is(outcome('by_default', 'a'), '42501', 'a default draws with the caller''s right');

RESET ROLE;
CREATE SCHEMA closed AUTHORIZATION regress_owner;
SET ROLE regress_owner;
CREATE TABLE closed.dim (id int DEFAULT 1, code text UNIQUE);
GRANT ALL ON closed.dim TO regress_other;
SELECT is(outcome('closed.dim', 'a'), '42501', 'an OID is no way into a schema');

CREATE TABLE split (id bigint, code text UNIQUE) PARTITION BY HASH (code);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT FROM skgen_attach('split', 'id', 'k');
GRANT SELECT, INSERT ON split TO regress_other;
SELECT is(ARRAY[outcome('split', 'a'), outcome('split', 'a'), outcome('split_0', 'a')], '{3,3,42501}',
          'rights on a partitioned table serve through it alone');

-- Row security, on an index with an expression and a predicate.
CREATE FUNCTION tidy(text) RETURNS text LANGUAGE sql IMMUTABLE RETURN lower(btrim($1));
CREATE TABLE "Guarded" (id serial, code varchar(20), tenant text DEFAULT current_user, live boolean DEFAULT true);
CREATE UNIQUE INDEX ON "Guarded" (tidy(code)) WHERE live;
INSERT INTO "Guarded" (code, tenant, live)
VALUES ('hidden', 'nobody', true), ('mine', 'regress_other', false), ('mine', 'regress_other', true);
GRANT SELECT, INSERT ON "Guarded" TO regress_other;
GRANT USAGE ON "Guarded_id_seq" TO regress_other;
CREATE POLICY own ON "Guarded" USING (tenant = current_user) WITH CHECK (code <> 'banned');

BEGIN;
SELECT is(outcome('"Guarded"', 'hidden'), '1', 'a policy does nothing until row security is enabled');
ALTER TABLE "Guarded" ENABLE ROW LEVEL SECURITY;
SELECT is(ARRAY[outcome('"Guarded"', ' MINE'), outcome('"Guarded"', 'New'), outcome('"Guarded"', 'new ')], '{3,4,4}',
          'visible rows are found as the index compares them');
SELECT is(ARRAY[outcome('"Guarded"', 'hidden', 'regress_owner'), outcome('"Guarded"', 'hidden')], '{1,23505}',
          'a hidden row gives the error of an INSERT, and not its key');
SELECT is(outcome('"Guarded"', 'banned'), '42501', 'a new row must pass the policy');
ALTER TABLE "Guarded" ALTER tenant SET DEFAULT 'nobody';
SELECT is(outcome('"Guarded"', 'unseen'), '42501', 'and be visible');
ALTER TABLE "Guarded" ALTER tenant SET DEFAULT current_user, ALTER live SET DEFAULT false;
SELECT is(outcome('"Guarded"', 'outside'), '55000', 'and be inside the predicate');
ALTER TABLE "Guarded" FORCE ROW LEVEL SECURITY, ALTER live SET DEFAULT true;
SELECT is(outcome('"Guarded"', 'hidden', 'regress_owner'), '23505', 'FORCE binds the owner');
SET LOCAL row_security = off;
SELECT is(outcome('"Guarded"', 'mine'), '42501', 'row_security = off fails as a query does');
COMMIT;

CREATE FUNCTION closed.tidy(text) RETURNS text LANGUAGE sql IMMUTABLE RETURN 'planted';
CREATE FUNCTION closed.always(text, text) RETURNS boolean LANGUAGE sql RETURN true;
CREATE OPERATOR closed.= (FUNCTION = closed.always, LEFTARG = text, RIGHTARG = text);
BEGIN;
SELECT outcome('"Guarded"', 'own', 'regress_owner') AS own \gset
SET LOCAL search_path = closed, public, pg_catalog;
SELECT ARRAY[outcome('"Guarded"', 'own', 'regress_owner'), outcome('"Guarded"', 'next', 'regress_owner')] AS both \gset
COMMIT;
SELECT is(:'both', format('{%s,%s}', :own, :own + 1), 'search_path does not change what is compared');

-- Domains over types whose operators are polymorphic, or that have a default length.
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE couple AS (x int, y int);
CREATE FUNCTION keys_under_policy(base text, first text, second text) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    keys bigint[];
BEGIN
    EXECUTE format('CREATE DOMAIN inner_domain AS %s', base);
    CREATE DOMAIN outer_domain AS inner_domain;
    CREATE TABLE typed (id serial, value outer_domain UNIQUE);
    CREATE POLICY open ON typed USING (true);
    ALTER TABLE typed ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    EXECUTE format($q$SELECT ARRAY[skgen_map('typed', 'id', %1$L), skgen_map('typed', 'id', %2$L),
                                   skgen_map('typed', 'id', %1$L)]$q$, first, second) INTO keys;
    DROP TABLE typed;
    DROP DOMAIN outer_domain, inner_domain;
    RETURN keys;
END
$$;
SELECT is(keys_under_policy(base, first, second), '{1,2,1}', 'row security and a domain over ' || base)
FROM (VALUES ('mood', 'calm', 'cross'), ('mood[]', '{calm}', '{cross}'), ('couple', '(1,)', '(1,2)'),
             ('int4range', '[1,2)', '[1,3)'), ('int4multirange', '{}', '{[1,2)}'), ('char(2)', 'ab', 'ac'),
             ('bit(2)', '10', '11'), ('varchar(2)', 'ab', 'ac')) AS v (base, first, second);

\i test/end.psql
