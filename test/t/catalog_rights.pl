# Ordinary roles cannot use the catalog to crash a backend or to reach another
# role's keyspace.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my %as = map { $_ => { db => 'shop', user => $_ } } qw(keeper clerk stranger);

$server->sql(
	'CREATE ROLE keeper LOGIN; CREATE ROLE clerk LOGIN; CREATE ROLE stranger LOGIN;
	 CREATE ROLE staff;
	 CREATE DATABASE shop OWNER keeper');

my ($keeper, $clerk, $stranger) =
  map { $server->session(%{ $as{$_} }) } qw(keeper clerk stranger);

$keeper->sql('CREATE EXTENSION skgen; GRANT CREATE ON SCHEMA public TO stranger');

my $oracle = Skgen::Oracle->create($keeper, 'orders');
my $DRAW = "SELECT skgen_next('orders', 0)";

# The catalog is closed to others, and its owner can only read and add.
for my $table (map { "skgen_catalog.$_" } qw(keyspaces ended_runs offsets))
{
	like($stranger->error_of($_), qr/42501/, "a stranger cannot $_")
	  for "TABLE $table", "INSERT INTO $table DEFAULT VALUES";
	like($keeper->error_of($_), qr/42501/, "the database's owner cannot " . s/\s+/ /gr)
	  for "DELETE FROM $table", "TRUNCATE $table",
	  "ALTER TABLE $table DISABLE TRIGGER USER",
	  "CREATE TRIGGER t BEFORE UPDATE ON $table
	   FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()";
}

# The catalog's trigger functions, on a table that looks like the catalog's.
my $last = $keeper->sql($DRAW);
my $run_id = $keeper->sql('SELECT run_id FROM skgen_catalog.keyspaces');

$stranger->sql(
	'CREATE TABLE decoy (
		 run_id bigint, partition bigint, used bigint, id bigint, drawn bool)'
);
for
  my $function (map { "skgen_catalog.${_}_trigger()" } qw(keyspaces ended_runs offsets))
{
	for my $when (qw(BEFORE AFTER))
	{
		for my $level (qw(ROW STATEMENT))
		{
			like(
				$stranger->error_of(
					"BEGIN;
					 CREATE TRIGGER t $when INSERT ON decoy FOR EACH $level
						 EXECUTE FUNCTION $function;
					 INSERT INTO decoy VALUES ($run_id, 0, 1000000, 1, true);
					 ROLLBACK"),
				qr/39P01|42501/,
				"$function refuses another table, $when each $level");
		}
	}
	like($stranger->error_of("SELECT $function"),
		qr/39P01|42501/, '... and a direct call');
}
is($keeper->sql($DRAW), $last + 1, 'none of that moved the keyspace');

# Malformed rows from the database's owner are refused, or else are harmless.
my ($MIN, $MAX) = ("'-9223372036854775808'", "'9223372036854775807'");
my @USES = (
	"SELECT skgen_next('odd', 0)",
	"SELECT skgen_next('odd')",
	"SELECT skgen_next('odd', $MAX)",
	"SELECT skgen_reserve('odd', 1, $MAX)",
	"SELECT skgen_partition_of('odd', k) FROM unnest(ARRAY[$MIN, 0, 5, $MAX]::bigint[]) k",
	"SELECT skgen_sync('odd', 'orders', 'key')",
	'TABLE skgen_keyspaces',
	'TABLE skgen_runs',
	"SELECT FROM skgen_partitions WHERE partition < 5",
	'SELECT skgen_ddl()',
	"SELECT skgen_alter('odd', block_size => 5)",
	"SELECT skgen_new_run('odd')",
	"SELECT skgen_reset('odd')");

$keeper->sql(
	"CREATE TABLE model AS TABLE skgen_catalog.keyspaces;
	 UPDATE model SET keyspace = 'odd', id = 1, run_id = 1");

# The rows are rolled back.  Every use must work, or fail with a message of its own.
sub is_harmless
{
	my ($name, $insert) = @_;
	my $errors = $keeper->error_of("BEGIN; $insert");

	if (!$errors)
	{
		$errors .= $keeper->error_of("SAVEPOINT s; $_; ROLLBACK TO s") for @USES;
		$errors .= 'another keyspace is affected'
		  if $keeper->error_of("$DRAW; TABLE skgen_keyspaces");
	}
	$keeper->sql('ROLLBACK');
	return is(
		$errors =~ s/^.*(ERROR:  (22|23|42710|55)|DETAIL|HINT|NAME|LOCATION).*\n?//mgr,
		'', $name);
}

my @changes = (
	"keyspace = ''",
	"keyspace = repeat('x', 100000)",
	"keyspace = 'orders'",
	"owner = ''",
	"owner = repeat('x', 100000)",
	"grantees = '{NULL}'",
	"grantees = '{{a,b},{c,d}}'",
	"grantees = '[5:5]={a}'",
	"grantees = array_fill(repeat('x', 1000), '{1000}')",
	"started_at = 'infinity'",
	"run_id = $run_id",
	(map { "key_bits = $_" } -1, 0, 1, 64, 2147483647),
	(   map { "$_ = NULL" }
		  qw(keyspace owner grantees partition_size key_bits run_id kind)),
	"partitions = $MAX, partition_size = $MAX",
	"partitions = 2, first_partition = $MAX, partition_size = 1",
	"starting_value = $MIN, partition_size = 1",
	"starting_value = $MIN, partition_size = $MAX, block_size = $MAX");

for my $column (
	qw(partitions first_partition partition_size minimum_value maximum_value
	initial_value block_size run starting_value next_partition_size))
{
	push @changes, map { "$column = $_" } $MIN, -1, 0, $MAX;
}
is_harmless("a keyspace with $_",
	"UPDATE model SET $_; INSERT INTO skgen_catalog.keyspaces TABLE model")
  for @changes;

# The table has no constraints for these.  Its trigger refuses them.
for my $kind (qw(plain series))
{
	like(
		$keeper->error_of(
			"BEGIN; UPDATE model SET kind = '$kind', $_ = -1;
			 INSERT INTO skgen_catalog.keyspaces TABLE model; ROLLBACK"),
		qr/22023/,
		"a $kind keyspace with a negative $_ is refused"
	) for qw(partitions block_size next_partition_size);
}

my $ODD = 'UPDATE model SET run = 3; INSERT INTO skgen_catalog.keyspaces TABLE model';

for my $x ($MIN, -1, 0, $MAX, 'NULL')
{
	for my $y ($MIN, 1, $MAX, 'NULL')
	{
		is_harmless("an offset of $y in partition $x",
			"$ODD; INSERT INTO skgen_catalog.offsets VALUES (1, $x, $y, 1, true)");
		is_harmless("an ended run from $x to $y",
			"$ODD; INSERT INTO skgen_catalog.ended_runs VALUES (1, 2, now(), $x, $y)");
	}
	is_harmless("an ended run numbered $x",
		"$ODD; INSERT INTO skgen_catalog.ended_runs VALUES (1, $x, now(), 0, 0)");
}

# A small offset cannot wind a partition back.
$oracle->saw($keeper->sql("SELECT last_key FROM skgen_reserve('orders', 0, 1000)"));
$keeper->sql("INSERT INTO skgen_catalog.offsets VALUES ($run_id, 0, 1, 1, true)");
$oracle->no_repeats($server, 'a small offset', db => 'shop');

# A right that is taken away is gone by the next transaction, prepared plan or not.
my $admin = $server->session(db => 'shop');

$keeper->sql("SELECT skgen_grant('orders', 'staff')");
$clerk->sql("PREPARE draw AS $DRAW");
for (
	[
		'a grant',
		"SELECT skgen_grant('orders', 'clerk')",
		"SELECT skgen_revoke('orders', 'clerk')"
	],
	[
		'a grant to all',
		"SELECT skgen_grant('orders', 'public')",
		"SELECT skgen_revoke('orders', 'public')"
	],
	[ 'a membership', 'GRANT staff TO clerk', 'REVOKE staff FROM clerk' ],
	[
		'the keyspace',
		map { "SELECT skgen_alter('orders', owner => '$_')" } qw(clerk keeper)
	],
	[
		'all that one owns',
		"SELECT skgen_alter('orders', owner => 'clerk')",
		'REASSIGN OWNED BY clerk TO keeper'
	],
	[ 'the database', map { "ALTER DATABASE shop OWNER TO $_" } qw(clerk keeper) ],
	[ 'superuser', map { "ALTER ROLE clerk $_" } qw(SUPERUSER NOSUPERUSER) ])
{
	my ($what, $give, $take) = @$_;

	$admin->sql($give);
	$oracle->saw($clerk->sql('EXECUTE draw')) for 1 .. 7;
	$admin->sql($take);
	like($clerk->error_of('EXECUTE draw'), qr/42501/, "losing $what while connected");
}

$server->crash;
$oracle->no_repeats($server, 'all of that', db => 'shop');

done_testing();
