# Rows that arrive without their declarations, and declarations without their rows.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('publisher');
my $subscriber = Skgen::Server->launch('subscriber');
my $directory = $server->basedir;

$_->sql(join '', map { "CREATE ROLE $_ LOGIN;" } qw(app clerk teller))
  for $server, $subscriber;

my $RIGHTS = q{SELECT keyspace, owner, ARRAY(
		SELECT rolname FROM pg_roles WHERE rolcanlogin AND NOT rolsuper
		AND has_table_privilege(oid, 'skgen_keyspace.' || keyspace, 'INSERT') ORDER BY 1)
	FROM skgen_keyspaces};
my $serial = 0;

sub restored
{
	my @copy = (db => 'copy_' . ++$serial);

	$server->sql("CREATE DATABASE $copy[1]");
	$server->sql($_, @copy) for @_;
	return @copy;
}

# A subscriber that has only the extension.
$server->sql(
	"SELECT skgen_create('k'), skgen_alter('k', owner => 'app'), skgen_grant('k', 'clerk')"
);
$_->sql('ALTER ROLE clerk RENAME TO cashier; CREATE ROLE clerk LOGIN')
  for $server, $subscriber;
$subscriber->subscribe_to($server, 'binary');

for (
	[ 'the first copy, after a role was renamed', 'SELECT', 'k|app|{app,cashier}' ],
	[
		'skgen_grant', "SELECT skgen_grant('k', 'teller')",
		'k|app|{app,cashier,teller}'
	],
	[
		'REVOKE', 'REVOKE ALL ON ALL TABLES IN SCHEMA skgen_keyspace FROM cashier',
		'k|app|{app,teller}'
	],
	[
		'ALTER ... OWNER',
		'ALTER TABLE skgen_keyspace.k OWNER TO clerk',
		'k|clerk|{clerk,teller}'
	],
	[
		'a grant to all',
		"SELECT skgen_grant('k', 'public')",
		'k|clerk|{app,cashier,clerk,teller}'
	],
	[ 'DROP FOREIGN TABLE', 'DROP FOREIGN TABLE skgen_keyspace.k', '' ],
	[
		'a keyspace made and changed in one transaction',
		"BEGIN; CREATE ROLE stranger; SELECT skgen_create('k'), skgen_grant('k', 'stranger'),
			 skgen_grant('k', 'teller'), skgen_alter('k', owner => 'app'); COMMIT",
		'k|app|{app,teller}'
	])
{
	my ($what, $change, $rights) = @$_;

	$server->sql($change);
	$subscriber->catch_up_with($server);
	is($subscriber->sql($RIGHTS), $rights, "a subscriber follows $what");
}

