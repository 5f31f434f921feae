-- Keys and line numbers under a collation that calls different strings equal.
\set ECHO none
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS lacks_icu \gset
\if :lacks_icu
\echo 1..0 # SKIP this server was built without ICU
\quit
\endif
\i test/begin.psql

CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT FROM skgen_create('wide', minimum_value => -1, partitions => 1000000, partition_size => 1000);

SELECT is(skgen_key_by('wide', 'Glad' COLLATE "und-x-icu"), skgen_key_by('wide', 'Glad'),
          'a deterministic collation makes no difference');
SELECT is(skgen_key_by('wide', 'Glad' COLLATE any_case), skgen_key_by('wide', 'gLAD' COLLATE any_case),
          'strings that their collation calls equal agree');
SELECT is(skgen_key_by('wide', a, b), skgen_key_by('wide', upper(a), b), 'each argument has its own collation')
FROM (VALUES ('x' COLLATE any_case, 'y' COLLATE "C")) AS v (a, b);

CREATE TABLE events (id bigint, region varchar COLLATE any_case, line int);
SELECT FROM skgen_attach('events', 'id', 'wide', key_by => ARRAY['region']);
SELECT FROM skgen_attach_line_numbers('events', 'line', ARRAY['region']);
INSERT INTO events (region) SELECT unnest('{eu,eu,eu,EU,us,eu,Eu}'::text[]);
SELECT is_empty($$SELECT * FROM events WHERE id / 1000 IS DISTINCT FROM skgen_key_by('wide', lower(region))$$,
                'key_by follows the column''s collation');
SELECT is(array_agg(line ORDER BY id), '{1,2,3,4,5,6}', 'and so do line numbers') FROM events WHERE region = 'eu';

SELECT FROM skgen_create_series('regions');
SELECT fails('42804', $$skgen_number('regions', 'x' COLLATE "C", region) FROM events$$);

\i test/end.psql
