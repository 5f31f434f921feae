\set ECHO none
-- skgen_map on columns that have been adopted.
\i test/begin.psql

CREATE TABLE serial_dim (id bigserial PRIMARY KEY, code text UNIQUE);
CREATE TABLE identity_dim (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code text UNIQUE);
CREATE TABLE split_dim (id smallserial, code text UNIQUE) PARTITION BY LIST (code);
CREATE TABLE split_rest PARTITION OF split_dim DEFAULT;
CREATE TABLE dims AS SELECT unnest('{serial_dim,identity_dim,split_dim}'::regclass[]) AS tbl;
GRANT SELECT, INSERT ON serial_dim, identity_dim, split_dim, dims TO regress_other;

CREATE FUNCTION keys(tbl regclass, VARIADIC codes text[]) RETURNS bigint[] LANGUAGE sql
AS $$ SELECT array(SELECT skgen_map(tbl, 'id', code) FROM unnest(codes) AS code) $$;

SELECT is(keys(tbl, 'old'), '{1}', tbl || ' draws from its sequence') FROM dims;
SELECT FROM (SELECT count(skgen_adopt(tbl)) FROM dims) AS adopted;
SELECT is(keys(tbl, 'old', 'new', 'new'), '{1,2,2}', tbl || ' goes on from there') FROM dims;

SET ROLE regress_other;
SELECT is(keys(tbl, 'other'), '{3}', 'whoever may insert into ' || tbl || ' may map') FROM dims;
SET ROLE regress_owner;

INSERT INTO serial_dim VALUES (50, 'supplied');
SELECT is(keys('serial_dim', 'supplied', 'next'), '{50,51}', 'a supplied key is found, and not drawn');

-- The direct insert must run the CHECK that notes stored keys.
CREATE FUNCTION supply() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.id := NEW.code; RETURN NEW; END$$;
CREATE TRIGGER supply BEFORE INSERT ON serial_dim FOR EACH ROW WHEN (NEW.code IN ('900', '2000')) EXECUTE FUNCTION supply();
SELECT is(keys('serial_dim', '900'), '{900}', 'a trigger may supply the key');
SELECT is(keys('serial_dim', 'after'), '{901}', 'which the next statement does not draw');
SELECT gives(count(DISTINCT skgen_map('serial_dim', 'id', n)), '1500', 'nor does the same one')
FROM generate_series(2000, 3499) AS n;

SELECT FROM (SELECT count(skgen_release(tbl)::text) FROM dims) AS released;
SELECT is(keys('serial_dim', 'released'), ARRAY[currval('serial_dim_id_seq')], 'a released column draws from a sequence');

\i test/end.psql
