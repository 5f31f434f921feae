# Work and memory grow with the partitions used, and not with the keys drawn.
use strict;
use warnings FATAL => 'all';

use List::Util qw(sum);
use Skgen::Server;
use Test::More;
use Time::HiRes qw(time);

# Dynamic shared memory in files can be measured on any system.
my $server = Skgen::Server->launch('main',
	conf =>
	  "dynamic_shared_memory_type = mmap\nshared_buffers = 128MB\nmax_wal_size = 1GB");
my $session = $server->session;
my $BACKEND_MEMORY = 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts';
my $MEGABYTE = 1024 * 1024;

sub shared_memory
{
	return sum map { -s } glob $server->data_dir . '/pg_dynshmem/*';
}

# Draw once from each partition in one transaction.  Returns the WAL it wrote.
sub use_partitions
{
	my ($keyspace, $count) = @_;
	my $lsn = $server->lsn('insert');
	my $start = time;

	is( $session->sql(
			"SELECT count(*) FROM (SELECT generate_series(0, $count - 1) p) s
			 WHERE skgen_next('$keyspace', p) = 2 + p * 8589934592"),
		$count,
		"one transaction draws from $count partitions");
	note sprintf '%.1f microseconds a partition', (time - $start) / $count * 1e6;
	return $server->sql("SELECT pg_current_wal_insert_lsn() - '$lsn'");
}

$session->sql("SELECT skgen_create('$_')") for qw(warm few many);
use_partitions('warm', 10);

my $backend_before = $session->sql($BACKEND_MEMORY);
my $shared_before = shared_memory();
my $wal_of_many = use_partitions('many', 1_000_000);
my $shared_each = (shared_memory() - $shared_before) / 1_000_000;

note "$shared_each bytes of shared memory a counter";
cmp_ok($shared_each, '<', 128 + 16,
	'a counter takes under 128 bytes of shared memory, and its note for the horizon 16'
);
cmp_ok($session->sql($BACKEND_MEMORY) - $backend_before,
	'<', $MEGABYTE, 'the backend gives its memory back');
is( $server->sql(
		"SELECT count(*) FROM skgen_partitions
		 WHERE keyspace = 'many' AND next_key = first_key + 1"),
	1_000_000,
	'all of them stay in memory under default settings');
cmp_ok($wal_of_many / use_partitions('few', 100_000),
	'<', 12, 'ten times the partitions write about ten times the WAL');

$session->sql(
	"BEGIN; SELECT count(skgen_next('few', p)) FROM generate_series(0, 99999) p; ROLLBACK"
);
cmp_ok($session->sql($BACKEND_MEMORY) - $backend_before,
	'<', $MEGABYTE, 'a rollback gives memory back too');

# The backend's memory as a statement reaches its last key.
$session->sql(
	"CREATE FUNCTION backend_memory() RETURNS numeric LANGUAGE sql AS '$BACKEND_MEMORY'"
);

sub memory_at_last_key
{
	my ($keys, $count) = @_;

	return $session->sql(
		"SELECT skgen_reset('warm') \\gset
		 SELECT backend_memory() FROM ($keys OFFSET 0) s(key) WHERE key = $count + 1"
		  =~ s/COUNT/$count/r);
}

for (
	[ skgen_stamp => 100_000_000, "SELECT skgen_stamp('warm', 0, COUNT)" ],
	[
		skgen_next => 10_000_000,
		"SELECT skgen_next('warm', 0) FROM (SELECT generate_series(1, COUNT)) g"
	])
{
	my ($function, $count, $keys) = @$_;
	my $tenth = memory_at_last_key($keys, $count / 10);

	cmp_ok(
		memory_at_last_key($keys, $count) - $tenth,
		'<',
		$MEGABYTE / 8,
		"$function takes no more memory for $count keys than for a tenth");
}

done_testing();
