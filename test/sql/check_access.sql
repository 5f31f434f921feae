-- skgen_check: missing_keyspace and no_right.
\set ECHO none
\i test/begin.psql
\i test/check.psql

CREATE TABLE orders (id integer PRIMARY KEY DEFAULT skgen_next('orders', 0));
CREATE TABLE labels (label text DEFAULT 'L-' || skgen_next('orders'), number bigint DEFAULT skgen_number('labels'));
INSERT INTO orders VALUES (70);
SET ROLE regress_other;
SELECT finds('', 'a stranger is told nothing');
RESET ROLE;
SELECT mends('missing_keyspace labels.number, missing_keyspace labels.label, missing_keyspace orders.id',
    'defaults that name no keyspace');
SET ROLE regress_owner;
INSERT INTO orders DEFAULT VALUES RETURNING gives(id, '71', 'the owner draws, above the rows');
INSERT INTO labels DEFAULT VALUES RETURNING gives(number, '1', 'and gets numbers');

SELECT FROM skgen_create('two', partitions => 2);
CREATE TABLE wrong (
    a bigint DEFAULT skgen_next('labels', 0), b bigint DEFAULT skgen_number('orders'),
    c bigint DEFAULT skgen_next('two', 2));
SELECT finds('missing_keyspace wrong.a, missing_keyspace wrong.b, missing_keyspace wrong.c',
    'a keyspace of the wrong kind, or without the partition');
SELECT lives_ok('SELECT mend()', 'a remedy that is no SQL is a comment');
DROP TABLE wrong, labels;

GRANT INSERT ON orders TO regress_other;
SELECT gives(detail, 'Role "regress_other" may insert into the table, but may not use the keyspace.', 'the role is named')
FROM skgen_check();
SELECT mends('no_right orders.id', 'an inserter who may not draw');
SET ROLE regress_other;
SELECT lives_ok('INSERT INTO orders DEFAULT VALUES', 'it can insert now');
SET ROLE regress_owner;

REVOKE ALL ON orders FROM regress_other;
SELECT FROM skgen_revoke('orders', 'regress_other');
GRANT SELECT, UPDATE ON orders TO regress_other;
SELECT finds('', 'other privileges need no right to draw');
GRANT INSERT (id) ON orders TO regress_other;
SELECT mends('no_right orders.id', 'INSERT on a column');

REVOKE ALL ON orders FROM regress_other;
SELECT FROM skgen_revoke('orders', 'regress_other');
CREATE VIEW near AS TABLE orders;
CREATE VIEW far AS TABLE near;
CREATE VIEW total AS SELECT count(*) FROM orders;
GRANT INSERT ON total TO regress_other;
SELECT finds('', 'a view that takes no inserts');
GRANT INSERT ON far TO regress_other;
SELECT mends('no_right orders.id', 'INSERT on a view of a view');
GRANT INSERT ON orders TO PUBLIC;
SELECT mends('no_right orders.id', 'INSERT for everyone');

CREATE TABLE adopted (id bigserial);
CREATE TABLE attached (id bigint, other bigint);
CREATE TABLE lines (parent int, line int, PRIMARY KEY (parent, line));
SELECT FROM skgen_create('related');
SELECT FROM skgen_adopt('adopted'),
    skgen_attach('attached', 'id', 'two', related_key => 'other', related_keyspace => 'related'),
    skgen_attach_line_numbers('lines', 'line', '{parent}', series => 'labels');
GRANT INSERT ON adopted, attached, lines TO regress_other;
SELECT finds('', 'inserters of adopted and attached columns need no right');

RESET ROLE;
ALTER TABLE adopted OWNER TO regress_other;
ALTER TABLE attached OWNER TO regress_other;
ALTER TABLE lines OWNER TO regress_other;
SELECT mends('no_right lines.line, no_right attached.id, no_right attached.id', 'but an attached table''s owner does');
SET ROLE regress_other;
SELECT lives_ok('INSERT INTO attached (other) VALUES (2); INSERT INTO lines VALUES (1)', 'it can insert now');

-- An event trigger brings an adopted column's keyspace along with a copy of its table.
RESET ROLE;
ALTER EVENT TRIGGER skgen_key_columns_end DISABLE;
CREATE TABLE copied (
    id bigint DEFAULT skgen_next('copied') CHECK (skgen_catalog.adopted_key('copied', id, tableoid) IS NOT FALSE));
ALTER TABLE copied OWNER TO regress_owner;
INSERT INTO copied VALUES (40);
ALTER EVENT TRIGGER skgen_key_columns_end ENABLE ALWAYS;
SELECT mends('missing_keyspace copied.id', 'an adopted column that came without it');
INSERT INTO copied DEFAULT VALUES RETURNING gives(id, '41', 'it goes on above its rows');

\i test/end.psql
