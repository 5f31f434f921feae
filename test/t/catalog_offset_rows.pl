# The offset table stays at a few rows a partition.  COMMITS sets how many
# transactions draw.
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
			 SELECT count(*) FROM skgen_catalog.offsets GROUP BY run_id, partition) s');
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

# Offsets written ahead pile up only until a commit.
$server->sql("BEGIN; SELECT skgen_next('orders', 5); ROLLBACK;" x 100);
$server->sql("SELECT count(skgen_next('orders', 6)) FROM generate_series(1, 10000)");
$oracle->saw(
	$server->sql("SELECT skgen_next('orders', p) FROM generate_series(0, 5) p"))
  for 1, 2;
cmp_ok(most_rows(), '<=', 2,
	'a commit clears up after rollbacks and long transactions');

$server->crash;
$oracle->no_repeats($server, 'all that deleting');

done_testing();
