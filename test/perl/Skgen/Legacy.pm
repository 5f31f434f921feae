# A database that holds every kind of state that 1.0.0 can store, and the tests
# that a later version, or a copy, still has all of it.
#
# The role "keeper" owns the database, the extension and the tables, and is no
# superuser.  The keyspace "orders" is left for Skgen::Load and the oracle.
package Skgen::Legacy;

use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Test::More;

# For each server's launch.
our @OPTIONS = (conf => qq{search_path = 'public, "Odd schema"'\n});

my @KEEPER = (user => 'keeper');
my @ROLES = qw(keeper app clerk member renamed snoop);

my $KEYSPACES = <<'END';
SELECT skgen_create('unused', partitions => 3, first_partition => 5, partition_size => 1000,
	minimum_value => 10, maximum_value => 900000, initial_value => 70, key_bits => 31,
	block_size => 7);

SELECT skgen_create('runs', partition_size => 1000);
SELECT skgen_stamp('runs', 2, 5), skgen_new_run('runs');
SELECT skgen_new_run('runs');
SELECT skgen_next('runs', 1);
SELECT skgen_new_run('runs');
SELECT skgen_next('runs', 0), skgen_advance('runs', 4, starting_value + 4500)
FROM skgen_keyspaces WHERE keyspace = 'runs';

SELECT skgen_create('cycled', partition_size => 100, maximum_value => 150, cycle => true);
SELECT skgen_next('cycled', 2);
SELECT skgen_new_run('cycled');
SELECT skgen_next('cycled', 0);

SELECT skgen_create('reset');
SELECT skgen_next('reset', 3);
SELECT skgen_reset('reset');
SELECT skgen_next('reset', 0);

SELECT skgen_create('full', partitions => 2, partition_size => 10);
SELECT skgen_stamp('full', 0, 10);

SELECT skgen_create('grown', partitions => 2);
SELECT skgen_next('grown');
SELECT skgen_alter('grown', partitions => 5);

-- Names that an identifier would have to quote, fold or cut.
SELECT skgen_create(name), skgen_next(name, 0)
FROM unnest(ARRAY['It''s "odd".é', 'Runs', repeat('n', 63)]) AS name;

SELECT skgen_create('dropped'), skgen_next('dropped', 0);
SELECT skgen_drop('dropped');
END

my $RIGHTS = <<'END';
SELECT skgen_create(name), skgen_next(name, 0)
FROM unnest('{apps,teams,everyones,revoked,of_gone,of_renamed}'::text[]) AS name;
SELECT skgen_alter('apps', owner => 'app'), skgen_grant('apps', 'clerk'),
	skgen_grant('teams', 'The team'), skgen_grant('everyones', 'public'),
	skgen_grant('revoked', 'clerk'), skgen_revoke('revoked', 'clerk'),
	skgen_alter('of_gone', owner => 'gone_owner'), skgen_grant('of_gone', 'clerk'),
	skgen_alter('of_renamed', owner => 'old_name'),
	skgen_grant('runs', 'gone_grantee'), skgen_grant('runs', 'old_name'),
	skgen_grant('runs', 'app');
END

my $TABLES = <<'END';
SELECT skgen_create(name, minimum_value => -1, partitions => 4, partition_size => 1000000),
	skgen_grant(name, 'app')
FROM unnest('{sales,items,notes,events,turns,routed,listed,people}'::text[]) AS name;

