-- skgen_attach on declaratively partitioned tables.
\set ECHO none
\i test/begin.psql

-- Partition p of each keyspace holds the keys from p * 1000.
SELECT FROM unnest('{ranged,listed,tenants,refused,people}'::text[]) AS name,
            skgen_create(name, minimum_value => -1, partitions => 2, partition_size => 1000);

CREATE TABLE ranged (id bigint PRIMARY KEY, part int, note text) PARTITION BY RANGE (id);
CREATE TABLE ranged_0 PARTITION OF ranged FOR VALUES FROM (0) TO (1000);
SELECT FROM skgen_attach('ranged', 'id', 'ranged', partition_column => 'part');
CREATE TABLE ranged_1 PARTITION OF ranged FOR VALUES FROM (1000) TO (2000);
INSERT INTO ranged (note) VALUES ('a'), ('b');
COPY ranged (note) FROM STDIN;
c
\.
SELECT results_eq('SELECT id::int, part FROM ranged ORDER BY note', 'VALUES (0, 0), (1000, 1), (1, 0)', 'round-robin routes by the key');
SELECT throws_ok('INSERT INTO ranged (part) VALUES (1)', '23514', NULL, 'a turn does not contradict a supplied partition')
FROM generate_series(1, 2);
INSERT INTO ranged (id) VALUES (1500);
SELECT results_eq('INSERT INTO ranged DEFAULT VALUES RETURNING id::int', 'VALUES (1501)', 'and goes on past a supplied key');
SELECT results_eq($$SELECT tbl FROM skgen_attachments$$, $$VALUES ('ranged'::regclass)$$, 'partitions are not listed');
SELECT is((failure($$SELECT skgen_detach('ranged_0', 'id')$$)).hint, $$Perhaps you meant: SELECT skgen_detach('public.ranged', 'id');$$);
SELECT throws_ok($$SELECT skgen_attach('ranged_0', 'id', 'listed')$$, '42710', NULL, 'a partition is attached with its table');
SELECT FROM skgen_detach('ranged', 'id');
SELECT is_empty($$SELECT * FROM pg_attrdef WHERE adrelid::regclass::text LIKE 'ranged%'$$, 'detaching removes the defaults');
SELECT lives_ok($$SELECT skgen_drop('ranged')$$, 'and frees the keyspace');

CREATE TABLE listed (part smallint, id bigint, PRIMARY KEY (part, id)) PARTITION BY LIST (part);
CREATE TABLE listed_0 PARTITION OF listed FOR VALUES IN (0);
SELECT FROM skgen_attach('listed', 'id', 'listed', partition_column => 'part');
CREATE TABLE listed_1 (junk int, id bigint NOT NULL, part smallint NOT NULL);
ALTER TABLE listed_1 DROP junk;
ALTER TABLE listed ATTACH PARTITION listed_1 FOR VALUES IN (1);
SELECT results_eq('INSERT INTO listed SELECT FROM generate_series(1, 4) RETURNING part::int, id::int',
                  'VALUES (0, 0), (1, 1000), (0, 1), (1, 1001)', 'round-robin routes by the partition column, whatever its number');
SELECT throws_ok('INSERT INTO listed (id) VALUES (1000)', '23514', 'new row of table "listed" has a value for column "id" but none for "part"',
                 'a turn does not let a supplied key in twice') FROM generate_series(1, 2);
SELECT lives_ok('INSERT INTO listed VALUES (0, 1500)', 'a supplied pair is kept as it is');

DROP TABLE listed;
SELECT lives_ok($$SELECT skgen_drop('listed')$$, 'the defaults go with the table');

CREATE TABLE tenants (tenant int, id bigint, day date) PARTITION BY LIST (tenant);
CREATE TABLE tenants_0 PARTITION OF tenants FOR VALUES IN (0);
CREATE TABLE tenants_1 PARTITION OF tenants FOR VALUES IN (1) PARTITION BY RANGE (day);
CREATE TABLE tenants_1_any PARTITION OF tenants_1 DEFAULT;
SELECT FROM skgen_attach('tenants', 'id', 'tenants', partition_from => 'tenant', partition_column => 'tenant');
SELECT results_eq('INSERT INTO tenants (tenant) VALUES (1), (0), (1) RETURNING id::int', 'VALUES (1000), (0), (1001)', 'partition_from routes');
SELECT results_eq('INSERT INTO tenants_1_any (tenant) VALUES (1) RETURNING id::int', 'VALUES (1002)', 'a partition can be inserted into');
SELECT results_eq('UPDATE tenants SET tenant = 1 WHERE id = 0 RETURNING id::int', 'VALUES (0)', 'a row that moves keeps its key');

-- Each strategy that would compute a routing column is refused, and the manual's recipe works.
CREATE TABLE people (id bigint PRIMARY KEY DEFAULT skgen_next('people', 1));
INSERT INTO people DEFAULT VALUES;
CREATE TABLE refused (id bigint, part int, person bigint REFERENCES people, n int, at date DEFAULT now()) PARTITION BY LIST (part);
CREATE TABLE refused_any PARTITION OF refused DEFAULT PARTITION BY RANGE ((id + 0));
CREATE TABLE refused_all PARTITION OF refused_any DEFAULT;

CREATE FUNCTION pg_temp.follow_recipe(arguments text, p text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    attach text := format('SELECT skgen_attach(''refused'', ''id'', ''refused'', partition_column => ''part''%s)', arguments);
    inserted refused;
BEGIN
    RETURN NEXT throws_ok(attach, '55000', 'cannot fill column "id", because table public.refused is partitioned by it',
                          'refused' || arguments);
    EXECUTE format('INSERT INTO refused (part, id, person, n) SELECT p, skgen_next(''refused'', p), person, n
                    FROM (SELECT %s AS p, * FROM (VALUES (1000, 1)) AS s (person, n)) AS placed RETURNING *', p)
    INTO inserted;
    RETURN NEXT is(ARRAY[inserted.part, inserted.id / 1000], '{1,1}', p);
END $$;
SELECT FROM skgen_next_partition('refused');
SELECT pg_temp.follow_recipe(arguments, p) FROM (VALUES
    ('', $$skgen_next_partition('refused')$$),
    ($$, partition_from => 'n'$$, 'n'),
    ($$, parent => 'people'$$, $$(SELECT skgen_partition_of('people', id) FROM people WHERE id = person)$$),
    ($$, related_key => 'person', related_keyspace => 'people'$$, $$skgen_partition_of('people', person)$$),
    ($$, key_by => '{n,person}'$$, $$skgen_key_by('refused', n, person)$$)) AS recipes (arguments, p);

CREATE TABLE by_day (id bigint, person bigint REFERENCES people, day int) PARTITION BY RANGE (day);
CREATE TABLE by_day_any (day int, person bigint, id bigint);
ALTER TABLE by_day ATTACH PARTITION by_day_any DEFAULT;
SELECT FROM skgen_attach('by_day', 'id', 'refused', parent => 'people');
SELECT results_eq('INSERT INTO by_day (person, day) VALUES (1000, 5) RETURNING id::int / 1000', 'VALUES (1)',
                  'any strategy works where other columns route');

\i test/end.psql
