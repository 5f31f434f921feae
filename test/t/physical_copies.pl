# A standby or a restored backup goes on above every key whose commit it holds.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $alpha = Skgen::Server->launch('alpha');
my $oracle = Skgen::Oracle->create($alpha, 'orders');

$alpha->enable_archiving;
$alpha->restart;
$alpha->backup('early');

my $beta = $alpha->launch_standby('beta');

sub run_load
{
	my ($server, %options) = @_;

	Skgen::Load->start($server, $oracle, %options)->run_for(100)->stop;
	Skgen::Load->commit_prepared($server);
	$oracle->read_rows($server);
	return;
}

# A clean shutdown sends all WAL, so the old primary can follow the new one.
sub switch_over
{
	my ($old, $new) = @_;

	$new->catch_up_with($old);
	$old->stop;
	$new->promote;
	$old->enable_streaming($new);
	$old->start;
	return;
}

# Point-in-time recovery.
run_load($alpha);
{
	my $oracle_then = $oracle->branch;
	my $load = Skgen::Load->start($alpha, $oracle, seed => 2)->run_for(50);

	$alpha->sql("SELECT pg_create_restore_point('then')");
	$load->run_for(50)->stop;
	Skgen::Load->commit_prepared($alpha);

	my $segment = $alpha->sql('SELECT pg_walfile_name(pg_switch_wal())');
	$alpha->wait_for("SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver");

	my $restored = Skgen::Server->new('restored');
	$restored->init_from_backup($alpha, 'early', has_restoring => 1, standby => 0);
	$restored->append_conf(
		'postgresql.conf', "archive_mode = off
		recovery_target_name = 'then'
		recovery_target_action = promote");
	$restored->start;
	$restored->wait_for('SELECT NOT pg_is_in_recovery()');
	$oracle_then->no_repeats($restored, 'point-in-time recovery');
	Skgen::Load->commit_prepared($restored);
	$oracle_then->no_repeats($restored, 'and its prepared transactions');
	$restored->stop;
}

# A standby shows the keyspaces, and draws nothing.
$beta->catch_up_with($alpha);
my $reader = $beta->session;
my $next_key = 'SELECT next_key FROM skgen_partitions WHERE partition = 0';

like($reader->error_of("SELECT $_"), qr/25006/, "a standby refuses $_")
  for (
	"skgen_next('orders', 0)",
	"skgen_reserve('orders', 0, 5)",
	"skgen_stamp('orders', 0, 5)",
	"skgen_advance('orders', 0, 5)",
	"skgen_new_run('orders')",
	"skgen_create('other')");
is( $reader->sql(
		'SELECT count(*) FROM skgen_keyspaces JOIN skgen_runs USING (keyspace)'),
	1,
	'a standby shows keyspaces and runs');
$reader->sql($next_key);

my $key = $alpha->sql("SELECT last_key FROM skgen_reserve('orders', 0, 1000000)");
$oracle->saw($key);
$alpha->sql("SELECT skgen_create('newer')");
$beta->catch_up_with($alpha);
cmp_ok($reader->sql($next_key), '>', $key, 'its view follows the primary');
is($reader->sql("SELECT skgen_partition_of('newer', 2)"),
	0, 'and so does its list of keyspaces');

# Switch over and back.  The reader's connection lives through the promotion.
$oracle->saw($alpha->sql("SELECT last_key FROM skgen_reserve('orders', 0, 1000000)"));
switch_over($alpha, $beta);
$oracle->saw($reader->sql("SELECT skgen_next('orders', 0)"));
$oracle->no_repeats($beta, 'a switchover');
run_load($beta, seed => 3, new_runs => 1);
switch_over($beta, $alpha);
$oracle->no_repeats($alpha, 'a switchover back');

# Lose the primary under load.  The standby is synchronous, so it must hold every
# key that a client reported.
$alpha->configure('synchronous_standby_names', 'beta');
$alpha->wait_for("SELECT sync_state = 'sync' FROM pg_stat_replication");

my $load = Skgen::Load->start($alpha, $oracle, seed => 4)->run_for(200);
$alpha->stop('immediate');
$load->stop;
$beta->promote;
$oracle->no_repeats($beta, 'a failover');
Skgen::Load->commit_prepared($beta);
$oracle->no_repeats($beta, 'and its prepared transactions');

done_testing();
