-- skgen_attach and skgen_detach on ordinary tables.
\set ECHO none
\i test/begin.psql

-- Partition p of each keyspace holds the keys from p * 1000.
SELECT FROM unnest('{turns,tenants,people,visits,events,old,odd,pairs}'::text[]) AS name,
            skgen_create(name, minimum_value => -1, partitions => 4, partition_size => 1000);

-- Round-robin, and every way of inserting.
CREATE TABLE turns (id bigint PRIMARY KEY, part smallint NOT NULL, note text UNIQUE);
SELECT FROM skgen_attach('turns', 'id', 'turns', partition_column => 'part');
SELECT results_eq($$INSERT INTO turns (note) SELECT generate_series(1, 5) RETURNING id::int, part::int$$,
                  'VALUES (0, 0), (1000, 1), (2000, 2), (3000, 3), (1, 0)', 'rows take partitions in turn');
COPY turns (id, note) FROM STDIN;
\N	copied 1
\N	copied 2
\.
INSERT INTO turns (note) VALUES ('upserted'), ('1') ON CONFLICT (note) DO UPDATE SET note = 'was 1';
MERGE INTO turns USING (VALUES ('merged'), ('2')) AS s (note) ON turns.note = s.note
WHEN NOT MATCHED THEN INSERT (note) VALUES (s.note);
SELECT results_eq($$SELECT note, id::int FROM turns WHERE length(note) > 1 ORDER BY note$$,
                  $$VALUES ('copied 1', 1001), ('copied 2', 2001), ('merged', 1002), ('upserted', 3001), ('was 1', 0)$$,
                  'COPY, ON CONFLICT and MERGE fill the key, and an update keeps it');
SELECT results_eq('INSERT INTO turns (part) VALUES (3), (3) RETURNING id::int', 'VALUES (3002), (3003)',
                  'a supplied partition takes the place of a turn');
SELECT results_eq('INSERT INTO turns (id, part) VALUES (3500, NULL), (NULL, 3), (3400, 1), (NULL, 3) RETURNING id::int, part::int',
                  'VALUES (3500, 3), (3501, 3), (3400, 1), (3502, 3)',
                  'a supplied key is kept, and moves its partition forward but never back');
SELECT results_eq('INSERT INTO turns (id) VALUES (-5) RETURNING id::int, part::int', 'VALUES (-5, 2)',
                  'a key outside the keyspace is kept, in the partition that the strategy gives');

-- partition_from
CREATE TABLE tenants (id int, tenant int, part int);
SELECT FROM skgen_attach('tenants', 'id', 'tenants', partition_from => 'tenant', partition_column => 'part');
SELECT results_eq('INSERT INTO tenants (tenant) VALUES (2), (0), (2) RETURNING id, part',
                  'VALUES (2000, 2), (0, 0), (2001, 2)', 'partition_from uses the column''s value');
SELECT throws_ok('INSERT INTO tenants (tenant) VALUES (NULL)', '22004', 'column "tenant" of table "tenants" must not be null');
SELECT throws_ok('INSERT INTO tenants (tenant) VALUES (4)', '22023', NULL, 'a partition outside the keyspace');
SELECT throws_ok('INSERT INTO tenants (tenant, part) VALUES (1, 2)', '23514', NULL, 'a contradicting partition column');
SELECT throws_ok('INSERT INTO tenants (tenant) SELECT 3 FROM generate_series(0, 1000)', '2200H', NULL, 'a full partition');

-- related_key
CREATE TABLE visits (id bigint, person bigint);
SELECT FROM skgen_attach('visits', 'id', 'visits', related_key => 'person', related_keyspace => 'people');
SELECT results_eq('INSERT INTO visits (person) VALUES (3999), (1000), (3000) RETURNING id::int',
                  'VALUES (3000), (1000), (3001)', 'related_key deduces the partition');
SELECT throws_ok('INSERT INTO visits (person) VALUES (4000)', '22023', 'key 4000 is in no partition of keyspace "people"');
SELECT throws_ok('INSERT INTO visits (person) VALUES (NULL)', '22004', NULL, 'a null related key');

SELECT FROM skgen_create('runs');
SELECT FROM skgen_create('followers');
CREATE TABLE followers (id bigint, leader bigint);
SELECT FROM skgen_attach('followers', 'id', 'followers', related_key => 'leader', related_keyspace => 'runs');
SELECT skgen_next('runs', 2) AS early_key \gset
SELECT FROM skgen_new_run('runs');
INSERT INTO followers (leader) VALUES (:early_key), (skgen_next('runs', 1));
SELECT results_eq($$SELECT skgen_partition_of('followers', id)::int FROM followers ORDER BY leader$$,
                  'VALUES (2), (1)', 'a related key may be of an earlier run');

-- key_by
CREATE TABLE events (id bigint, region varchar(9), code smallint);
SELECT FROM skgen_attach('events', 'id', 'events', key_by => ARRAY['code', 'region']);
INSERT INTO events (region, code) SELECT r, nullif(n, 0) FROM unnest('{eu,us,NULL}'::text[]) r, generate_series(0, 30) n;
SELECT is_empty($$SELECT * FROM events WHERE id / 1000 IS DISTINCT FROM skgen_key_by('events', code::int, region::text)$$,
                'key_by agrees with skgen_key_by, nulls included');

