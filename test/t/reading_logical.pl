# Readers go on after a logical cutover, and a subscriber gives no horizon before it.
use strict;
use warnings FATAL => 'all';

use Skgen::Readers;
use Skgen::Server;
use Test::More;

my ($old, $new, $narrow) = map { Skgen::Server->launch($_) } qw(old new narrow);
my $HORIZON = "SELECT skgen_horizon('outbox', 0)";
my $REFUSAL = qr/55000.*on a subscriber.*HINT/s;

sub run_load
{
	my ($server) = @_;

	Skgen::Readers->start($server, new_runs => 1)->write_rows(200)->read_on->stop;
	Skgen::Readers->commit_prepared($server);
	return;
}

srand 1;
Skgen::Readers->create($old);
Skgen::Readers->create_tables($_) for $new, $narrow;
$new->subscribe_to($old);

# This publication has only the tables that 1.0.0 had.
$old->sql(
	'CREATE PUBLICATION narrow FOR TABLE events, outbox, seen,
		skgen_catalog.keyspaces, skgen_catalog.ended_runs, skgen_catalog.offsets');
$narrow->sql(
	"CREATE SUBSCRIPTION narrow CONNECTION '${\ $old->address}' PUBLICATION narrow
	 WITH (synchronous_commit = local)");
run_load($old);

# Consumers that are behind by a whole run, and ahead of every committed draw.
$old->sql(
	"INSERT INTO events SELECT skgen_next('events', p) FROM generate_series(0, 3) AS p;
	 SELECT skgen_new_run('events');
	 BEGIN; SELECT skgen_reserve('outbox', 0, 100000); ROLLBACK;"
	  . Skgen::Readers::consume('relay', 'outbox', 'NULL'));

# A client keeps a horizon that was given after a rollback.
$old->sql("SELECT skgen_create('kept'), skgen_next('kept', 0)");
$old->sql("BEGIN; SELECT skgen_reserve('kept', 0, 100000); ROLLBACK");

my $kept = $old->sql("SELECT skgen_horizon('kept', 0)");

$_->catch_up_with($old) for $new, $narrow;

like($new->error_of($HORIZON), $REFUSAL, 'a subscriber has no horizon');
like($new->error_of("SELECT skgen_consume('outbox', 'relay')"),
	$REFUSAL, 'and does not consume');
$new->sql('ALTER SUBSCRIPTION new DISABLE');
like($new->error_of($HORIZON), $REFUSAL, 'nor while it pauses');

my $key = $new->sql("INSERT INTO outbox VALUES (skgen_next('outbox', 0)) RETURNING id");
is($new->sql($HORIZON), $key, 'until it draws for itself');

$new->sql('DROP SUBSCRIPTION new');
cmp_ok($new->sql("SELECT skgen_next('kept', 0)"),
	'>', $kept, 'no key falls below a horizon that the publisher gave');
run_load($new);
Skgen::Readers->judge($new, 'a cutover');

$narrow->sql('DROP SUBSCRIPTION narrow');
run_load($narrow);
Skgen::Readers->judge(
	$narrow,
	'a cutover without the positions misses nothing',
	may_repeat => 1);

# Without the catalog, an adopted column's rows move the subscriber's own keyspace.
$_->sql("CREATE TABLE orders (id bigserial); SELECT skgen_adopt('orders')")
  for $old, $narrow;
$old->sql('CREATE PUBLICATION rows_only FOR TABLE orders');
$narrow->sql(
	"CREATE SUBSCRIPTION narrow CONNECTION '${\ $old->address}' PUBLICATION rows_only");
like($narrow->error_of('SELECT skgen_horizon(keyspace, 0) FROM skgen_columns'),
	$REFUSAL, 'a subscriber of the rows alone has no horizon');
is($narrow->error_of($HORIZON), '', 'but has one for its other keyspaces');

done_testing();
