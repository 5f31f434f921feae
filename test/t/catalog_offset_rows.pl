# Offsets and reservations stay at a few rows a partition, and are not read over and
# over.  COMMITS sets how many transactions draw.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $CLIENTS = 4;
my $commits = $ENV{COMMITS} // 8000;
my $server =
  Skgen::Server->launch('main', conf => "autovacuum = on\nautovacuum_naptime = 1s");

# With blocks of one key, nearly every commit writes an offset.
my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'block_size => 1');

my $TWO_PHASE = "PREPARE TRANSACTION 'client :client_id';
	COMMIT PREPARED 'client :client_id';";
my %endings = (
	commits => 'COMMIT;',
	two_phase_commits => $TWO_PHASE,
	mixed_endings => "\\if :end = 0\nROLLBACK;\n\\elif :end = 1\n$TWO_PHASE\n"
	  . "\\else\nCOMMIT;\n\\endif");

sub most_rows
{
	return $server->sql(
		'SELECT max(count) FROM (
			 SELECT count(*) FROM (
				 SELECT run_id, partition FROM skgen_catalog.offsets UNION ALL
				 SELECT run_id, partition FROM skgen_catalog.reservations) AS both_kinds
			 GROUP BY run_id, partition) s');
}

for my $name (sort keys %endings)
{
	my $each = int $commits / $CLIENTS / ($name eq 'commits' ? 2 : 4);

	$server->bench(
		"\\set partition random(0, 2)
		 \\set end random(0, 3)
		 BEGIN;
		 SELECT skgen_next('orders', :partition);
		 $endings{$name}", "--client=$CLIENTS", "--transactions=$each");

	my $rows = most_rows();
	my $size = $server->sql("SELECT pg_total_relation_size('skgen_catalog.offsets')");

	diag $each * $CLIENTS
	  . " $name: at most $rows rows a partition, $size bytes in all"
	  if $ENV{COMMITS};
	cmp_ok($rows, '<=', 4 * $CLIENTS, "few rows a partition after $name");
}

# Reservations pile up only until others commit, in whichever partition.
$server->sql("BEGIN; SELECT skgen_next('orders', 5); ROLLBACK;" x 100);
$server->sql("SELECT count(skgen_next('orders', 6)) FROM generate_series(1, 10000)");
my $pages =
  $server->sql("SELECT pg_relation_size('skgen_catalog.reservations') / 8192");
$oracle->saw(
	$server->sql(
		"SELECT skgen_next('orders', p) FROM generate_series(0, 4) p;" x ($pages + 2)));
cmp_ok(most_rows(), '<=', 4, 'commits clear up after rollbacks and long transactions');

# How many rows of the two tables the statements read.
sub rows_read_by
{
	my ($statements) = @_;
	my $session = $server->session;
	my $READ = "SELECT pg_stat_force_next_flush() \\gset
		SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_all_tables
		WHERE schemaname = 'skgen_catalog' AND relname IN ('offsets', 'reservations')";
	my $before = $session->sql($READ);

	$session->sql($statements);
	return $session->sql($READ) - $before;
}

$server->configure(autovacuum => 'off');
$server->sql("SELECT skgen_create('busy', block_size => 1), skgen_create('wide')");
$server->restart;

my $loader = $server->session;

$loader->sql("BEGIN; SELECT max(skgen_next('busy', 0)) FROM generate_series(1, 50000)");
cmp_ok(rows_read_by("SELECT skgen_next('busy', 0);" x 200),
	'<', 200 * 1000, 'one-key transactions do not each read what an open loader wrote');
cmp_ok(
	rows_read_by(
		join '', map { "BEGIN; SELECT skgen_next('wide', $_); ROLLBACK;" } 1 .. 200),
	'<',
	2 * 50000,
	'nor does each counter that is loaded');
$loader->sql('COMMIT');

$server->sql(
	"BEGIN; SELECT skgen_next('wide', p) FROM generate_series(1, 3000) p; ROLLBACK");
$server->sql('VACUUM FULL skgen_catalog.reservations');
$server->restart;
$server->sql("SELECT skgen_reserve('wide', 0, 100000);" x 10);
is( $server->sql(
		"SELECT count(*) FROM skgen_catalog.reservations JOIN skgen_catalog.keyspaces
		 USING (run_id) WHERE keyspace <> 'orders'"),
	0,
	'commits clear up after a large rollback, bit by bit, even after a restart');

$server->crash;
$oracle->no_repeats($server, 'all that deleting');

done_testing();
