# Upgrade by logical replication, and update servers that already replicate.
use strict;
use warnings FATAL => 'all';

use Skgen::Legacy;
use Skgen::Load;
use Skgen::Previous;
use Test::More;

my $old = Skgen::Previous->launch('old', @Skgen::Legacy::OPTIONS);
my $new = Skgen::Server->launch('new', @Skgen::Legacy::OPTIONS);
my $follower = Skgen::Previous->launch('follower', @Skgen::Legacy::OPTIONS);
my $legacy = Skgen::Legacy->create($old);

# A subscriber never hears of a transaction that rolls back, and an open prepared
# transaction would hold up the creation of slots.
sub start_load
{
	my (%options) = @_;

	return Skgen::Load->start(
		$old, $legacy->oracle, %options,
		user => 'keeper',
		without => [qw(stored_after_rollback two_phase)])->run_for(50);
}

sub update
{
	my ($server) = @_;

	$server->install_new_files;
	$server->restart;
	$server->sql('ALTER EXTENSION skgen UPDATE', user => 'keeper');
	return;
}

my $load = start_load();
my $schema = $old->client(qw(pg_dump --schema-only --no-publications));

for my $subscriber ($new, $follower)
{
	Skgen::Legacy->prepare($subscriber);
	$subscriber->sql($schema, user => 'keeper');
	$subscriber->subscribe_to($old);
	$subscriber->catch_up_with($old);
}
$load->run_for(50)->stop;
$new->catch_up_with($old);
$legacy->is_whole($new, 'a new subscriber');

# Each kind of change to the old catalog must apply to the new one.
my $CHANGED = q{
	SELECT keyspace, owner, block_size, run, starting_value FROM skgen_keyspaces
	WHERE keyspace LIKE 'late%' ORDER BY 1};
$old->sql(
	q{SELECT skgen_create(name), skgen_next(name, 0), skgen_grant(name, 'clerk')
	  FROM unnest('{late,late_reset,late_revoked,late_dropped}'::text[]) AS name;
	  SELECT skgen_new_run('late'), skgen_new_run('late_reset');
	  SELECT skgen_alter('late', block_size => 5, owner => 'app');
	  SELECT skgen_reset('late_reset'), skgen_revoke('late_revoked', 'clerk');
	  SELECT skgen_drop('late_dropped')}, user => 'keeper');
$new->catch_up_with($old);
is( $new->sql($CHANGED, user => $_),
	$old->sql($CHANGED, user => $_),
	"later changes arrive, as $_ sees them") for qw(keeper clerk);
$old->sql(
	q{SELECT skgen_drop(keyspace) FROM skgen_keyspaces WHERE keyspace LIKE 'late%'});
$new->catch_up_with($old);

$legacy->oracle->read_rows($old);
$new->sql('DROP SUBSCRIPTION new');
$legacy->goes_on($new, 'cut over');

# The subscriber is updated first, and meanwhile falls behind.
start_load(seed => 2)->stop;
update($follower);
start_load(seed => 3)->stop;
$follower->catch_up_with($old);
$legacy->is_whole($follower, 'an updated subscriber');

update($old);
$follower->sql('ALTER SUBSCRIPTION follower REFRESH PUBLICATION');
start_load(seed => 4)->stop;
$follower->catch_up_with($old);
$legacy->is_whole($follower, 'both updated');

$legacy->oracle->read_rows($old);
$follower->sql('DROP SUBSCRIPTION follower');
$legacy->goes_on($follower, 'both updated, then cut over');

done_testing();
