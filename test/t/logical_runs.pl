# Runs that start on either side of a subscription.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $old = Skgen::Server->launch('old');
my $new = Skgen::Server->launch('new');
my $oracle = Skgen::Oracle->create($old, 'loads');

Skgen::Oracle->create($new, 'loads');
$new->subscribe_to($old);
$new->catch_up_with($old);

# Each run follows the one that the subscriber has.
$old->sql(
	"BEGIN; SELECT skgen_new_run('loads'), skgen_reset('loads'), skgen_new_run('loads'); COMMIT"
);
$oracle->saw($old->sql("SELECT skgen_stamp('loads', 0, 3)"));
$new->catch_up_with($old);
is($new->sql('SELECT run FROM skgen_keyspaces'), 2, 'new runs and resets arrive');

# After a cutover the subscription is left on, and the old primary is touched.
$new->sql("SELECT skgen_new_run('loads')");
$oracle->saw($new->sql("SELECT skgen_stamp('loads', 0, 3)"));
$old->sql("SELECT skgen_grant('loads', 'public')");
$new->wait_for_log(qr/ERROR:  55000: arriving change to keyspace "loads"/);
$oracle->no_repeats($new, 'an arriving change does not bring back an ended run');

done_testing();