CREATE TABLE sales (junk int, id bigint PRIMARY KEY, tenant int, part int);
CREATE TABLE items (id bigint PRIMARY KEY, sale bigint REFERENCES sales, line int);
CREATE TABLE notes (id bigint PRIMARY KEY, sale bigint);
CREATE TABLE events (id bigint PRIMARY KEY, name text, version int NOT NULL, deleted boolean);
CREATE TABLE turns (id integer PRIMARY KEY);
CREATE TABLE routed (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE listed (id bigint, part int, PRIMARY KEY (part, id)) PARTITION BY LIST (part);
CREATE DOMAIN person_key AS bigint DEFAULT skgen_next('people', 1);
CREATE TABLE people (id bigint PRIMARY KEY DEFAULT skgen_next('people', 0), code text UNIQUE);
CREATE TABLE guests (id person_key PRIMARY KEY);

SELECT skgen_attach('sales', 'id', 'sales', partition_from => 'tenant', partition_column => 'part');
SELECT skgen_attach('items', 'id', 'items', parent => 'sales');
SELECT skgen_attach_line_numbers('items', 'line', '{sale}');
SELECT skgen_attach('notes', 'id', 'notes', related_key => 'sale', related_keyspace => 'sales');
SELECT skgen_attach('events', 'id', 'events', key_by => '{name}');
SELECT skgen_attach('turns', 'id', 'turns');
SELECT skgen_create_partitions('routed', 'routed'), skgen_attach('routed', 'id', 'routed');
SELECT skgen_create_partitions('listed', 'listed'),
	skgen_attach('listed', 'id', 'listed', partition_column => 'part');
SELECT skgen_create_current_view('latest', 'events', '{version}', 'deleted');
ALTER TABLE sales DROP junk;
ALTER TABLE sales RENAME TO "Big sales";
ALTER TABLE items RENAME sale TO purchase;

-- What users build on skgen's views and functions, which an update cannot drop.
CREATE VIEW my_keyspaces AS SELECT * FROM skgen_keyspaces;
CREATE VIEW my_partitions AS SELECT * FROM skgen_partitions;
CREATE VIEW my_runs AS SELECT * FROM skgen_runs;
CREATE VIEW my_attachments AS SELECT * FROM skgen_attachments;
CREATE VIEW my_ddl AS SELECT * FROM skgen_ddl();
CREATE VIEW my_draws AS
SELECT skgen_next('grown') AS a, skgen_next('grown', 1) AS b, skgen_next_partition('grown') AS c,
	skgen_stamp('grown', 0, 1) AS d, (SELECT last_key FROM skgen_reserve('grown', 0, 1)) AS e,
	skgen_key_by('grown', 1) AS f, skgen_partition_of('grown', 2) AS g,
	skgen_map('people', 'id', 'p1'::text) AS h;
CREATE FUNCTION my_chores() RETURNS void BEGIN ATOMIC
	SELECT skgen_create('chore', 2);
	SELECT skgen_grant('chore', 'app'), skgen_revoke('chore', 'app');
	SELECT skgen_advance('chore', 0, 50), skgen_sync('chore', 'turns', 'id');
	SELECT skgen_reset('chore'), skgen_drop('chore'), skgen_new_run('reset');
	SELECT skgen_detach('items', 'line'), skgen_attach_line_numbers('items', 'line', '{purchase}');
	SELECT skgen_detach('turns', 'id'), skgen_attach('turns', 'id', 'turns');
	SELECT skgen_create_partitions('routed', 'routed');
	SELECT skgen_create_current_view('newest', 'events');
END;

GRANT SELECT, INSERT, UPDATE ON "Big sales", items, notes, events, turns, routed, listed,
	people, guests TO app;
END

# A statement for each table, in an order that the foreign key allows.
our @INSERTS = split /\n/, <<'END';
INSERT INTO "Big sales" (tenant) SELECT generate_series(0, 3);
INSERT INTO items (purchase) SELECT id FROM "Big sales";
INSERT INTO notes (sale) SELECT id FROM "Big sales";
INSERT INTO events (name, version) SELECT 'é' || n, (SELECT count(*) FROM events) FROM generate_series(1, 20) AS n;
INSERT INTO turns SELECT FROM generate_series(1, 4);
INSERT INTO routed SELECT FROM generate_series(1, 4);
INSERT INTO listed SELECT FROM generate_series(1, 4);
INSERT INTO guests DEFAULT VALUES;
SELECT skgen_map('people', 'id', 'p' || n) FROM generate_series(1, 3 + (SELECT count(*) FROM people)) AS n;
END

my %STATE = (
	keyspaces => q{
		SELECT keyspace, partitions, first_partition, partition_size, minimum_value,
			maximum_value, initial_value, cycle, key_bits, block_size, run, starting_value
		FROM my_keyspaces},
	owners =>
	  q{SELECT keyspace, owner FROM skgen_keyspaces WHERE keyspace NOT LIKE 'of\_%'},
	runs => q{SELECT * FROM my_runs WHERE keyspace <> 'orders'},
	partitions => q{SELECT * FROM my_partitions WHERE keyspace <> 'orders'},
	attachments => 'SELECT * FROM my_attachments',
	'partitions of keys of all runs' => q{
		SELECT key, skgen_partition_of('runs', key), skgen_partition_of('cycled', key)
		FROM generate_series(0, 9000, 70) AS key},
	'partitions of values' => q{
		SELECT n, skgen_key_by('grown', n), skgen_key_by('grown', 'é' || n, n::numeric),
			skgen_key_by('grown', ARRAY['é' || n]), skgen_key_by('grown', to_jsonb('é' || n))
		FROM generate_series(1, 30) AS n},
	rows => join(' UNION ALL ',
		map { "SELECT '$_', t::text FROM $_ AS t" } '"Big sales"',
		qw(items notes events latest turns routed listed people guests)));

my %HOLDS_IF = (
	partition_from => 'SELECT id / 1000000 = tenant AND part = tenant FROM "Big sales"',
	parent => 'SELECT id / 1000000 = purchase / 1000000 FROM items',
	related_key => 'SELECT id / 1000000 = sale / 1000000 FROM notes',
	key_by =>
	  'SELECT count(*) = 2 AND count(DISTINCT id / 1000000) = 1 FROM events GROUP BY name',
	'round-robin' => 'SELECT count(*) = 2 FROM turns GROUP BY id / 1000000',
	'routing by key' => 'SELECT count(*) = 2 FROM routed GROUP BY tableoid',
	'routing by partition' =>
	  'SELECT count(*) = 2 AND bool_and(id / 1000000 = part) FROM listed GROUP BY part',
	'line numbering' =>
	  'SELECT line = row_number() OVER (PARTITION BY purchase ORDER BY id) FROM items',
	'the current view' => 'SELECT count(*) = 20 AND bool_and(version = 20) FROM latest',
	mapping => 'SELECT count(*) = 6 FROM people');

# What 1.0.0 lacked, put to work on what it stored.  Each ends in a query that is true.
my %NEW_FEATURES = (
	adopting => q{
		CREATE TABLE later (id bigserial PRIMARY KEY);
		INSERT INTO later DEFAULT VALUES;
		SELECT skgen_adopt('later') AS a, skgen_adopt('people', 'id') AS b \gset
		INSERT INTO people (id) VALUES (7000);
		INSERT INTO people DEFAULT VALUES RETURNING id AS person \gset
		INSERT INTO later DEFAULT VALUES RETURNING id = 2 AND :person = 7001},
	'a series' => q{
		SELECT skgen_create_series('invoices') \gset
		SELECT skgen_number('invoices', 7) = 1},
	consuming => q{
		WITH r AS MATERIALIZED (SELECT * FROM skgen_consume('turns', 'reader'))
		SELECT count(*) = 8 FROM r JOIN turns ON id BETWEEN first_key AND last_key},
	checking => q{
		SELECT count(*) = 0 FROM skgen_check()
		WHERE problem IN ('behind', 'missing_keyspace', 'no_right', 'stray_key')});

# Create the roles, and hand the database over without the extension.
sub prepare
{
	my ($class, $server) = @_;

	$server->sql(
		join('', map { "CREATE ROLE $_ LOGIN;" } @ROLES) . q{
		CREATE ROLE "The team" ROLE member;
		DROP EXTENSION skgen;
		ALTER DATABASE postgres OWNER TO keeper});
	return;
}

# Fill a new server, and restart it so that its views show what is stored.
sub create
{
	my ($class, $server) = @_;

	$class->prepare($server);
	$server->sql(
		'CREATE ROLE gone_owner; CREATE ROLE gone_grantee;
		 ALTER ROLE renamed RENAME TO old_name');
	$server->sql(
		qq{CREATE SCHEMA "Odd schema";
		   GRANT USAGE ON SCHEMA "Odd schema" TO PUBLIC;
		   CREATE EXTENSION skgen SCHEMA "Odd schema";
		   $KEYSPACES $RIGHTS $TABLES}, @KEEPER);
	$server->sql("@INSERTS", user => 'app');
	$server->sql(
		'DROP ROLE gone_owner, gone_grantee; ALTER ROLE old_name RENAME TO renamed');

	my $oracle = Skgen::Oracle->create($server, 'orders', @KEEPER);

	$server->restart;
	return bless { oracle => $oracle, state => _read_state($server) }, $class;
}

sub oracle
{
	my ($self) = @_;

	return $self->{oracle};
}

sub _read_state
{
	my ($server, %options) = @_;
	my $session = $server->session(%options);
	my $rows = sub { [ sort split /\n/, $session->sql($_[0]) ] };
	my %state = map { $_ => $rows->($STATE{$_}) } keys %STATE;

	$state{"keyspaces open to $_"} =
	  $rows->("SET ROLE $_; SELECT keyspace FROM skgen_keyspaces")
	  for @ROLES;
	return \%state;
}

# Test that nothing has changed.  "except" matches the parts that may have.
sub is_whole
{
	my ($self, $server, $name, %options) = @_;
	my $state = _read_state($server, %options);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $part (sort keys %$state)
	{
		next if $options{except} && $part =~ $options{except};
		is_deeply($state->{$part}, $self->{state}{$part}, "$name: $part");
	}
	return;
}

# Test that everything still works.  This changes the database, so it can run once.
sub goes_on
{
	my ($self, $server, $name, %options) = @_;
	my ($app, $keeper) = map { $server->session(%options, user => $_) } qw(app keeper);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($app->error_of("@INSERTS"), '', "$name: a grantee inserts");
	is($keeper->sql("SELECT bool_and(ok) FROM ($HOLDS_IF{$_}) AS t (ok)"),
		't', "$name: $_ goes on")
	  for sort keys %HOLDS_IF;

	is( $app->sql(
			'INSERT INTO "Big sales" (id, tenant) VALUES (2005000, 2);
			 INSERT INTO "Big sales" (tenant) VALUES (2) RETURNING id'),
		2005001,
		"$name: a supplied key is still passed");
	is( $server->sql(
			'SET session_replication_role = replica;
			 INSERT INTO "Big sales" VALUES (3005000, 3, 3);
			 RESET session_replication_role;
			 INSERT INTO "Big sales" (tenant) VALUES (3) RETURNING id', %options),
		3005001,
		"$name: and now with triggers off too");
	like($keeper->error_of("SELECT skgen_next('full', 0)"),
		qr/2200H/, "$name: a full partition stays full");
	is($keeper->sql("SELECT skgen_next('unused', 5)"),
		5071, "$name: an unused keyspace starts at its first key");
	like($keeper->error_of("SELECT skgen_drop('$_')"), qr/2BP01/, "$name: $_ is in use")
	  for qw(notes people);
	is( $keeper->error_of(
			'SELECT * FROM my_draws, my_ddl; BEGIN; SELECT my_chores(); ROLLBACK'),
		'',
		"$name: views and functions on skgen's run");
	is(eval { $server->sql($NEW_FEATURES{$_}, %options, @KEEPER) } // $@,
		't', "$name: $_ works")
	  for sort keys %NEW_FEATURES;

	$self->{oracle}->branch->no_repeats($server, $name, %options);
	return;
}

1;
