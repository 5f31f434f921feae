# Restores over keyspaces that exist, and what others' statements may do to them.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $dump = $server->basedir . '/dump';
my @keeper = (db => 'shop', user => 'keeper');
my @writer = (db => 'shop', user => 'writer');

$server->sql(
	'CREATE ROLE keeper LOGIN; CREATE ROLE clerk LOGIN;
	 CREATE ROLE writer LOGIN IN ROLE pg_read_all_data, pg_write_all_data;
	 CREATE DATABASE shop OWNER keeper; CREATE DATABASE copy OWNER keeper');
$server->sql('CREATE EXTENSION skgen', db => $_) for qw(shop copy);

my $MIGRATION = "SELECT skgen_create('orders'), skgen_create_series('invoices');
	CREATE TABLE orders (tenant int, id bigint DEFAULT skgen_next('orders', 0),
		CHECK (skgen_partition_of('orders', id) = tenant));
	CREATE TABLE invoices (id bigserial);
	SELECT skgen_adopt('invoices');";
my $ORDER = "INSERT INTO orders VALUES (1, skgen_next('orders', 1)) RETURNING id";
my $NUMBER = "SELECT skgen_number('invoices')";

sub restore
{
	my ($db, @options) = @_;

	return $server->client('pg_restore', "--dbname=$db", @options, $dump);
}

$server->sql(
	"$MIGRATION $ORDER; SELECT skgen_new_run('orders'); $ORDER; $NUMBER;
	 INSERT INTO invoices DEFAULT VALUES", @keeper);
$server->client(qw(pg_dump --format=custom shop), "--file=$dump");

# The migration's keyspace is in its first run when the rows of the second are checked.
$server->sql($MIGRATION, @keeper, db => 'copy');
ok( eval { restore('copy', qw(--data-only --username=writer)); 1 },
	'after migrations, rows pass a constraint on their partition');
is($server->sql('SELECT count(*) FROM orders', db => 'copy'), 2, '... and are there');

# --table selects a keyspace that has a table's name.  Its data is in other tables.
for my $options ([qw(--table=orders --table=invoices)],
	[qw(--schema=public --schema=skgen_keyspace --single-transaction)])
{
	my ($key, $number) = map { $server->sql($_, @keeper) } $ORDER, $NUMBER;

	restore('shop', qw(--clean --username=keeper), @$options);
	is($server->sql($ORDER, @keeper), $key + 1, "--clean @$options: keys go on");
	is($server->sql($NUMBER, @keeper), $number + 1, '... and so do numbers');
	is($server->sql('INSERT INTO invoices DEFAULT VALUES RETURNING id > 1', @keeper),
		't', '... and an adopted column');
}

# A whole restore replaces them, even by a role that cannot drop the extension.
$server->sql("SELECT skgen_new_run('orders'); $ORDER", @keeper);
like(
	eval { restore('shop', qw(--clean --no-comments --username=keeper)) } // $@,
	qr/must be owner of extension skgen.*errors ignored on restore: 1$/ms,
	'--clean fails only to drop the extension');
is($server->sql("SELECT max(run) FROM skgen_runs; $NUMBER", @keeper),
	"2\n2", '... and brings back the keyspaces of the dump');

# Writing all data is no way to own a keyspace, and no row moves a run's keys.
sub arrival_with
{
	return "CREATE TEMP TABLE edited AS
			SELECT * FROM skgen_catalog.keyspaces WHERE keyspace = 'orders';
		UPDATE edited SET $_[0]; INSERT INTO skgen_catalog.keyspaces TABLE edited";
}

like($server->error_of("UPDATE skgen_catalog.keyspaces SET owner = 'writer'", @writer),
	qr/42501/, "only its owner updates a keyspace's row");
$server->sql(arrival_with("owner = 'writer', grantees = '{clerk}'"), @writer);
is( $server->sql(
		"SELECT owner, has_table_privilege('clerk', 'skgen_keyspace.orders', 'INSERT')
		 FROM skgen_keyspaces WHERE keyspace = 'orders'", @keeper),
	'keeper|f',
	"another's row brings no rights");

for my $change ('starting_value = 0', 'partition_size = 5', "kind = 'series'")
{
	like($server->error_of($_, db => 'shop'), qr/55000/, "a run cannot get $change")
	  for arrival_with($change),
	  "UPDATE skgen_catalog.keyspaces SET $change WHERE keyspace = 'orders'";
}

# No one can choose a name and settings that give the id of another's run.
is( $server->sql(
		"CREATE FOREIGN TABLE skgen_keyspace.bare () SERVER skgen;
		 SELECT lpad(to_hex(id), 16, '0') || lpad(to_hex(run_id), 16, '0')
			 = left(encode(sha256('plain 1 8589934592 bare'), 'hex'), 32)
		 FROM skgen_catalog.list_keyspaces() WHERE keyspace = 'bare'", @keeper),
	't',
	"a declaration's ids come from SHA-256");

# Dropping what has nothing to do with skgen leaves the keyspaces alone.
my $holder = $server->session(db => 'shop', user => 'clerk');

for my $drop ('DROP OWNED BY clerk', 'DROP EXTENSION IF EXISTS nothing')
{
	$server->sql(
		"SET client_min_messages = error; $drop; SELECT skgen_create('passing')",
		db => 'shop');
	$holder->sql("BEGIN; SET client_min_messages = error; $drop");
	is( $server->error_of(
			"SET client_min_messages = error; SET lock_timeout = '2s';
			 DROP OWNED BY writer; SELECT skgen_drop('passing')", db => 'shop'),
		'',
		"$drop holds up no other drop");
	$holder->sql('COMMIT');
}
is( $server->error_of(
		'DROP TABLE orders, invoices; DROP EXTENSION skgen', db => 'shop'),
	'',
	'and the extension can be dropped afterwards');

done_testing();
