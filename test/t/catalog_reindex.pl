# Checking, rebuilding and repacking the catalog fails no draw, and no draw fails it.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $ROUNDS = 40;
my $CHECK =
  "SELECT bt_index_check('skgen_catalog.offsets_pkey', heapallindexed => true);";

# With blocks of one key, rows are written all the time.
my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'block_size => 1');

$server->sql('CREATE EXTENSION amcheck');

# Index builds and checks take it that a snapshot gains no rows.
{
	my $builder = $server->session;
	my $COUNT = 'SELECT count(*) FROM skgen_catalog.offsets';
	my $before = $builder->sql("BEGIN ISOLATION LEVEL REPEATABLE READ; $COUNT");

	$server->sql("BEGIN; SELECT skgen_next('orders', 0); $_") for qw(COMMIT ROLLBACK);
	is($builder->sql($COUNT), $before, 'an older snapshot sees no new offset');
}

# A concurrent build would wait for the prepared transactions that are left open.
my $load = Skgen::Load->start($server, $oracle, without => ['two_phase'])->run_for(20);

for (
	[ amcheck => $CHECK ],
	[ 'REINDEX CONCURRENTLY' => 'REINDEX TABLE CONCURRENTLY skgen_catalog.offsets;' ],
	map { [ $_ => "$_ skgen_catalog.offsets; $_ skgen_catalog.reservations;" ] }
	'VACUUM',
	'VACUUM FULL')
{
	my ($name, $command) = @$_;

	is($server->error_of($command x $ROUNDS), '', "$name under load");
	$load->run_for(20);
}
is( $server->error_of(
		'SET client_min_messages = warning; REINDEX SCHEMA skgen_catalog;' x 10),
	'',
	'REINDEX under load');
$load->run_for(20);

$server->crash;
$load->stop;
is( $server->client(
		qw(pg_amcheck --heapallindexed --parent-check --schema=skgen_catalog)),
	'',
	'the catalog is sound after a crash');
is($server->sql('SELECT count(*) FROM pg_index WHERE NOT indisvalid'),
	0, 'no invalid index is left');
$oracle->no_repeats($server, 'maintenance under load');

done_testing();
