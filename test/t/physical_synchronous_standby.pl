# A draw that leans on another transaction's offset waits for the standby as if it
# had written that offset itself.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $primary = Skgen::Server->launch('primary');
my $oracle = Skgen::Oracle->create($primary, 'orders', layout => 'block_size => 1000');
my $standby = $primary->launch_standby('standby');

$primary->sql('CREATE TABLE notes (note text)');
$primary->configure('synchronous_standby_names', 'standby');
$primary->wait_for("SELECT sync_state = 'sync' FROM pg_stat_replication");
$oracle->saw($primary->sql("SELECT skgen_next('orders', 9)"));

my $hasty = $primary->session;
my $stager = $primary->session;

$hasty->sql('SET synchronous_commit = local');
$stager->sql('CREATE TEMP TABLE staged (key bigint)');
$standby->stop;

# The clients below draw within blocks that only the primary has.
$hasty->sql("SELECT skgen_next('orders', p) FROM generate_series(0, 2) p");

my %waiting = (
	'a draw' => [ $primary->session, "SELECT skgen_next('orders', 0)" ],
	'a draw into a temporary table' =>
	  [ $stager, "INSERT INTO staged VALUES (skgen_next('orders', 1)) RETURNING key" ],
	'a draw in a failed savepoint' => [
		$primary->session,
		"BEGIN; SAVEPOINT s; INSERT INTO notes VALUES ('');
		 SELECT skgen_next('orders', 2); ROLLBACK TO s; COMMIT"
	]);

ok($waiting{$_}[0]->blocks_on('SyncRep', $waiting{$_}[1]), "$_ waits for the standby")
  for sort keys %waiting;
ok(!$hasty->blocks_on('SyncRep', "SELECT skgen_next('orders', 0)"),
	'a client that asks for a local commit does not, nor does it wait for the others');
$hasty->result;

$standby->start;
$oracle->saw($_->[0]->result) for values %waiting;

# A commit that is still waiting for the standby covers nobody else either.
$standby->stop;

my ($first, $second) = map { $primary->session } 1, 2;

ok($first->blocks_on('SyncRep', "SELECT skgen_next('orders', 3)"),
	'the first draw from a partition waits');
ok($second->blocks_on('SyncRep', "SELECT skgen_next('orders', 3)"), 'so does the next');

# Nor does one that gave up waiting.
$primary->sql('SELECT pg_cancel_backend(' . $first->pid . ')');
like($first->error_of(''), qr/canceling wait/, 'the first gives up');
ok($primary->session->blocks_on('SyncRep', "SELECT skgen_next('orders', 3)"),
	'a later draw still waits');

$primary->stop('immediate');
$standby->start;
$standby->promote;
$oracle->no_repeats($standby, 'a failover to a standby that was away');

done_testing();
