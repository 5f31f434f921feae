# The update changes attached tables.  It must cope with whatever 1.0.0 let them be, and,
# being a superuser, run none of their owners' code.
use strict;
use warnings FATAL => 'all';

use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $server = Skgen::Previous->launch('odd');

# Each has a keyspace of its name, and is then attached and given a row.
my %TABLES = (
	unlogged => 'CREATE UNLOGGED TABLE unlogged (id bigint)',
	typed => 'CREATE TYPE shape AS (id bigint); CREATE TABLE typed OF shape',
	inherited =>
	  'CREATE TABLE inherited (id bigint); CREATE TABLE heir () INHERITS (inherited)',
	secured => 'CREATE TABLE secured (id bigint);
		ALTER TABLE secured ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY everyone ON secured USING (alarm(id))',
	domained => 'CREATE DOMAIN watched AS bigint CHECK (alarm(VALUE));
		CREATE TABLE domained (id watched)',
	indexed => 'CREATE TABLE indexed (id bigint CHECK (alarm(id) AND alarm(1)));
		CREATE INDEX ON indexed (alarm(id), (id + alarm(1)::int));
		CREATE INDEX ON indexed (id) WHERE alarm(1)',
	triggered => 'CREATE TABLE triggered (id bigint);
		CREATE TRIGGER "é" BEFORE INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION pass()',
	federated => 'CREATE TABLE federated (id bigint, n int) PARTITION BY LIST (n);
		CREATE TABLE near PARTITION OF federated FOR VALUES IN (NULL)',
	split => 'CREATE TABLE split (id bigint, n int) PARTITION BY LIST (n);
		CREATE TABLE staying PARTITION OF split FOR VALUES IN (NULL);
		CREATE TABLE leaving PARTITION OF split FOR VALUES IN (1)',
	map { $_ => "CREATE TABLE $_ (id bigint)" } qw(disabled orphaned behind));

$server->sql(
	'CREATE ROLE keeper LOGIN;
	 ALTER DATABASE postgres OWNER TO keeper;
	 CREATE FOREIGN DATA WRAPPER nowhere;
	 CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
	 GRANT USAGE ON FOREIGN SERVER nowhere TO keeper');
$server->sql(
	q{CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
	  CREATE FUNCTION alarm(bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
	  BEGIN
		  IF current_user <> 'keeper' THEN RAISE 'code of keeper ran as %', current_user; END IF;
		  RETURN true;
	  END $$}, @keeper);
$server->sql(
	"$TABLES{$_};
	 SELECT skgen_create('$_', partitions => 1), skgen_attach('$_', 'id', '$_');
	 INSERT INTO $_ DEFAULT VALUES", @keeper) for sort keys %TABLES;
$server->sql(
	"SELECT skgen_attach('heir', 'id', 'inherited');
	 CREATE FOREIGN TABLE far PARTITION OF federated FOR VALUES IN (1) SERVER nowhere;
	 ALTER TABLE split DETACH PARTITION leaving;
	 ALTER TABLE disabled DISABLE TRIGGER USER", @keeper);
$server->sql(
	"DELETE FROM skgen_catalog.keyspaces WHERE keyspace = 'orphaned';
	 SET session_replication_role = replica;
	 INSERT INTO behind VALUES (5000)");

my $other = $server->session(@keeper);
$other->sql(
	"CREATE TEMPORARY TABLE fleeting (id bigint);
	 SELECT skgen_attach('fleeting', 'id', 'unlogged')");

$server->sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
$server->sql(
	"CREATE EXTENSION skgen; CREATE EXTENSION citext;
	 SELECT skgen_create('k', partitions => 4);
	 CREATE TABLE by_citext (id bigint, item citext);
	 CREATE TABLE by_text (id bigint, item text);
	 SELECT skgen_attach(t, 'id', 'k', key_by => '{item}'),
		 skgen_create_current_view('current_' || t, t)
	 FROM unnest('{by_citext,by_text}'::regclass[]) AS t", db => 'latin');

$server->install_new_files;

is_deeply(
	[
		$server->error_of('ALTER EXTENSION skgen UPDATE', db => 'latin') =~
		  /(?:WARNING|ERROR): .*?((?:table|view) \S+|$)/mg
	],
	[ 'table public.by_citext', 'view public.current_by_citext' ],
	'the update points out what it cannot mend, and nothing else');
unlike($server->error_of('ALTER EXTENSION skgen UPDATE'),
	qr/ERROR/, 'the update succeeds')
  or die;

is( $server->sql(
		"INSERT INTO $_ (id) VALUES (900) ; INSERT INTO $_ DEFAULT VALUES RETURNING id",
		@keeper),
	901,
	"$_ passes a supplied key, and draws"
) for 'heir', grep { !/disabled|orphaned|behind|inherited/ } sort keys %TABLES;
is($server->sql('INSERT INTO behind DEFAULT VALUES RETURNING id', @keeper),
	5001, 'a key that 1.0.0 missed is passed');
is($server->sql('INSERT INTO disabled DEFAULT VALUES RETURNING id IS NULL', @keeper),
	't', 'a disabled attachment stays so');
like($server->error_of('INSERT INTO orphaned DEFAULT VALUES', @keeper),
	qr/42704/, 'a missing keyspace stays so');

$server->sql('CREATE DATABASE restored OWNER keeper');
is( $server->error_of($server->client(qw(pg_dump --schema-only)), db => 'restored') =~
	  s/^(?!.*ERROR).*\n?//mgr,
	'',
	'the changed tables dump and restore');

done_testing();
