# Each scope has the numbers 1..N while clients commit, roll back and prepare at every
# isolation level, and the server crashes.  No unique index helps.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Skgen::Series;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('series');
my $directory = PostgreSQL::Test::Utils::tempdir;
my $series = Skgen::Series->create($server, 'docs');

# Scopes go in ascending order, so no client deadlocks.  Each has its own negative
# ones, to use up the locks that a transaction keeps.
my $add = "INSERT INTO docs SELECT s, skgen_number('docs', s) FROM";
my $one = "$add CAST(:scope AS int) AS s;";
my %scripts = (
	single => $one,
	lines => <<'END',
INSERT INTO docs_lines (scope, sku) VALUES (:scope, :sku), (:scope, -:sku), (:scope, :scope)
ON CONFLICT DO NOTHING;
END
	undone => "BEGIN; $one $one ROLLBACK;",
	serializable =>
	  "BEGIN ISOLATION LEVEL SERIALIZABLE;\nSELECT 1;\n$one\n$one\nCOMMIT;",
	prepared => <<"END",
BEGIN;
$one
$one
PREPARE TRANSACTION 'p:client_id';
\\if :sku % 2
COMMIT PREPARED 'p:client_id';
\\else
ROLLBACK PREPARED 'p:client_id';
\\endif
END
	bulk => <<"END");
BEGIN ISOLATION LEVEL REPEATABLE READ;
$add generate_series(-100 * :client_id - 20, -100 * :client_id - 1) AS s;
SAVEPOINT s;
$add generate_series(1, 1) AS s;
ROLLBACK TO s;
$add unnest('{1,1,2,3,3}'::int[]) AS s;
COMMIT;
END
append_to_file("$directory/$_",
	"\\set scope random(1, 3)\n\\set sku random(1, 500)\n$scripts{$_}")
  for keys %scripts;
my @pgbench = (
	qw(pgbench --no-vacuum --client=8 --jobs=2 --random-seed=1),
	(map { "--file=$directory/$_" } sort keys %scripts),
	$server->address);

$server->configure(synchronous_commit => 'off');
my $report;
IPC::Run::run([ @pgbench, '--transactions=200' ], '>&' => \$report) or die $report;
like($report, qr/failed transactions: 0 /, 'no transaction fails to serialize');
cmp_ok($server->sql('SELECT count(*) FROM docs WHERE scope BETWEEN 1 AND 3'),
	'>', 1500, 'the clients contended');
$series->is_gapless($server, 'under load');

# Two by two, clients meet on scopes that have no row yet.
$server->sql('CREATE SEQUENCE pairs START 200');
$server->bench(<<'END', qw(--client=4 --transactions=1 postgres));
DO $$ DECLARE s int; BEGIN FOR n IN 1..2000 LOOP s := nextval('pairs') / 2; INSERT INTO docs VALUES (s, skgen_number('docs', s)); COMMIT; END LOOP; END $$
END
$series->is_gapless($server, 'in new scopes');

# Client 0 rebuilds the catalog's table while the others read it and number.
$server->bench(<<"END", qw(--client=4 --transactions=15 postgres));
\\set scope random(1, 3)
\\if :client_id = 0
REINDEX TABLE CONCURRENTLY skgen_catalog.numbers;
REINDEX TABLE skgen_catalog.numbers;
VACUUM FULL skgen_catalog.numbers;
\\else
BEGIN;
SELECT count(*) FROM skgen_numbers;
\\sleep 5 ms
$one
$one
\\sleep 5 ms
COMMIT;
\\endif
END
$series->is_gapless($server, 'during maintenance');

for my $round (1 .. 2)
{
	my $rows = $server->sql('SELECT count(*) FROM docs');
	my $load = IPC::Run::start([ @pgbench, '--time=100' ], '>&' => \$report);

	$server->wait_for("SELECT count(*) > $rows + 2000 FROM docs");
	$server->crash;
	$load->finish;
	$server->sql(
		"SELECT format('%s PREPARED %L', (ARRAY['COMMIT', 'ROLLBACK'])[$round], gid)
		 FROM pg_prepared_xacts \\gexec");
	$series->is_gapless($server, "after crash $round");
}
is( $server->sql(
		'SELECT count(*) - count(DISTINCT (run_id, scope)) FROM skgen_catalog.numbers
		 WHERE note IS NULL'),
	0,
	'each scope has one row');

for my $case ([ COMMIT => 3 ], [ ROLLBACK => 1 ])
{
	my ($end, $next) = @$case;

	$server->sql(
		"SELECT skgen_create_series('$end'); BEGIN;
		 SELECT count(skgen_number('$end', n % 50)) FROM generate_series(1, 100) AS n;
		 PREPARE TRANSACTION 'held'");
	$server->crash;

	my ($first, $last) = map { $server->session } 1 .. 2;
	ok( $first->blocks_on('Lock', "SELECT skgen_number('$end', 1)")
		  && $last->blocks_on('Lock', "SELECT skgen_number('$end', 49)"),
		'a prepared transaction holds its scopes through a crash');
	$server->sql("$end PREPARED 'held'");
	is($first->result . $last->result, "$next$next", "and $end PREPARED leaves no gap");
}

# Another extension's callback numbers after ours has run, or is the first to load us.
my $late_hook = abs_path('test/t/modules/late_hook.so');

for my $earlier ($series->additions, '')
{
	$server->sql(
		"LOAD '$late_hook'; BEGIN; $earlier
		 SET LOCAL late_hook.statement = \$\$${\ $series->additions}\$\$; COMMIT");
	$series->is_gapless($server, 'after numbers were taken during a commit');
}

# Far more than the lock table holds.  The soak takes a million.
my $scopes = $ENV{SCOPES} // 200_000;
my $loader = $server->session;

$server->sql("SELECT skgen_create_series('many')");
is( $loader->sql(
		"BEGIN; SELECT sum(skgen_number('many', n)) FROM generate_series(1, $scopes) AS n"
	),
	$scopes,
	"$scopes scopes in a transaction");
cmp_ok($server->sql('SELECT count(*) FROM pg_locks WHERE pid = ' . $loader->pid),
	'<', 40, 'take few locks');
is($server->sql("SELECT skgen_number('many', 0)"), 1, 'and hold up no other scope');
is( $loader->sql(
		"COMMIT; SELECT sum(total_bytes) < 100000 FROM pg_backend_memory_contexts
		 WHERE name = 'skgen counts'"),
	't',
	'their memory is given back');

is( $loader->sql(
		q{BEGIN; SAVEPOINT outermost;
		  DO $$ BEGIN FOR n IN 1..20000 LOOP
			BEGIN PERFORM skgen_number('many', 1); EXCEPTION WHEN raise_exception THEN END;
		  END LOOP; END $$;
		  SELECT total_bytes < 100000 FROM pg_backend_memory_contexts WHERE name = 'skgen counts';
		  COMMIT}),
	't',
	'a loop of savepoints takes no memory');

done_testing;
