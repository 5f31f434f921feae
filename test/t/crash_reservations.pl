# Keys of a transaction that did not commit have only a reservation.  Every way of
# going on from there must find it, also in a connection that has read the table before.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $CAP = 16;
my $server =
  Skgen::Server->launch('main', conf => "wal_consistency_checking = 'heap, heap2'");
my $standby = $server->launch_standby('standby');
my $resident = $server->session;
my $serial = 0;

$server->sql(
	"SELECT skgen_create('crowd');
	 CREATE TABLE source WITH (parallel_workers = 2) AS SELECT generate_series(1, 3000) n;
	 ANALYZE source");

sub evict
{
	$server->sql(
		"SELECT format('SELECT skgen_next(''crowd'', %s)', p)
		 FROM generate_series(1, 10 * $CAP) p \\gexec");
	return;
}

# A new keyspace and its oracle.  The resident reads the reservations as they are now.
sub new_keyspace
{
	my (%options) = @_;
	my $keyspace = 'keyspace_' . ++$serial;
	my $oracle = Skgen::Oracle->create($server, $keyspace, %options);

	$resident->sql(
		"SELECT skgen_next('$keyspace', 1);
		 SELECT FROM skgen_partitions WHERE keyspace = '$keyspace'");
	return ($keyspace, $oracle);
}

sub store_uncommitted_key
{
	my ($keyspace, $ending) = @_;
	my $key = $server->sql(
		"BEGIN; SELECT last_key FROM skgen_reserve('$keyspace', 3, 5000); $ending");

	$server->sql("INSERT INTO $keyspace VALUES ($key)");
	return $key;
}

# The oracle looks at skgen_keyspaces, which would have the table read again.
sub resident_goes_on
{
	my ($keyspace, $oracle, $name) = @_;

	$oracle->saw($resident->sql("SELECT skgen_next('$keyspace', 3)"));
	$oracle->no_repeats($resident, $name);
	return;
}

# The commit of a drop takes the run out of memory, and can still fail after that.
# Among so many other counters, its own are left to be evicted later.
evict();
{
	my ($keyspace, $oracle) = new_keyspace();
	my $late_hook = abs_path('test/t/modules/late_hook.so');

	store_uncommitted_key($keyspace, 'ROLLBACK');
	like(
		$server->error_of(
			"LOAD '$late_hook'; BEGIN; ALTER TABLE $keyspace ALTER key DROP DEFAULT;
			 SELECT skgen_drop('$keyspace');
			 SET LOCAL late_hook.statement = 'SELECT 1 / 0'; COMMIT"),
		qr/22012/,
		'a drop fails as it commits');
	$oracle->no_repeats($resident, 'a rollback and a drop that fails');
}

$server->configure('skgen.max_counters', $CAP);

my %endings = (
	'a rollback' => 'ROLLBACK',
	'a prepared rollback' => "PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'");

for my $name (sort keys %endings)
{
	my ($keyspace, $oracle) = new_keyspace();

	store_uncommitted_key($keyspace, $endings{$name});
	evict();
	resident_goes_on($keyspace, $oracle, "$name and an eviction of the run");

	# Nothing commits here, since that would turn the reservation into an offset.
	($keyspace, $oracle) = new_keyspace();
	store_uncommitted_key($keyspace, $endings{$name});
	$server->sql(
		join '',
		map { "BEGIN; SELECT skgen_next('$keyspace', $_); ROLLBACK;" } 10 .. 10 * $CAP);
	resident_goes_on($keyspace, $oracle, "$name and an eviction of the counter");

	($keyspace) = new_keyspace();
	my $key = store_uncommitted_key($keyspace, $endings{$name});

	is( $resident->sql(
			"SELECT next_key FROM skgen_partitions WHERE keyspace = '$keyspace' AND $_"
		),
		$key + 1,
		"after $name, the partition is listed where $_"
	) for 'partition = 3', 'partition > 1';

	($keyspace) = new_keyspace();
	$key = store_uncommitted_key($keyspace, $endings{$name});
	is($resident->sql("SELECT skgen_new_run('$keyspace')"),
		$key, "a new run starts beyond $name");
}

# A commit that takes over what a rollback left must not lose it.
{
	my ($keyspace, $oracle) = new_keyspace();

	store_uncommitted_key($keyspace, 'ROLLBACK');
	$server->sql("SELECT skgen_next('$keyspace', 0)");
	evict();
	$oracle->no_repeats($server,
		'a reservation swept by a commit in another partition');
}

# Counters outlive a rollback, as do the rows that it brings back.
for my $tables ('offsets', 'reservations', 'offsets, skgen_catalog.reservations')
{
	my ($keyspace, $oracle) = new_keyspace();

	$server->sql("INSERT INTO $keyspace SELECT skgen_stamp('$keyspace', 0, 100)");
	store_uncommitted_key($keyspace, 'ROLLBACK');
	evict();
	$resident->sql(
		"BEGIN; TRUNCATE skgen_catalog.$tables;
		 SELECT skgen_next('$keyspace', 0), skgen_next('$keyspace', 3); ROLLBACK");
	$oracle->no_repeats($resident, "a draw after a TRUNCATE of $tables that is undone");
}

# A parallel query can get neither a transaction id nor a command id.
my $PARALLEL = 'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;';
my ($parallel, $parallel_oracle) = new_keyspace(layout => 'block_size => 10');

$server->sql(
	'CREATE FUNCTION looks_up(n int) RETURNS int PARALLEL RESTRICTED LANGUAGE plpgsql
	 AS $$ BEGIN RETURN (SELECT n FROM pg_am LIMIT 1); END $$');
my $QUERY = "SELECT skgen_next('$parallel', 0), looks_up(n) FROM source";

like($server->sql("$PARALLEL EXPLAIN $QUERY"), qr/Gather/, 'the plan is parallel');
is( $server->error_of(
		"$PARALLEL BEGIN; INSERT INTO $parallel DEFAULT VALUES; $QUERY; COMMIT"),
	'',
	'after a write, a parallel plan can both draw and run queries');

# The rows go onto pages that are new, all-visible and partly empty.
for my $before (map({ "VACUUM $_ skgen_catalog.reservations" } qw(FREEZE FREEZE FULL)),
	'SET wal_consistency_checking = generic')
{
	my ($key) =
	  $server->sql("$before; $PARALLEL BEGIN; $QUERY; ROLLBACK") =~ /(\d+)\|\d+\z/;

	$server->sql("INSERT INTO $parallel VALUES ($key)");
}

my $ROWS = 'SELECT ctid, * FROM skgen_catalog.reservations';

$standby->catch_up_with($server);
is($standby->sql($ROWS), $server->sql($ROWS), 'a standby has the same rows');

# A connection to a standby reads the table, and lasts beyond the promotion.
my $reader = $standby->session;
my ($late, $late_oracle) = new_keyspace();
my $NEXT_KEY =
  "SELECT next_key FROM skgen_partitions WHERE keyspace = '$late' AND partition = 3";

$standby->catch_up_with($server);
is($reader->sql($NEXT_KEY), '', 'a standby has no row for an unused partition');
my $key = store_uncommitted_key($late, 'ROLLBACK');
$standby->catch_up_with($server);
cmp_ok($reader->sql($NEXT_KEY), '>', $key, 'and shows a reservation once it has come');
store_uncommitted_key($late, 'ROLLBACK');
$standby->catch_up_with($server);
$standby->promote;
$late_oracle->no_repeats($reader, 'a promotion');
$parallel_oracle->branch->no_repeats($standby,
	'a parallel query that is rolled back, on a standby');

$server->crash;
$server->sql('CREATE EXTENSION amcheck');
is($server->sql("SELECT count(*) FROM verify_heapam('skgen_catalog.reservations')"),
	0, 'the table is sound');
$parallel_oracle->no_repeats($server,
	'a parallel query that is rolled back, and a crash');

done_testing();
