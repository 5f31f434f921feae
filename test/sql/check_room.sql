-- skgen_check: narrow_column, nearly_full and hash_collisions.
\set ECHO none
\i test/begin.psql
\i test/check.psql

SELECT FROM skgen_create('shared');
CREATE TABLE low (id integer PRIMARY KEY DEFAULT skgen_next('shared', 0));
CREATE TABLE high (id bigint PRIMARY KEY DEFAULT skgen_next('shared', 1));
INSERT INTO low DEFAULT VALUES;
INSERT INTO high DEFAULT VALUES;
SELECT finds('', 'an integer that has room in the one partition that it draws from');

CREATE TABLE narrow (id integer DEFAULT skgen_next('shared', 1));
SELECT mends('narrow_column narrow.id', 'one that has none');
SELECT lives_ok('INSERT INTO narrow DEFAULT VALUES', 'it takes keys now');

CREATE TABLE referrer (low_id integer REFERENCES low, high_id integer REFERENCES high);
SELECT mends('narrow_column referrer.high_id', 'a foreign key that cannot hold the keys');

SELECT FROM skgen_advance('shared', 0, 1700000000);
SELECT finds('', '79% of an integer');
SELECT FROM skgen_advance('shared', 0, 1720000000);
SELECT mends('nearly_full low.id, nearly_full referrer.low_id', '80% of an integer, in a fifth of the partition');

SELECT FROM skgen_advance('shared', 0, 8000000000);
SELECT FROM skgen_advance('shared', 1, 17000000000);
SELECT gives(detail, 'Partition 1 is 97% used, and has 179869186 keys left.', 'the fullest is named') FROM skgen_check();
SELECT mends('nearly_full shared', 'partitions of an open keyspace');

-- Growth beyond a column, under each strategy.
SELECT FROM skgen_create('grown', partitions => 2, partition_size => 1000000000);
CREATE TABLE by_turn (id integer PRIMARY KEY);
CREATE TABLE by_column (id integer, tenant smallint, part smallint);
CREATE TABLE by_hash (id integer, a text, "B" text);
CREATE TABLE by_key (id integer, other bigint);
CREATE TABLE by_parent (id integer, up integer REFERENCES by_turn, line integer, UNIQUE (up, line));
SELECT FROM skgen_attach('by_turn', 'id', 'grown');
SELECT FROM skgen_attach('by_column', 'id', 'grown', partition_from => 'tenant', partition_column => 'part');
SELECT FROM skgen_attach('by_hash', 'id', 'grown', key_by => '{a,B}');
SELECT FROM skgen_attach('by_key', 'id', 'grown', related_key => 'other', related_keyspace => 'grown');
SELECT FROM skgen_attach('by_parent', 'id', 'grown', parent => 'by_turn');
SELECT FROM skgen_attach_line_numbers('by_parent', 'line', '{up}');
SELECT finds('', 'attached integers that fit');
CREATE VIEW attachments AS
SELECT tbl, key_column, keyspace, strategy, source_columns, partition_column, parent, related_keyspace
FROM skgen_catalog.attachments();
CREATE TABLE attachments_before AS TABLE attachments;
SELECT FROM skgen_alter('grown', partitions => 4);
SELECT mends('narrow_column by_column.id, narrow_column by_hash.id, narrow_column by_key.id, '
    'narrow_column by_parent.id, narrow_column by_parent.up, narrow_column by_turn.id', 'and no longer do');
SELECT bag_eq('TABLE attachments', 'TABLE attachments_before', 'they are attached as before');

CREATE TABLE adopted (id serial PRIMARY KEY);
CREATE TABLE adopted_referrer (id integer REFERENCES adopted);
SELECT FROM setval('adopted_id_seq', 2000000000);
SELECT FROM skgen_adopt('adopted');
SELECT ok(problems() LIKE '%nearly_full adopted.id%', 'a serial that was adopted late');
SELECT FROM mend();
SELECT finds('', '  and its remedy mends it');
INSERT INTO adopted VALUES (2147483647), (3000000000);
INSERT INTO adopted DEFAULT VALUES RETURNING gives(id, '3000000001', 'it goes on beyond an integer');
SELECT lives_ok('INSERT INTO adopted_referrer VALUES (3000000001)', 'as does its foreign key');