$server->sql(
	"CREATE FOREIGN TABLE skgen_keyspace.declared () SERVER skgen OPTIONS (block_size '1');
	 SELECT skgen_next('declared', 0)");
$subscriber->catch_up_with($server);
is($subscriber->sql("SELECT skgen_next('declared', 0)"),
	3, 'a bare declaration reaches it with its first key');
$subscriber->sql('DROP SUBSCRIPTION subscriber');
$server->sql("DROP PUBLICATION subscriber; SELECT skgen_drop('declared')");

# A data-only dump has the names of the day.
$server->sql(
	'REASSIGN OWNED BY app TO cashier; ALTER ROLE teller RENAME TO banker; CREATE ROLE teller LOGIN'
);
is( $server->sql(
		$RIGHTS,
		restored('CREATE EXTENSION skgen', $server->client(qw(pg_dump --data-only)))),
	'k|cashier|{banker,cashier}',
	'a data-only dump brings the owner and the grants');
$server->sql("SELECT skgen_drop('k')");

# The table is loaded before the catalog, whose runs its constraint needs.
$server->sql(
	"SELECT skgen_create('runs'), skgen_create('moved', partitions => 3, partition_size => 10);
	 CREATE TABLE checked (tenant int,
		 a bigint CHECK (skgen_partition_of('runs', a) = tenant),
		 b bigint CHECK (skgen_partition_of('moved', b) = tenant));");
$server->sql(
	"INSERT INTO checked SELECT t, skgen_next('runs', t), skgen_next('moved', t)
	 FROM generate_series(0, 2) AS t;
	 SELECT skgen_alter('runs', partition_size => 1000 + $_), skgen_new_run('runs')"
) for 1 .. 3;
$server->sql("SELECT skgen_alter('moved', initial_value => -15)");

my $schema = $server->client(qw(pg_dump --schema-only));
my $WRONG = "INSERT INTO checked (tenant, a) VALUES (1, skgen_next('runs', 0))";

for my $dumps ([ $server->client('pg_dump') ],
	[ $schema, $server->client(qw(pg_dump --data-only)) ])
{
	my @copy = restored(@$dumps);

	is( $server->sql(
			"SELECT count(*) FROM checked
			 WHERE (skgen_partition_of('runs', a), skgen_partition_of('moved', b)) = (tenant, tenant)",
			@copy),
		9,
		'rows that a constraint places in a partition are restored');
}
like($server->error_of($WRONG, restored($schema)),
	qr/23514/, 'in a copy of the schema the constraint holds');

# A declaration alone is safe to draw from.
my $oracle = Skgen::Oracle->create($server, 'orders');
my @copy = restored($server->client(qw(pg_dump --schema-only)));
my $standby = $server->launch_standby('standby');

is( $standby->sql(
		"SELECT count(*), skgen_partition_of('orders', 2) FROM skgen_keyspaces", @copy),
	'3|0',
	'a standby shows keyspaces that have no rows');

my @sessions = map { $server->session(@copy) } 1 .. 3;

$oracle->saw($_->sql("BEGIN; SELECT skgen_next('orders', 0)")) for @sessions;
$sessions[0]->sql("PREPARE TRANSACTION 'stores the row'");
ok(!$sessions[1]->blocks_on('Lock', 'COMMIT'),
	'first users do not wait for each other');
$sessions[0]->sql("ROLLBACK PREPARED 'stores the row'");
$server->crash;
is($server->sql("SELECT count(*) FROM skgen_catalog.keyspaces", @copy),
	0, 'here the row was never stored');
$standby->catch_up_with($server);
$standby->promote;
$oracle->branch->no_repeats($_, 'a keyspace without its row', @copy)
  for $server, $standby;

# Such a keyspace keeps its derived id, under which a restore first loads its runs.
@copy = restored($server->client(qw(pg_dump --schema-only)));
$server->sql(
	"INSERT INTO orders DEFAULT VALUES; SELECT skgen_new_run('orders');
	 INSERT INTO orders DEFAULT VALUES", @copy);
is( $server->sql(
		"SELECT count(*) FROM skgen_runs WHERE keyspace = 'orders'",
		restored($server->client('pg_dump', $copy[1]))),
	2,
	'a copy of the schema can be used, and dumped in its turn');

# Declared again, a keyspace has its old counter, but not the offset behind it.
my $DECLARE = 'CREATE FOREIGN TABLE skgen_keyspace.again () SERVER skgen';
my $again = $server->sql(
	"$DECLARE; SELECT FROM skgen_next('again', 0);
	 BEGIN; DROP FOREIGN TABLE skgen_keyspace.again; $DECLARE; SELECT skgen_next('again', 0); COMMIT");

$server->crash;
cmp_ok($server->sql("SELECT skgen_next('again', 0)"),
	'>', $again, 'a keyspace declared again stores its offset again');

# A row does not replace a declaration under an open transaction that drew.
@copy = restored($server->client(qw(pg_dump --schema-only)));
$server->client(qw(pg_dump --data-only --table=skgen_catalog.keyspaces --inserts),
	"--file=$directory/rows");

my ($drawer, $loader) = map { $server->session(@copy) } 1, 2;

$drawer->sql("BEGIN; SELECT skgen_next('orders', 0)");
ok($loader->blocks_on('Lock', "\\i $directory/rows\nSELECT"), 'an arriving row waits');
$drawer->sql('COMMIT');
like($loader->error_of(''), qr/42710.*"orders"/, 'and is then refused');

# Two who create one name.
my ($first, $second) = map { $server->session } 1, 2;

$first->sql("BEGIN; SELECT skgen_create('raced')");
ok(!$second->blocks_on('Lock', "SELECT skgen_create('other')"),
	'other names do not wait');
$second->result;
ok($second->blocks_on('Lock', "SELECT skgen_create('raced', if_not_exists => true)"),
	'the same name does');
$first->sql('COMMIT');
is($second->error_of(''), '', 'and is then skipped');

done_testing();
