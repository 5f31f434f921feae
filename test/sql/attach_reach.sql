-- Attaching looks at all the partitions that the strategy can choose.
\set ECHO none
\i test/begin.psql

SELECT FROM skgen_create('open') AS a, skgen_create('four', partitions => 4) AS b, skgen_create('one', partitions => 1) AS c,
            skgen_create('small', partitions => 4, key_bits => 31) AS d, skgen_create('dense', partition_size => 1000000) AS e,
            skgen_create('many', partitions => 40000, partition_size => 60000) AS f,
            skgen_create('high', first_partition => 1) AS g,
            skgen_create('low', partitions => 2, minimum_value => -9000000000, partition_size => 1000) AS h;
CREATE DOMAIN small_key AS int;
CREATE TABLE single (id int PRIMARY KEY DEFAULT skgen_next('one'));
CREATE TABLE spread (id bigint PRIMARY KEY DEFAULT skgen_next('four'));
CREATE TABLE t (narrow int, typed small_key, wide bigint, part smallint, n int, tiny smallint,
                single int REFERENCES single, spread bigint REFERENCES spread);

CREATE FUNCTION attaching(arguments text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT skgen_attach(''t'', %s)', arguments);
    RAISE USING ERRCODE = 'UNDO0';
EXCEPTION WHEN OTHERS THEN
    RETURN replace(SQLSTATE, 'UNDO0', 'accepted');
END $$;

SELECT is(attaching(arguments), expected, arguments || ': ' || expected) FROM (VALUES
    ($$'narrow', 'four'$$, '22003'), ($$'typed', 'four', key_by => '{n}'$$, '22003'),
    ($$'narrow', 'four', partition_from => 'n'$$, '22003'), ($$'narrow', 'open', partition_from => 'n'$$, '22003'),
    ($$'narrow', 'open', parent => 'spread'$$, '22003'),
    ($$'narrow', 'open', related_key => 'spread', related_keyspace => 'four'$$, '22003'),
    ($$'narrow', 'high'$$, '22003'), ($$'narrow', 'low'$$, '22003'), ($$'narrow', 'many', partition_from => 'n'$$, '22003'),
    ($$'wide', 'many', partition_column => 'part'$$, '22003'),
    ($$'narrow', 'open'$$, 'accepted'), ($$'narrow', 'one'$$, 'accepted'), ($$'narrow', 'small', key_by => '{n}'$$, 'accepted'),
    ($$'narrow', 'dense', partition_from => 'n'$$, 'accepted'), ($$'narrow', 'open', parent => 'single'$$, 'accepted'),
    ($$'narrow', 'many', partition_from => 'tiny', partition_column => 'part'$$, 'accepted'),
    ($$'wide', 'open', partition_from => 'n', partition_column => 'part'$$, 'accepted')) AS cases (arguments, expected);

\i test/end.psql
