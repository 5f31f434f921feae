# Subscribers whose migrations have created the keyspace already, and
# publications that leave the catalog out.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $publisher = Skgen::Server->launch('publisher');
my $subscriber = Skgen::Server->launch('subscriber');

sub migrate
{
	my ($keyspace) = @_;

	Skgen::Oracle->create($subscriber, $keyspace);
	return Skgen::Oracle->create($publisher, $keyspace);
}

sub fill
{
	my ($table) = @_;

	$publisher->sql(
		"INSERT INTO $table SELECT skgen_next('$table', n % 3)
		 FROM generate_series(1, 500) n"
	);
	return;
}

my %oracles = map { $_ => migrate($_) } qw(unused advanced later conflicting);

$publisher->sql("ALTER TABLE $_ ALTER key DROP DEFAULT; SELECT skgen_drop('$_')")
  for qw(later conflicting);
fill($_) for qw(unused advanced);
$subscriber->sql("SELECT skgen_advance('advanced', 0, 1000000)");
$oracles{advanced}->saw(999_999);

my $resident = $subscriber->session;
$resident->sql("SELECT skgen_partition_of('unused', 2)");

$subscriber->subscribe_to($publisher);
$subscriber->catch_up_with($publisher);
$oracles{unused}->saw($resident->sql("SELECT skgen_next('unused', 0)"));
$oracles{unused}
  ->no_repeats($subscriber, 'the initial copy replaces an unused keyspace');
$oracles{advanced}->no_repeats($subscriber, 'and one that was only advanced');

$publisher->sql("SELECT skgen_create('later')");
fill('later');
$subscriber->catch_up_with($publisher);
$oracles{later}->no_repeats($subscriber, 'so does a keyspace that is published later');

# A keyspace that the subscriber has drawn from is not given up silently.
$subscriber->sql("SELECT skgen_next('conflicting', 0)");
$publisher->sql("SELECT skgen_create('conflicting')");
fill('conflicting');
$subscriber->wait_for_log(qr/ERROR:  42710/);
ok( $subscriber->log_contains(
		qr/keyspace "conflicting"(.*\n){1,2}.*HINT: .*skgen_drop/),
	'replication stops at a keyspace in use, naming the remedy');
$subscriber->sql(
	"ALTER TABLE conflicting ALTER key DROP DEFAULT; SELECT skgen_drop('conflicting')");
$subscriber->restart;    # sooner than the worker would try again
$subscriber->catch_up_with($publisher);
$oracles{conflicting}->no_repeats($subscriber, 'after the remedy');

# The initial copy can hold an offset that was written ahead, and the stream then
# brings it again.
my $offsets = 'SELECT count(*) FROM skgen_catalog.offsets';
my $count = $subscriber->sql($offsets);

is( $subscriber->sql(
		"SET session_replication_role = replica;
		 INSERT INTO skgen_catalog.offsets TABLE skgen_catalog.offsets; $offsets"),
	$count,
	'an offset that arrives twice is stored once');

# A publication of the table alone.
my $address = $publisher->address;

$publisher->sql('CREATE PUBLICATION partial FOR TABLE unused');
$subscriber->sql('CREATE DATABASE partial');
$subscriber->sql(
	"CREATE EXTENSION skgen;"
	  . $publisher->client(qw(pg_dump --schema-only --table=unused --no-publications))
	  . "CREATE SUBSCRIPTION partial CONNECTION '$address' PUBLICATION partial",
	db => 'partial');
$subscriber->wait_for('SELECT count(*) = 500 FROM unused', db => 'partial');
like(
	$subscriber->error_of('INSERT INTO unused DEFAULT VALUES', db => 'partial'),
	qr/42704.*HINT: .*skgen_sync/s,
	'without the catalog a draw fails, pointing to skgen_sync');
$subscriber->sql(
	"SELECT skgen_create('unused'); SELECT skgen_sync('unused', 'unused', 'key')",
	db => 'partial');
Skgen::Oracle->new('unused')
  ->no_repeats($subscriber, 'after skgen_sync', db => 'partial');

done_testing();