-- A key from elsewhere can land anywhere in a partition that nothing draws from.
CREATE TABLE imported (id bigserial PRIMARY KEY);
SELECT FROM skgen_adopt('imported');
INSERT INTO imported VALUES (1234900000000000000);
SELECT finds('', 'an imported key does not make an adopted column full');
INSERT INTO imported VALUES (900000000000000);
SELECT finds('nearly_full imported.id', 'unless it is in the partition that the column draws from');
DROP TABLE imported;

SELECT FROM skgen_create('digits');
CREATE DOMAIN four_digits AS numeric(6, 2);
CREATE TABLE digits (a numeric(4) DEFAULT skgen_next('digits', 0), b numeric(9) DEFAULT skgen_next('digits', 1),
                     c numeric(19) DEFAULT skgen_next('digits', 1), d numeric DEFAULT skgen_next('digits', 1));
SELECT mends('narrow_column digits.b', 'a numeric with too few digits');
SELECT FROM skgen_advance('digits', 0, 8100);
SELECT mends('nearly_full digits.a', 'and one that is running out of them');
ALTER TABLE digits ADD e four_digits DEFAULT skgen_next('digits', 0);
SELECT finds('nearly_full digits.e', 'also under a domain, and with a scale');
DROP TABLE digits;

CREATE TABLE split (id serial, k integer) PARTITION BY LIST (k);
CREATE TABLE split_1 PARTITION OF split DEFAULT PARTITION BY HASH (id);
SELECT FROM setval('split_id_seq', 2000000000);
SELECT FROM skgen_adopt('split');
SELECT gives(remedy, '-- A partition key cannot change its type. Copy the rows into a table with a bigint.',
    'no statement widens a partition key') FROM skgen_check();
DROP TABLE split;

SELECT FROM skgen_create('bits', key_bits => 15, initial_value => 30000);
CREATE TABLE bits (id smallint DEFAULT skgen_next('bits'));
SELECT mends('nearly_full bits.id', 'key_bits, though this run has drawn nothing');
SELECT gives(pg_typeof(max(id)), 'bigint', 'the column was widened with it') FROM bits;

SELECT FROM skgen_create('turns', partitions => 2, partition_size => 1000, minimum_value => 0);
CREATE TABLE turns (id bigint DEFAULT skgen_next('turns')) PARTITION BY RANGE (id);
SELECT FROM skgen_create_partitions('turns', 'turns'), skgen_advance('turns', 0, 1001);
SELECT finds('', 'round-robin passes a full partition by');
SELECT FROM skgen_advance('turns', 1, 1700);
SELECT mends('nearly_full turns.id', 'until all are nearly full');
SELECT lives_ok('INSERT INTO turns SELECT FROM generate_series(1, 2000)', 'the table has grown with the keyspace');
DROP TABLE turns;
SELECT finds('nearly_full turns, nearly_full turns, nearly_full turns, nearly_full turns',
    'partitions that statements choose count one by one');
SELECT FROM skgen_drop('turns');

SELECT FROM skgen_create('hashed');
SELECT FROM skgen_create('spread', partitions => 512);
SELECT FROM (SELECT count(skgen_next('hashed', p)) FROM generate_series(0, 3) AS p) AS drawn;
SELECT finds('', 'a few partitions of 2^33 keys, and many of the fixed default');
SELECT FROM (SELECT count(skgen_next('hashed', p)) FROM generate_series(0, 63) AS p) AS drawn;
SELECT mends('hash_collisions hashed', 'many of 2^33');
SELECT gives(count(DISTINCT hashint8(skgen_next('hashed', n % 64))), '6400', 'new keys hash apart')
FROM generate_series(1, 6400) AS n;
SELECT finds('', 'and are not reported');
SELECT FROM skgen_create('old', partitions => 64, partition_size => 8589934592);
SELECT finds('hash_collisions old', 'a fixed keyspace of that size');

SET ROLE regress_other;
SELECT finds('', 'only for those who may see the keyspace');

\i test/end.psql
