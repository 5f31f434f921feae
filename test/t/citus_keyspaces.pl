# Under Citus, workers follow what happens to a keyspace on the coordinator.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Test::More;

my $cluster = Skgen::Citus->launch('keyspaces', workers => 1);
my ($coordinator, $worker) = $cluster->nodes;
my $oracle = $cluster->create_oracle('orders');
my $SPREAD = 'INSERT INTO orders (tenant) SELECT tenant FROM tenants';

sub has_keyspace
{
	my ($name) = @_;

	return $cluster->on_each(
		"SELECT count(*) FROM skgen_keyspaces WHERE keyspace = '$name'");
}

# On each node, whether a role may draw.
sub may_draw
{
	my ($role, $name) = @_;

	return join ' ', map {
		my $error = $_->error_of("SELECT skgen_next('$name')", user => $role);
		$error eq '' ? 'yes' : $error =~ /42501/ ? 'no' : $error
	} $cluster->nodes;
}

$coordinator->sql(
	q{SELECT skgen_create('undone'); BEGIN; SELECT skgen_distribute('undone'); ROLLBACK}
);
is(has_keyspace('undone'), '1 0', 'a rollback undoes skgen_distribute');

$coordinator->sql(
	qq{BEGIN;
	   SELECT count(*) FROM tenants;
	   SELECT skgen_distribute('undone');
	   COMMIT});
is(has_keyspace('undone'), '1 1', 'it works after a parallel query');

is( $coordinator->sql(
		q{BEGIN;
		  DO $$BEGIN
		  PERFORM skgen_create('at once'), skgen_distribute('at once');
		  PERFORM skgen_advance('at once', 1, 9000000000);
		  END$$;
		  SELECT min(k) FROM (SELECT skgen_next('at once') FROM tenants) AS s (k);
		  COMMIT}),
	'9000000000',
	'workers draw in the same transaction, from where it has moved them');

# Rights.
my $ODD = qq{it''s "odd";\n100% \$\$};

$coordinator->sql(
	q{CREATE ROLE maker LOGIN; CREATE ROLE app LOGIN; CREATE ROLE other LOGIN;
	  GRANT CREATE ON SCHEMA public TO maker});
$coordinator->sql(
	"SELECT skgen_create('$ODD'), skgen_distribute('$ODD'), skgen_grant('$ODD', 'app');
	 SELECT skgen_create('open'), skgen_grant('open', 'public'), skgen_distribute('open')",
	user => 'maker');
is(may_draw('maker', $ODD), 'yes yes', 'an owner who is no superuser distributes');
is(may_draw('app', $ODD), 'yes yes', 'a grant reaches the worker');
is(may_draw('other', $ODD), 'no no', '... and no one else gains');
$coordinator->sql("SELECT skgen_reset('$ODD')");
is(may_draw('app', $ODD), 'yes yes', '... and it outlasts a reset');
like($coordinator->error_of(q{SELECT skgen_distribute('open')}, user => 'app'),
	qr/42501/, 'it takes the owner');
like(
	$worker->error_of(
		q{SELECT skgen_catalog.pass_key('orders', 9000000000, 0)},
		user => 'app'),
	qr/42501/,
	'nodes alone pass keys to one another');
like($coordinator->error_of('SELECT skgen_catalog.worker_offsets()', user => 'app'),
	qr/42501/, 'reading the workers\' offsets takes the right to dump');

$coordinator->sql('ALTER ROLE app RENAME TO shop; CREATE ROLE app LOGIN');
$cluster->add_worker;
is(may_draw('shop', $ODD),
	'yes yes yes', 'a later node has the grant of a renamed role');
is(may_draw('app', $ODD), 'no no no', '... and none for a new role of its name');
is(may_draw('other', 'open'), 'yes yes yes', '... and the grant to PUBLIC');

$coordinator->sql(
	"SELECT skgen_revoke('$ODD', 'shop'); REVOKE ALL ON skgen_keyspace.open FROM PUBLIC"
);
is(may_draw('shop', $ODD), 'no no no', 'skgen_revoke reaches the workers');
is(may_draw('other', 'open'), 'no no no', 'so does REVOKE');

$coordinator->sql(q{SELECT skgen_alter('open', owner => 'other', block_size => 7)});
is( $cluster->on_each(
		q{SELECT owner, block_size FROM skgen_keyspaces WHERE keyspace = 'open'}),
	'other|7 other|7 other|7',
	'so does skgen_alter');

$coordinator->sql(
	'REASSIGN OWNED BY maker TO shop; DROP OWNED BY maker, other; DROP ROLE maker, other'
);
is(may_draw('shop', $ODD), 'yes yes yes', 'so does REASSIGN OWNED');
is(has_keyspace('open'), '0 0 0', 'so does DROP OWNED');

# Runs.
$coordinator->sql($SPREAD);
$cluster->no_repeats($oracle, 'in the first run');
$coordinator->sql(q{SELECT skgen_new_run('orders')});
$cluster->on_each("$SPREAD; INSERT INTO orders (tenant) VALUES (1)");
$cluster->no_repeats($oracle, 'in a new run');
is($cluster->on_each(q{SELECT skgen_partition_of('orders', 8589934594)}),
	'1 1 1', 'workers know the keys of earlier runs');

$cluster->on_each(q{SELECT skgen_next('undone')});
$coordinator->sql(q{SELECT skgen_reset('undone')});
is( $cluster->on_each(q{SELECT skgen_next('undone')}),
	'2 8589934594 17179869186',
	'skgen_reset starts every node over');

# Nothing but the coordinator's word makes a worker forget its position.
$coordinator->sql(
	q{SELECT 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc
	  WHERE prosrc ^@ '-- keyspace orders' \gexec
	  SELECT skgen_distribute('orders');
	  SELECT start_metadata_sync_to_all_nodes()});
$cluster->no_repeats($oracle, 'after a lost carrier and a metadata sync');

$cluster->call_for('stop_metadata_sync_to_node', $worker);
like(
	$worker->error_of(q{SELECT skgen_next('orders')}),
	qr/55000: .* worker without metadata/,
	'a worker without metadata does not take itself for the coordinator');
like($worker->error_of(q{SELECT skgen_create('own')}),
	qr/55000/, '... nor creates keyspaces');
$cluster->call_for('start_metadata_sync_to_node', $worker);
$cluster->no_repeats($oracle, 'once it has metadata again');

like(
	$coordinator->error_of(
		'CREATE FUNCTION skgen_citus.mine() RETURNS void LANGUAGE sql AS $$$$'),
	qr/42P13: function "mine" does not describe a keyspace/,
	'no other function belongs among the carriers');

# Dropping.
like(
	$worker->error_of(q{SELECT skgen_drop('orders')}),
	qr/55000: cannot drop keyspace "orders" on a Citus worker/,
	'a worker does not advise dropping the defaults that use a keyspace');

my $drawer = $worker->session;

$drawer->sql(q{BEGIN; SELECT skgen_next('undone')});
$coordinator->sql(q{SELECT skgen_drop('undone'), skgen_drop('at once')});
$drawer->sql('COMMIT');
is(has_keyspace('at once'), '0 0 0', 'skgen_drop reaches the workers');
like($drawer->error_of(q{SELECT skgen_next('undone')}),
	qr/55000/, '... without waiting for one that is drawing');

$coordinator->sql('DROP TABLE orders; DROP EXTENSION skgen');
is($cluster->on_each(q{SELECT count(*) FROM pg_namespace WHERE nspname ~ 'skgen'}),
	'0 0 0', 'DROP EXTENSION takes the carriers along');

$cluster->stop;
done_testing;
