# Every kind of dump, taken during writes, restores to a database that goes on
# above the keys in it.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $directory = $server->basedir;

# The database, the extension and the keyspaces belong to an ordinary role.
my %source = (db => 'source', user => 'keeper');

$server->sql(
	'CREATE ROLE keeper LOGIN; CREATE ROLE clerk LOGIN;
	 CREATE DATABASE source OWNER keeper');
$server->sql('CREATE EXTENSION skgen', %source);

my $oracle = Skgen::Oracle->create($server, 'orders', %source);

$server->sql(
	"SELECT skgen_grant('orders', 'clerk');
	 INSERT INTO orders SELECT skgen_stamp('orders', 1, 10);
	 SELECT skgen_new_run('orders');
	 SELECT skgen_create('unused', minimum_value => -1, key_bits => 53, block_size => 7);
	 SELECT skgen_create('exhausted', partitions => 1, partition_size => 10);
	 SELECT skgen_stamp('exhausted', 0, 10);
	 SELECT skgen_create(E'it''s \"odd\"\\t\\\\', partitions => 3, first_partition => 5)",
	%source);

my $SETTINGS = 'SELECT keyspace, partitions, first_partition, partition_size,
	minimum_value, maximum_value, initial_value, cycle, key_bits, block_size
	FROM skgen_keyspaces ORDER BY keyspace';
my $RUNS =
  'SELECT keyspace, run, started_at, starting_value FROM skgen_runs ORDER BY 1, 2';
my $settings = $server->sql($SETTINGS, %source);
my $runs = $server->sql($RUNS, %source);
my $ddl = $server->sql('SELECT * FROM skgen_ddl()', %source);

sub dump_to
{
	my ($file, @options) = @_;

	$server->client(qw(pg_dump --dbname=source --username=keeper),
		"--file=$directory/$file", @options);
	return;
}

dump_to('early', '--format=custom');

# A trigger of the application would fire again in a data-only restore.
my %load = (%source, without => [qw(deferred_trigger bulk_insert)]);

# These keys are committed before the dumps begin, so all must account for them.
Skgen::Load->start($server, $oracle, %load)->run_for(100)->stop;
Skgen::Load->commit_prepared($server, %source);

my $load = Skgen::Load->start($server, $oracle->branch, %load)->run_for(20);

dump_to('plain');
dump_to('inserts', '--rows-per-insert=100');
dump_to('custom', '--format=custom');
dump_to('directory', '--format=directory', '--jobs=2');
dump_to('schema', '--schema-only');
dump_to('tables', '--schema-only', '--exclude-schema=skgen_keyspace');
dump_to('table', '--table=orders');
$load->stop;
Skgen::Load->commit_prepared($server, %source);

my $serial = 0;

sub new_database
{
	my $db = 'copy_' . ++$serial;

	$server->sql("CREATE DATABASE $db OWNER keeper");
	return (db => $db, user => 'keeper');
}

sub run_file
{
	my ($file, %target) = @_;

	return $server->sql("\\i $directory/$file", %target);
}

sub restore
{
	my ($file, $target, @options) = @_;

	$server->client('pg_restore', '--dbname', $server->address(%$target),
		@options, "$directory/$file");
	return;
}

# Migrations create the keyspaces by calls, and know nothing of later grants.
sub migrate
{
	$server->sql("CREATE EXTENSION skgen;\n" . $ddl =~ s/^.*skgen_grant.*$//mgr, @_);
	run_file('tables', @_);
	return;
}

# Triggers are disabled by a superuser; all else is restored by the owner.
my %restores = (
	'a plain dump' => sub { run_file('plain', @_) },
	'a dump of INSERT statements' => sub { run_file('inserts', @_) },
	'a custom dump' => sub { restore('custom', {@_}) },
	'one transaction' => sub { restore('custom', {@_}, '--single-transaction') },
	'parallel jobs' => sub { restore('directory', {@_}, '--jobs=3') },
	'--clean over live counters' => sub {
		restore('early', {@_});
		$server->sql("SELECT skgen_next('orders', p) FROM generate_series(0, 3) p", @_);
		restore('custom', {@_}, '--clean', '--if-exists');
	},
	'data after the schema' => sub {
		run_file('schema', @_);
		restore('custom', {@_}, '--data-only');
	},
	'data after the schema and skgen_ddl()' => sub {
		run_file('schema', @_);
		$server->sql($ddl, @_);
		restore('custom', {@_}, '--data-only');
	},
	'data after migrations' => sub {
		migrate(@_);
		restore('custom', {@_}, '--data-only');
	},
	'data after migrations, in parallel' => sub {
		migrate(@_);
		restore('directory', {@_}, '--data-only', '--jobs=3');
	},
	'--disable-triggers' => sub {
		run_file('schema', @_);
		restore('custom', { @_, user => undef }, '--data-only', '--disable-triggers');
	},
	'--disable-triggers after migrations' => sub {
		migrate(@_);
		restore('custom', { @_, user => undef }, '--data-only', '--disable-triggers');
	});

for my $name (sort keys %restores)
{
	my %copy = new_database();

	$restores{$name}->(%copy);
	$oracle->branch->no_repeats($server, $name, %copy);
	is($server->sql("$SETTINGS; $RUNS", %copy),
		"$settings\n$runs", '... settings and runs are kept');
	like(
		$server->error_of(
			"SELECT skgen_next('orders', 0); SELECT skgen_next('unused', 0)",
			%copy, user => 'clerk'),
		qr/\A.*42501.*"unused"/,
		'... and so are rights');
	is($server->sql("SELECT skgen_next('unused', 0)", %copy),
		0, '... an unused keyspace starts at its first key');
	like($server->error_of("SELECT skgen_next('exhausted', 0)", %copy),
		qr/2200H/, '... an exhausted one stays exhausted');
	is( $server->sql(
			"SELECT string_agg(DISTINCT tgenabled::text, '') FROM pg_trigger
			 JOIN pg_class c ON c.oid = tgrelid
			 WHERE relnamespace = 'skgen_catalog'::regnamespace
			   AND tgname <> 'skgen_was_updated_so_reconnect'", %copy),
		'A',
		'... the catalog\'s triggers always fire');
}

# A schema-only dump has the keyspaces, and skgen_ddl() on top changes nothing.
{
	my %copy = new_database();

	run_file('schema', %copy);
	is($server->sql($SETTINGS, %copy), $settings,
		'a schema-only dump has the settings');
	$server->sql($ddl, %copy) for 1, 2;
	is($server->sql($SETTINGS, %copy), $settings, 'skgen_ddl() can follow, repeatably');
	is($server->sql("SELECT skgen_next('orders', 0)", %copy, user => 'clerk'),
		2, 'the keyspaces have their grants, and are unused');

	# Now that it has been drawn from, the keyspace cannot be replaced.
	ok(!eval { restore('custom', \%copy, '--data-only', '--single-transaction'); 1 },
		'data is not restored over a keyspace in use');
	like(
		$@,
		qr/keyspace "orders".*HINT: .*skgen_drop/s,
		'and the error names the remedy');
}

# A dump of one table.
{
	my %copy = new_database();

	$server->sql('CREATE EXTENSION skgen', %copy);
	run_file('table', %copy);
	like(
		$server->error_of('INSERT INTO orders DEFAULT VALUES', %copy),
		qr/42704.*HINT: .*skgen_sync/s,
		'a draw in a partial copy fails, pointing to skgen_sync');
	$server->sql(
		"SELECT skgen_create('orders'); SELECT skgen_sync('orders', 'orders', 'key')",
		%copy);
	Skgen::Oracle->new('orders')->no_repeats($server, 'after skgen_sync', %copy);
}

# Another server, which has none of the roles.
{
	my $other = Skgen::Server->launch('other');
	my %copy = (db => 'copy', user => 'heir');

	$other->sql('CREATE ROLE heir LOGIN; CREATE DATABASE copy OWNER heir');
	$other->client('pg_restore', '--no-owner', '--no-acl', '--dbname',
		$other->address(%copy),
		"$directory/custom");
	$oracle->branch->no_repeats($other, '--no-owner where the roles are missing',
		%copy);
	is($other->sql('SELECT DISTINCT owner FROM skgen_keyspaces', %copy),
		'heir', 'whoever restores owns the keyspaces');
}

done_testing();
