# Move to a logical subscriber and back, with no manual step and no restart.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $old = Skgen::Server->launch('old');
my $new = Skgen::Server->launch('new');
my $oracle = Skgen::Oracle->create($old, 'orders');

# A subscriber never hears of a transaction that rolls back.
my @unpromised = ('stored_after_rollback');

sub run_load
{
	my ($server, %options) = @_;

	Skgen::Load->start($server, $oracle, without => \@unpromised, %options)
	  ->run_for(150)->stop;
	Skgen::Load->commit_prepared($server);
	return;
}

# This connection to the old primary stays open throughout.
my $resident = $old->session;
$oracle->saw($resident->sql("SELECT skgen_next('orders', 0)"));

# An open prepared transaction would hold up the creation of slots.
my $load =
  Skgen::Load->start($old, $oracle, without => [ @unpromised, 'two_phase' ])
  ->run_for(50);

$new->sql($old->client(qw(pg_dump --schema-only)));
$new->subscribe_to($old);
$new->catch_up_with($old);
$load->run_for(50)->stop;
run_load($old);
$new->catch_up_with($old);
$oracle->read_rows($old);

$new->sql('DROP SUBSCRIPTION new');
$old->subscribe_to($new, 'copy_data = false');
$oracle->no_repeats($new, 'a cutover');

# The old primary still has its counters in memory, now far behind.
run_load($new);
$old->catch_up_with($new);
$old->sql('DROP SUBSCRIPTION old; DROP PUBLICATION new');
$new->sql('DROP PUBLICATION old');
$new->subscribe_to($old, 'copy_data = false');
$oracle->saw($resident->sql("SELECT skgen_next('orders', 0)"));
$oracle->no_repeats($old, 'a return to the old primary');

# Once more, and this time the keyspace changes while the old primary follows.
$new->catch_up_with($old);
$new->sql('DROP SUBSCRIPTION new');
$old->subscribe_to($new, 'copy_data = false');
run_load($new, new_runs => 1);

my $start = $new->sql("SELECT skgen_new_run('orders')");
$new->sql("INSERT INTO orders SELECT skgen_stamp('orders', 0, 10)");
$old->catch_up_with($new);
$old->sql('DROP SUBSCRIPTION old');

my $key = $resident->sql("SELECT skgen_next('orders', 0)");
$oracle->saw($key);
cmp_ok($key, '>', $start, 'an open connection draws from the run that arrived');
$oracle->no_repeats($old, 'a return after new runs');
is( $old->sql('SELECT run, starting_value FROM skgen_runs ORDER BY run'),
	$new->sql('SELECT run, starting_value FROM skgen_runs ORDER BY run'),
	'both servers know the same runs');

$old->crash;
$oracle->no_repeats($old, 'a crash after all that');

done_testing();
