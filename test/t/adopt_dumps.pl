# Adopted columns work in every kind of copy, partial ones included.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $directory = PostgreSQL::Test::Utils::tempdir;

# pg_dump puts the keyspaces after the tables of "shop", and before those of "zoo".
my $MIGRATION = q{
	CREATE SCHEMA shop AUTHORIZATION app;
	CREATE SCHEMA zoo AUTHORIZATION app;
	SET ROLE app;
	CREATE TABLE shop.orders (id bigint GENERATED ALWAYS AS IDENTITY (START 1000), other serial);
	CREATE TABLE shop.events (id smallserial, day int DEFAULT 1) PARTITION BY LIST (day);
	CREATE TABLE shop.events_1 PARTITION OF shop.events DEFAULT;
	CREATE TABLE shop.spread (id serial);
	CREATE TABLE zoo.animals (id serial PRIMARY KEY);
	CREATE TABLE zoo.cats () INHERITS (zoo.animals);
	SELECT skgen_create('wheel', partitions => 1, first_partition => 2, partition_size => 500,
						minimum_value => 0);
	SELECT skgen_adopt('shop.spread', keyspace => 'wheel');
	SELECT skgen_adopt_schema('shop'), skgen_adopt_schema('zoo');
	GRANT USAGE ON SCHEMA shop, zoo TO clerk;
	GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA shop, zoo TO clerk};
my %FIRST_KEYS = (
	'shop.orders' => 1000,
	'shop.events' => 1,
	'shop.spread' => 1001,
	'zoo.cats' => 1);
my @ALL = sort keys %FIRST_KEYS;
my @SHOP = grep { /^shop/ } @ALL;

# Each table has had 100 rows, and has kept 50.
$server->sql("CREATE ROLE app LOGIN; CREATE ROLE clerk LOGIN; $MIGRATION");
$server->sql(
	"INSERT INTO $_ SELECT FROM generate_series(1, 100);
	 DELETE FROM $_ WHERE id >= $FIRST_KEYS{$_} + 50") for @ALL;
$server->sql('INSERT INTO zoo.cats VALUES (2147483647)');
$server->client(qw(pg_dump --format=custom), "--file=$directory/all");

my $copies = 0;

sub new_database
{
	my ($preparation) = @_;
	my $db = 'copy' . ++$copies;

	$server->sql("CREATE DATABASE $db OWNER app");
	$server->sql($preparation, db => $db) if $preparation;
	return $db;
}

sub restore
{
	my ($db, @options) = @_;

	$server->client('pg_restore', '--exit-on-error', "--dbname=$db", @options,
		"$directory/all");
	return $db;
}

sub load_script
{
	my ($db, @options) = @_;

	$server->sql($server->client('pg_dump', @options), db => $db);
	return $db;
}

# Test that a mere inserter gets keys after the first so many, and within a block.
sub goes_on
{
	my ($db, $name, $after, @tables) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $slack = $after == 100 ? 200 : 0;
	my @keys = split ' ',
	  $server->sql(
		join('',
			map { "INSERT INTO $_ DEFAULT VALUES RETURNING id - $FIRST_KEYS{$_};" }
			  @tables),
		db => $db,
		user => 'clerk');

	is_deeply([ map { $_ >= $after && $_ <= $after + $slack ? 'right' : $_ } @keys ],
		[ ('right') x @tables ], $name);
	is($server->sql('SELECT DISTINCT owner FROM skgen_keyspaces', db => $db),
		'app', "$name: the keyspaces are the tables' owner's");
	return;
}

my $EXTENSION = 'CREATE EXTENSION skgen;';
my $SCHEMA = "$EXTENSION CREATE SCHEMA shop AUTHORIZATION app;
	GRANT USAGE ON SCHEMA shop TO clerk";

goes_on(load_script(new_database()), 'a plain dump', 100, @ALL);
goes_on(load_script(new_database(), '--inserts'), '--inserts', 100, @ALL);
goes_on(load_script(new_database(), '--schema-only'), '--schema-only', 0, @ALL);
goes_on(restore(new_database(), '--jobs=4'), '--jobs', 100, @ALL);
goes_on(restore(new_database(), '--single-transaction'),
	'--single-transaction', 100, @ALL);
goes_on(restore(restore(new_database()), '--clean'), '--clean', 100, @ALL);
goes_on(restore(new_database(), qw(--no-owner --username=app)), '--no-owner', 100,
	@ALL);
goes_on(
	restore(new_database($EXTENSION . $MIGRATION), @$_, '--data-only'),
	"--data-only @$_ after migrations",
	100, @ALL) for ['--jobs=4'], [qw(--single-transaction --disable-triggers)];

my $db = new_database();
restore($db, "--section=$_") for qw(pre-data data post-data);
goes_on($db, '--section', 100, @ALL);
is( $server->sql(
		"SELECT count(*) FROM skgen_release_schema('shop');
		 SELECT keyspace FROM skgen_keyspaces ORDER BY 1",
		db => $db,
		user => 'app'),
	"4\nwheel\nzoo.animals_id_seq",
	'a copy can be released');

# A partial dump knows only the keys of its rows.
goes_on(load_script(new_database($EXTENSION), '--schema=shop'), '--schema', 50, @SHOP);
goes_on(
	load_script(new_database($EXTENSION), qw(--schema=shop --schema-only)),
	'--schema --schema-only',
	0, @SHOP);
goes_on(load_script(new_database($SCHEMA), '--table=shop.orders'),
	'--table', 50, 'shop.orders');
goes_on(
	restore(new_database($SCHEMA), qw(--schema=shop --jobs=4)),
	'pg_restore --schema',
	50, @SHOP);
goes_on(
	load_script('postgres', qw(--clean --table=shop.orders)),
	'a table restored over itself',
	100, 'shop.orders');

# A restore is no way to take over the keyspace of another's table.
$server->sql(
	"CREATE TABLE shop.victim (id serial); SELECT skgen_adopt('shop.victim');
	 SET check_function_bodies = off;
	 CREATE TABLE zoo.lookalike (LIKE shop.victim INCLUDING ALL);
	 ALTER TABLE zoo.lookalike OWNER TO app");
$db = load_script(new_database());
$server->sql("ALTER DATABASE $db OWNER TO clerk");
like(
	$server->error_of(
		'INSERT INTO zoo.lookalike DEFAULT VALUES',
		user => 'app',
		db => $db),
	qr/42501/,
	'a table that only names a keyspace gains no right to it');
$server->sql('DROP TABLE zoo.lookalike, shop.victim');

$server->sql("DROP DATABASE copy$_") for 1 .. $copies;
$server = Skgen::Server->upgrade_from($server, 'upgraded');
goes_on('postgres', 'pg_upgrade', 100, @ALL);
goes_on(load_script(new_database()), 'a dump after that', 100, @ALL);

done_testing();
