-- lastval() after an insert that drew its key.
\set ECHO none
\i test/begin.psql
\i test/columns.psql

CREATE TABLE other (id serial);
CREATE TABLE adopted (id bigserial PRIMARY KEY, note text UNIQUE);
SELECT FROM setval('adopted_id_seq', 100), skgen_adopt('adopted');
SELECT FROM skgen_create('k', minimum_value => -500);
CREATE TABLE plain (id bigint DEFAULT skgen_next('k', 0));
CREATE TABLE attached (id int);
CREATE TABLE routed (id bigint) PARTITION BY RANGE (id);
CREATE TABLE routed_1 PARTITION OF routed DEFAULT;
SELECT FROM skgen_attach('attached', 'id', 'k');
SELECT FROM skgen_attach('routed', 'id', 'k');

-- The session's first call finds the key still to be stored.
INSERT INTO plain VALUES (skgen_next('k', 1));
BEGIN READ ONLY;
SELECT is(lastval(), 8589934093, 'the first call, in a read-only transaction');
SELECT fails('25006', $$nextval('other_id_seq')$$);
COMMIT;

CREATE FUNCTION after(statement text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('other_id_seq', 6);
    INSERT INTO other DEFAULT VALUES;
    EXECUTE statement;
    RETURN lastval();
END $$;

SELECT is(after(statement), expected::bigint, statement) FROM (VALUES
    ('INSERT INTO adopted DEFAULT VALUES', 101),
    ('INSERT INTO adopted (note) SELECT g FROM generate_series(1, 3) AS g', 104),
    ('WITH new AS (INSERT INTO adopted DEFAULT VALUES RETURNING id) SELECT FROM new', 105),
    ('WITH unread AS (INSERT INTO adopted DEFAULT VALUES) SELECT', 106),
    ('MERGE INTO adopted USING (SELECT) AS s ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES', 107),
    ('INSERT INTO plain DEFAULT VALUES', -499),
    ('INSERT INTO attached DEFAULT VALUES', -498),
    ('INSERT INTO routed DEFAULT VALUES', -497),
    ('INSERT INTO plain VALUES (skgen_next(''k''))', -496),
    ('INSERT INTO adopted VALUES (110)', 7),
    ('SELECT skgen_next(''k'')', 7),
    ('SELECT skgen_next(''k''); INSERT INTO other DEFAULT VALUES', 8),
    ('INSERT INTO adopted DEFAULT VALUES; INSERT INTO other DEFAULT VALUES', 8)
) AS cases (statement, expected);

INSERT INTO adopted DEFAULT VALUES;
SELECT gives((lastval(), currval('other_id_seq')), '(112,8)', 'it outlasts the transaction, and currval is untouched');
SELECT is(last_value, 0::bigint, 'the sequence behind it shows no key') FROM skgen_catalog.last_key;
SELECT fails('42501', $$nextval('skgen_catalog.last_key')$$);

CREATE TABLE seen (id bigint DEFAULT skgen_next('k'), value bigint);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seen (value) VALUES (lastval());
    RETURN NEW;
END $$;
CREATE TRIGGER after AFTER INSERT ON adopted FOR EACH ROW EXECUTE FUNCTION audit();
INSERT INTO adopted DEFAULT VALUES;
SELECT gives((lastval(), value), '(113,113)', 'an AFTER trigger sees it, and its own insert does not replace it') FROM seen;
DROP TRIGGER after ON adopted;
CREATE TRIGGER before BEFORE INSERT ON adopted FOR EACH ROW EXECUTE FUNCTION audit();
INSERT INTO adopted DEFAULT VALUES;
SELECT is(lastval(), 114::bigint, 'nor does that of a BEFORE trigger');

\i test/end.psql