-- Attaching and detaching.
CREATE TABLE old (id serial, tenant int DEFAULT 0, n bigint GENERATED ALWAYS AS IDENTITY);
INSERT INTO old SELECT FROM generate_series(1, 20);
SELECT throws_ok($$SELECT skgen_attach('old', 'id', 'old')$$, '55000', 'column "id" of table public.old has a default');
SELECT is((failure($$SELECT skgen_attach('old', 'n', 'old')$$)).hint, 'ALTER TABLE public.old ALTER COLUMN n DROP IDENTITY;');
SELECT lives_ok((failure($$SELECT skgen_attach('old', 'id', 'old')$$)).hint, 'the hint removes the default');
SELECT FROM skgen_attach('old', 'id', 'old', partition_from => 'tenant');
SELECT results_eq('INSERT INTO old DEFAULT VALUES RETURNING id', 'VALUES (21)', 'attaching moves past the keys there');
SELECT throws_ok($$SELECT skgen_attach('old', 'id', 'odd')$$, '42710', NULL, 'a column is attached once');
SELECT throws_ok($$SELECT skgen_drop('old')$$, '2BP01', NULL, 'an attached keyspace cannot be dropped');
SELECT throws_ok($$SELECT skgen_drop('people')$$, '2BP01', NULL, 'nor can a related one');
SELECT results_eq('SELECT tbl::text COLLATE "default", key_column, keyspace, strategy FROM skgen_attachments ORDER BY 1',
                  $$VALUES ('events', 'id', 'events', 'key_by'), ('followers', 'id', 'followers', 'related_key'),
                           ('old', 'id', 'old', 'partition_from'), ('tenants', 'id', 'tenants', 'partition_from'),
                           ('turns', 'id', 'turns', 'round_robin'), ('visits', 'id', 'visits', 'related_key')$$,
                  'the view lists attachments');
SELECT FROM skgen_detach('old', 'id');
SELECT throws_ok('INSERT INTO old DEFAULT VALUES', '23502', NULL, 'a detached column is not filled');
SELECT throws_ok($$SELECT skgen_detach('old', 'id')$$, '42704', 'column "id" of table public.old is not attached');
SELECT lives_ok($$SELECT skgen_drop('old')$$, 'detaching frees the keyspace');
DROP TABLE visits;
SELECT lives_ok($$SELECT skgen_drop('visits')$$, 'so does dropping the table');

-- Odd names, renames and dropped columns.
CREATE TABLE "It's ""odd"" %s" (junk int, "Key, $1" bigint, "\ten'ant" int);
SELECT FROM skgen_create(E'it''s \\odd', minimum_value => -1, partitions => 4, partition_size => 1000);
SELECT FROM skgen_attach('"It''s ""odd"" %s"', 'Key, $1', E'it''s \\odd', partition_from => '\ten''ant');
SELECT results_eq($q$INSERT INTO "It's ""odd"" %s" VALUES (0, NULL, 1) RETURNING "Key, $1"::int$q$, 'VALUES (1000)', 'odd names');
ALTER TABLE "It's ""odd"" %s" RENAME TO renamed;
ALTER TABLE renamed RENAME "Key, $1" TO id;
ALTER TABLE renamed RENAME "\ten'ant" TO tenant;
ALTER TABLE renamed DROP junk, ADD "Key, $1" bigint;
SELECT FROM skgen_attach('renamed', 'Key, $1', 'odd');
SELECT results_eq('INSERT INTO renamed (tenant) VALUES (1) RETURNING id::int, "Key, $1"::int', 'VALUES (1001, 0)',
                  'an attachment follows its columns, not their names');
SELECT throws_ok('ALTER TABLE renamed DROP tenant', '2BP01', NULL, 'a column in use is not dropped by accident');
ALTER TABLE renamed DROP tenant CASCADE;
SELECT results_eq($$SELECT key_column FROM skgen_attachments WHERE tbl = 'renamed'::regclass$$, $q$VALUES ('Key, $1')$q$,
                  'CASCADE drops the attachment with it');

-- Attachments that read each other's columns fire in a working order.
CREATE TABLE pairs (a bigint, b bigint, c bigint, tenant int);
SELECT FROM skgen_attach('pairs', 'a', 'pairs', related_key => 'b', related_keyspace => 'pairs');
SELECT FROM skgen_attach('pairs', 'b', 'pairs', related_key => 'c', related_keyspace => 'pairs');
SELECT throws_ok($$SELECT skgen_attach('pairs', 'c', 'pairs', key_by => '{a}')$$, '22023', NULL, 'a circle is refused');
SELECT FROM skgen_attach('pairs', 'c', 'pairs', partition_from => 'tenant');
SELECT results_eq('INSERT INTO pairs (tenant) VALUES (2) RETURNING c::int, b::int, a::int', 'VALUES (2000, 2001, 2002)',
                  'a column is filled before it is read');

