# Adopting and releasing a schema under load fails no transaction and repeats no key.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');

$server->sql(
	q{CREATE ROLE app LOGIN;
	  CREATE ROLE clerk LOGIN;
	  CREATE SCHEMA shop AUTHORIZATION app;
	  SET ROLE app;
	  CREATE TABLE shop.accounts (id serial PRIMARY KEY);
	  CREATE TABLE shop.orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
	  CREATE TABLE shop.history (id bigserial PRIMARY KEY) PARTITION BY HASH (id);
	  CREATE TABLE shop.history_0 PARTITION OF shop.history FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	  CREATE TABLE shop.history_1 PARTITION OF shop.history FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	  ALTER SEQUENCE shop.history_id_seq CACHE 50;
	  GRANT USAGE ON SCHEMA shop TO clerk;
	  GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA shop TO clerk;
	  GRANT USAGE ON ALL SEQUENCES IN SCHEMA shop TO clerk});

# The clients take the tables in opposite orders, and read before they write.
my $directory = PostgreSQL::Test::Utils::tempdir;
my @tables = qw(accounts orders history);
my @scripts = (\@tables, [ reverse @tables ]);

for my $number (0 .. $#scripts)
{
	append_to_file(
		"$directory/$number",
		"BEGIN;\nSELECT FROM shop.orders LIMIT 1;\n"
		  . join('',
			map { "INSERT INTO shop.$_ DEFAULT VALUES;\n" } @{ $scripts[$number] })
		  . "COMMIT;\n");
}

my @clients = map {
	IPC::Run::start(
		[
			qw(pgbench --no-vacuum --client=2 --verbose-errors),
			"--protocol=$_",
			"--time=$PostgreSQL::Test::Utils::timeout_default",
			(map { "--file=$directory/$_" } 0 .. $#scripts),
			$server->address(user => 'clerk')
		],
		'>&' => "$directory/$_.log")
} qw(simple prepared);

sub let_clients_work
{
	my $rows = $server->sql('SELECT count(*) FROM shop.history');

	$server->wait_for("SELECT count(*) > $rows + 100 FROM shop.history");
	return;
}

for my $round (1 .. 4)
{
	let_clients_work();
	is( $server->sql(
			"SELECT count(keyspace) FROM skgen_adopt_schema('shop')",
			user => 'app'),
		3,
		"round $round adopts");
	let_clients_work();
	is( $server->sql(
			"SELECT count(*) FROM skgen_release_schema('shop')", user => 'app'),
		3,
		'and releases');
}
let_clients_work();

is($server->sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'clerk'"),
	4, 'every client is still at work');
unlike(slurp_file($server->logfile), qr/ERROR: /, 'and none has had an error');
$_->kill_kill for @clients;

# What the lock is held for does not grow with the table.
$server->sql(
	'CREATE TABLE large (id bigserial PRIMARY KEY);
	 INSERT INTO large SELECT FROM generate_series(1, 100000)');
is( $server->sql(
		"BEGIN;
		 SELECT FROM skgen_adopt('large');
		 SELECT FROM skgen_release('large');
		 SELECT seq_tup_read, idx_tup_fetch < 20 FROM pg_stat_xact_user_tables
		 WHERE relname = 'large'") =~ s/^\n+//r,
	'0|t',
	'adopting and releasing an indexed table read only a few rows');

# The first insert of a session loads the library, and lastval() may be prepared by then.
$server->sql(
	q{SELECT skgen_create('k', minimum_value => 500);
	  CREATE TABLE attached (id bigint);
	  SELECT skgen_attach('attached', 'id', 'k');
	  CREATE FUNCTION add_row() RETURNS bigint LANGUAGE plpgsql
		  AS 'BEGIN INSERT INTO attached DEFAULT VALUES; RETURN 0; END'});
is($server->sql('SELECT add_row() + lastval()'),
	501, 'lastval() in the statement that loads the library');

# Only a call that asks for it reads a foreign partition.
$server->sql(
	q{CREATE EXTENSION file_fdw;
	  CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
	  CREATE TABLE spread (id serial, day int DEFAULT 1) PARTITION BY LIST (day);
	  CREATE TABLE here PARTITION OF spread DEFAULT;
	  CREATE FOREIGN TABLE away PARTITION OF spread FOR VALUES IN (2)
		  SERVER files OPTIONS (program 'echo 70,2', format 'csv')});
is( $server->sql(
		"SELECT skgen_next(skgen_adopt('spread'));
		 ALTER FOREIGN TABLE away OPTIONS (SET program 'false');
		 SELECT skgen_new_run('public.spread_id_seq')"),
	"71\n71",
	'adopting passes its keys, and a new run works while it is down');

my $reader = $server->session;
$reader->sql('BEGIN; SELECT nextval(\'large_id_seq\')');
like($server->error_of("SET lock_timeout = 100; SELECT skgen_adopt('large')"),
	qr/55P03/, 'lock_timeout ends the wait');

done_testing();
