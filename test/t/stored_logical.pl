# After a cutover, a subscriber draws no key of its rows, though their offsets never came.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $libraries = qx(pg_config --pkglibdir) =~ s/\n//r;
my $has_pglogical = -e "$libraries/pglogical.so";
my $conf = $has_pglogical ? "shared_preload_libraries = 'pglogical'\n" : '';

# Not every minor release has this setting.
$conf .= "output_plugin_libraries = 'pgoutput, pglogical_output'\n"
  if qx(postgres --describe-config) =~ /^output_plugin_libraries/m;

my $publisher = Skgen::Server->launch('publisher', conf => $conf);
my $subscriber = Skgen::Server->launch('subscriber', conf => $conf);

# Only the plain default needs its index.  The sync loads a counter early.
my @TABLES = qw(plain adopted attached);
my $MIGRATION = q{
	CREATE EXTENSION skgen;
	SELECT skgen_create('plain'), skgen_create('attached');
	CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT skgen_next('plain', 0));
	CREATE TABLE adopted (tag uuid PRIMARY KEY DEFAULT gen_random_uuid(), id serial);
	CREATE TABLE attached (tag uuid PRIMARY KEY DEFAULT gen_random_uuid(), id bigint);
	SELECT skgen_adopt('adopted'), skgen_attach('attached', 'id', 'attached');
	SELECT skgen_advance('plain', 0, 3)};
my $INSERTS = join '', map { "INSERT INTO $_ DEFAULT VALUES;" } @TABLES;

sub migrate
{
	my ($db) = @_;

	for ($publisher, $subscriber)
	{
		$_->sql("CREATE DATABASE $db");
		$_->sql($MIGRATION, db => $db);
	}
	return;
}

sub subscribe
{
	my ($db, $publication, $options) = @_;
	my $address = $publisher->address(db => $db);

	$publisher->sql("CREATE PUBLICATION p $publication", db => $db);
	$subscriber->sql(
		"CREATE SUBSCRIPTION $db CONNECTION '$address' PUBLICATION p "
		  . ($options // ''),
		db => $db);
	$subscriber->wait_for(
		"SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel",
		db => $db);
	return;
}

sub draws_above_rows
{
	my ($db, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $table (@TABLES)
	{
		my $highest = $publisher->sql("SELECT max(id) FROM $table", db => $db);

		$subscriber->wait_for("SELECT max(id) = $highest FROM $table", db => $db);
		cmp_ok(
			$subscriber->sql(
				"INSERT INTO $table DEFAULT VALUES RETURNING id",
				db => $db),
			'>', $highest,
			"$name: $table");
	}
	return;
}

migrate('no_catalog');
$publisher->sql($INSERTS x 5, db => 'no_catalog');
subscribe('no_catalog', 'FOR TABLE plain, adopted, attached');
$publisher->sql($INSERTS x 20, db => 'no_catalog');
draws_above_rows('no_catalog', 'a publication without the catalog');
$subscriber->sql('DROP SUBSCRIPTION no_catalog', db => 'no_catalog');

# A new run updates the keyspace's row, so the offsets that follow are for another.
migrate('inserts');
subscribe('inserts', "FOR ALL TABLES WITH (publish = 'insert')");
$publisher->sql(
	"$INSERTS SELECT skgen_new_run(keyspace) FROM skgen_keyspaces;" . $INSERTS x 20,
	db => 'inserts');
draws_above_rows('inserts', 'a publication of inserts alone');
$subscriber->sql('DROP SUBSCRIPTION inserts', db => 'inserts');

# The skipped transaction has the offsets for the next twenty.
migrate('skipped');
subscribe('skipped', 'FOR ALL TABLES', 'WITH (disable_on_error)');
$subscriber->sql('ALTER TABLE plain ADD CHECK (id <> 3)', db => 'skipped');
$publisher->sql("BEGIN; $INSERTS COMMIT;" . $INSERTS x 20, db => 'skipped');
$subscriber->wait_for('SELECT NOT subenabled FROM pg_subscription', db => 'skipped');

my ($lsn) = PostgreSQL::Test::Utils::slurp_file($subscriber->logfile) =~
  m{finished at ([0-9A-F]+/[0-9A-F]+)};
$subscriber->sql(
	"ALTER SUBSCRIPTION skipped SKIP (lsn = '$lsn'); ALTER SUBSCRIPTION skipped ENABLE",
	db => 'skipped');
draws_above_rows('skipped', 'a skipped transaction');

# The publisher adopts first, and its keyspace is there before the subscriber's column.
$subscriber->sql('DROP SUBSCRIPTION skipped', db => 'skipped');
$_->sql('CREATE TABLE late (id serial PRIMARY KEY)') for $publisher, $subscriber;
$subscriber->subscribe_to($publisher);
$publisher->sql(
	"SELECT skgen_adopt('late');
	 INSERT INTO late SELECT FROM generate_series(1, 10); DELETE FROM late WHERE id > 5");
$subscriber->catch_up_with($publisher);
is( $subscriber->sql(
		"SELECT skgen_adopt('late'); INSERT INTO late DEFAULT VALUES RETURNING id > 10"
	),
	"public.late_id_seq\nt",
	'a subscriber that adopts later goes on with the same keyspace');

# The same migration seeds a table on each side, the subscriber's further.
my $seed = "CREATE TABLE seeded (id serial PRIMARY KEY); SELECT skgen_adopt('seeded');
	INSERT INTO seeded SELECT FROM generate_series(1, %d); TRUNCATE seeded";
$subscriber->sql(sprintf $seed, 5000);
$publisher->sql(sprintf $seed, 3);
$subscriber->catch_up_with($publisher);
is($subscriber->sql('INSERT INTO seeded DEFAULT VALUES RETURNING id'),
	5001, 'an adopted keyspace that was drawn from gives way, and repeats no key');

SKIP:
{
	skip 'pglogical is not installed', 3 if !$has_pglogical;

	migrate('pglogical');
	for ($publisher, $subscriber)
	{
		my ($name, $address) = ($_->name, $_->address(db => 'pglogical'));

		$_->sql(
			"CREATE EXTENSION pglogical; SELECT pglogical.create_node('$name', '$address')",
			db => 'pglogical');
	}

	my $address = $publisher->address(db => 'pglogical');
	$publisher->sql(
		"SELECT pglogical.replication_set_add_all_tables('default', '{public}');"
		  . $INSERTS x 5,
		db => 'pglogical');
	$subscriber->sql("SELECT pglogical.create_subscription('s', '$address')",
		db => 'pglogical');
	$subscriber->wait_for(
		"SELECT status = 'replicating' FROM pglogical.show_subscription_status()",
		db => 'pglogical');
	$publisher->sql($INSERTS x 20, db => 'pglogical');
	draws_above_rows('pglogical', 'pglogical');
}

done_testing();