-- Narrow columns and domains.
CREATE DOMAIN low_key AS bigint CHECK (VALUE < 10);
CREATE DOMAIN required AS bigint NOT NULL;
CREATE DOMAIN preset AS bigint DEFAULT 1;
CREATE TABLE narrow (small smallint, low low_key, tenant int);
SELECT FROM skgen_create('narrow', initial_value => 32766);
SELECT FROM skgen_create('low', initial_value => 8);
SELECT FROM skgen_attach('narrow', 'small', 'narrow');
SELECT FROM skgen_attach('narrow', 'low', 'low');
SELECT results_eq('INSERT INTO narrow DEFAULT VALUES RETURNING small::int, low::int', 'VALUES (32767, 9)', 'keys that just fit');
SELECT throws_ok('INSERT INTO narrow (low) VALUES (1)', '22003', 'value 32768 is out of range for column "small" of table "narrow"');
SELECT throws_ok('INSERT INTO narrow (small) VALUES (1)', '23514', NULL, 'a domain''s constraint is checked');

-- What is refused when attaching.
CREATE TABLE t (id bigint, n int, txt text, doc json, twice int GENERATED ALWAYS AS (n * 2) STORED,
                zero int DEFAULT 0, r required, p preset);
CREATE VIEW v AS TABLE t;
SELECT throws_ok(format('SELECT skgen_attach(%s)', arguments), state, NULL, arguments)
FROM (VALUES ($$NULL, 'id', 'odd'$$, '22004'), ($$'t', NULL, 'odd'$$, '22004'), ($$'t', 'id', NULL$$, '22004'),
             ($$'v', 'id', 'odd'$$, '55000'), ($$0, 'id', 'odd'$$, '42P01'),
             ($$'t', 'id', 'missing'$$, '42704'), ($$'t', 'missing', 'odd'$$, '42703'), ($$'t', 'ctid', 'odd'$$, '42703'),
             ($$'t', 'txt', 'odd'$$, '42804'), ($$'t', 'twice', 'odd'$$, '55000'),
             ($$'t', 'r', 'odd'$$, '55000'), ($$'t', 'p', 'odd'$$, '55000'),
             ($$'t', 'id', 'odd', partition_from => 'id'$$, '22023'),
             ($$'t', 'id', 'odd', partition_from => 'txt'$$, '42804'),
             ($$'t', 'id', 'odd', partition_from => 'twice'$$, '55000'),
             ($$'t', 'id', 'odd', partition_from => 'n', key_by => '{txt}'$$, '22023'),
             ($$'t', 'id', 'odd', partition_column => 'id'$$, '22023'),
             ($$'t', 'id', 'odd', partition_column => 'txt'$$, '42804'),
             ($$'t', 'id', 'odd', partition_column => 'zero'$$, '55000'),
             ($$'t', 'id', 'odd', related_key => 'n'$$, '22023'),
             ($$'t', 'id', 'odd', related_keyspace => 'odd'$$, '22023'),
             ($$'t', 'id', 'odd', related_key => 'n', related_keyspace => 'missing'$$, '42704'),
             ($$'t', 'id', 'odd', key_by => '{}'$$, '22023'), ($$'t', 'id', 'odd', key_by => '{n,NULL}'$$, '22004'),
             ($$'t', 'id', 'odd', key_by => '{doc}'$$, '42883'), ($$'t', 'id', 'runs', key_by => '{n}'$$, '55000'),
             ($$'t', 'id', 'odd', key_by => '{n}', partition_column => 'n'$$, '22023')) AS refused (arguments, state);
SELECT is((failure($$SELECT skgen_attach('t', ' "ID"', 'odd')$$)).hint, $$Perhaps you meant 'id'.$$, 'a near miss gets a hint');

SELECT FROM skgen_create('tidied', partitions => 64);
CREATE TABLE tidied (id bigint, item text, part int);
CREATE FUNCTION lower_item() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.item := lower(NEW.item); RETURN NEW; END';
CREATE TRIGGER trg_lower BEFORE INSERT ON tidied FOR EACH ROW EXECUTE FUNCTION lower_item();
SELECT FROM skgen_attach('tidied', 'id', 'tidied', key_by => '{item}', partition_column => 'part');
INSERT INTO tidied (item) SELECT 'ITEM' || g FROM generate_series(1, 20) AS g;
SELECT is_empty($$SELECT * FROM tidied WHERE part <> skgen_key_by('tidied', item)$$,
                'a strategy sees what the table''s own triggers made of the row');

CREATE TABLE split (id bigint, day int) PARTITION BY LIST (day);
CREATE TABLE split_any PARTITION OF split (id DEFAULT 1) DEFAULT;
SELECT is((failure($$SELECT skgen_attach('split', 'id', 'tidied')$$)).hint,
          'ALTER TABLE public.split_any ALTER COLUMN id DROP DEFAULT;', 'a partition''s own default is refused too');

\i test/end.psql
