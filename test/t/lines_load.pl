# Line numbers stay 1..N while clients add, roll back and update at once.  There is
# no unique index and no foreign key, so nothing but the trigger keeps them so.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('lines');
my $directory = PostgreSQL::Test::Utils::tempdir;

$server->sql(<<'END');
CREATE TABLE lines (doc int, line int, side int DEFAULT 0, edits int DEFAULT 0);
CREATE INDEX ON lines (edits);
CREATE TABLE spread (LIKE lines INCLUDING DEFAULTS) PARTITION BY LIST (side);
CREATE TABLE spread_0 PARTITION OF spread FOR VALUES IN (0);
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES IN (1);
CREATE INDEX lines_order ON lines (doc, line);
SET client_min_messages = warning;
SELECT skgen_attach_line_numbers('lines', 'line', '{doc}');
SELECT skgen_attach_line_numbers('spread', 'line', '{doc}');
END

# Parents go in ascending order, so no client deadlocks.  Each has its own negative
# ones, to use up the locks that a transaction keeps.
my %scripts = (
	single => 'INSERT INTO :table (doc, side) VALUES (:doc, :side);',
	undone => 'BEGIN; INSERT INTO :table (doc) VALUES (:doc), (:doc); ROLLBACK;',
	bulk => <<'END',
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO :table (doc) SELECT -100 * :client_id - generate_series(1, 20);
SAVEPOINT s;
INSERT INTO :table (doc) VALUES (1);
ROLLBACK TO s;
INSERT INTO :table (doc, side) SELECT n / 2, n % 2 FROM generate_series(2, 7) AS n;
COMMIT;
END
	edit => <<'END');
UPDATE :table SET edits = edits + 1
WHERE doc = :doc AND line = (SELECT max(line) FROM :table WHERE doc = :doc);
END
append_to_file("$directory/$_",
	"\\set doc random(1, 3)\n\\set side random(0, 1)\n$scripts{$_}")
  for keys %scripts;

sub misnumbered
{
	my ($table) = @_;

	return $server->sql(
		"SELECT count(*) FROM (SELECT line, row_number() OVER (PARTITION BY doc ORDER BY line)
		 FROM $table) AS t WHERE line <> row_number");
}

for my $table (qw(lines spread))
{
	$server->client(qw(pgbench --no-vacuum --client=8 --jobs=2 --transactions=300),
		"--define=table=$table", (map { "--file=$directory/$_" } sort keys %scripts),
		'postgres');
	cmp_ok($server->sql("SELECT count(*) FROM $table WHERE doc > 0"),
		'>', 2000, "$table: the clients contended");
	is(misnumbered($table), 0, "$table: no gap and no repeat");
}

# Client 0 rebuilds the index while the others insert.
$server->bench(<<'END', qw(--client=4 --transactions=60 postgres));
\if :client_id = 0
REINDEX INDEX CONCURRENTLY lines_order;
\else
INSERT INTO lines (doc) VALUES (1), (2);
\sleep 5 ms
INSERT INTO lines (doc) VALUES (3);
\endif
END
is(misnumbered('lines'), 0, 'REINDEX CONCURRENTLY fails no insert');

# An index built over a broken HOT chain is not for snapshots as old as this one.
$server->sql('CREATE TABLE late (doc int, line int); INSERT INTO late VALUES (1, 5)');
my $old = $server->session;
$old->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$server->sql(<<'END');
UPDATE late SET doc = 2, line = 8;
SET client_min_messages = warning;
SELECT skgen_attach_line_numbers('late', 'line', '{doc}');
END
is( $server->sql("SELECT indcheckxmin FROM pg_index WHERE indrelid = 'late'::regclass"),
	't', 'the new index is marked indcheckxmin');
is($old->sql('INSERT INTO late VALUES (1), (2) RETURNING line; COMMIT'),
	"1\n9", 'and serves an older snapshot all the same');

# Under that kind of snapshot, lines stay in the index after their delete has committed.
$server->sql('INSERT INTO late SELECT 3 FROM generate_series(1, 1000)');
$old->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
cmp_ok(
	$server->sql(<<'END'), '<', 40 * 1000, 'refilling a parent then takes linear time');
DELETE FROM late WHERE doc = 3;
SELECT pg_stat_force_next_flush() AS ignored \gset
BEGIN;
DO $$ BEGIN FOR n IN 1..1000 LOOP INSERT INTO late VALUES (3); END LOOP; END $$;
SELECT pg_stat_get_xact_tuples_returned('late_doc_line_idx'::regclass);
END
$old->sql('COMMIT');

# With no such snapshot they are passed as index pages, some 140 of them.
$server->sql('INSERT INTO late SELECT 4 FROM generate_series(1, 50000)');
$server->sql('DELETE FROM late WHERE doc = 4');
cmp_ok($server->sql(<<'END'), '<', 20 * 1000, 'and so it does before VACUUM has come');
BEGIN;
DO $$ BEGIN FOR n IN 1..1000 LOOP INSERT INTO late VALUES (4); END LOOP; END $$;
SELECT pg_stat_get_xact_blocks_fetched('late_doc_line_idx'::regclass);
END

# Hold one insert between the trigger and the index, where only the lock protects it.
$server->sql(<<'END');
TRUNCATE lines;
CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$;
CREATE TRIGGER "~stall" BEFORE INSERT ON lines FOR EACH ROW WHEN (NEW.side = 1) EXECUTE FUNCTION pause();
END
my ($gate, $first, $second) = map { $server->session } 1 .. 3;

$gate->sql('SELECT pg_advisory_lock(1)');
$first->blocks_on('Lock',
	'INSERT INTO lines (doc, side) SELECT n, n / 50 FROM generate_series(1, 50) AS n');
ok($second->blocks_on('Lock', 'INSERT INTO lines (doc) VALUES (50) RETURNING line'),
	'a numbered row that is not yet stored holds its parent');
$gate->sql('SELECT pg_advisory_unlock(1)');
$first->result;
is($second->result, 2, 'and the next line follows it');

$first->sql(
	"BEGIN; INSERT INTO lines (doc) SELECT generate_series(1, 50); PREPARE TRANSACTION 'lines'"
);
$server->crash;
$second = $server->session;
ok($second->blocks_on('Lock', 'INSERT INTO lines (doc) VALUES (50) RETURNING line'),
	'a prepared transaction holds its parents through a crash');
$server->sql("ROLLBACK PREPARED 'lines'");
is($second->result, 3, 'and its rollback leaves no gap');

$server->sql('TRUNCATE lines; DROP INDEX lines_edits_idx');
is( $server->sql(
		'WITH new AS (INSERT INTO lines (doc) SELECT generate_series(1, 1000000) RETURNING line)
		 SELECT sum(line) FROM new'),
	1000000,
	'a million parents fit in one statement');

done_testing;
