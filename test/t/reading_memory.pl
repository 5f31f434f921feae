# Memory is bounded however long a snapshot is held, and one too old is refused.
use strict;
use warnings FATAL => 'all';

use List::Util qw(sum);
use Skgen::Server;
use Test::More;

# Dynamic shared memory in files can be measured on any system.
my $server = Skgen::Server->launch('main',
	conf => "dynamic_shared_memory_type = mmap\nskgen.horizon_history = 64kB");
my ($writer, $open, $early, $asked) = map { $server->session } 1 .. 4;
my $SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT';
my $HORIZON = "SELECT skgen_horizon('k', 0)";
my $BACKEND_MEMORY = 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts';

sub shared_memory
{
	return sum map { -s } glob $server->data_dir . '/pg_dynshmem/*';
}

# Each transaction takes an xid, and draws from 20 partitions.
sub run_transactions
{
	my ($count) = @_;

	$writer->sql(
		"SET synchronous_commit = off;
		 DO \$\$ BEGIN
			FOR i IN 1 .. $count LOOP
				PERFORM pg_current_xact_id(), skgen_next('k', p) FROM generate_series(0, 19) AS p;
				COMMIT;
			END LOOP;
		 END \$\$");
	return;
}

$server->sql("SELECT skgen_create('k', minimum_value => 0), skgen_create('held')");
$open->sql("BEGIN; SELECT skgen_next('held', 0)");
$server->sql("SELECT skgen_next('held', 0)");

$early->sql($SNAPSHOT);
run_transactions(100);
is($early->sql("$HORIZON; COMMIT"), 0, 'a snapshot within the history has its horizon');

$early->sql($SNAPSHOT);
$asked->sql("$SNAPSHOT; $HORIZON");
run_transactions(1000);

# These leave over 6 MB of notes.
my $before = shared_memory();
run_transactions(20_000);
is(shared_memory(), $before, 'shared memory does not grow under a held snapshot');

my $TOO_OLD = qr/40001: snapshot is too old.*HINT: .*skgen.horizon_history/s;
like($early->error_of("SAVEPOINT s; $HORIZON; ROLLBACK TO s"),
	$TOO_OLD, 'which is then refused');
like($early->error_of("SELECT skgen_consume('k', 'c'); ROLLBACK"),
	$TOO_OLD, 'for a consumer too');
is($asked->sql("$HORIZON; COMMIT"), 100, 'one that asked in time keeps its answer');
is($early->sql($HORIZON), 21_100, 'a new snapshot is exact');
is($early->sql("SELECT skgen_horizon('held', 0)"),
	1, 'an open transaction is never forgotten');

# A caller's snapshot ages while it waits for its turn.
$asked->sql("BEGIN; SELECT skgen_consume('k', 'c', 1)");
ok($early->blocks_on('Lock', "SELECT count(*) FROM skgen_consume('k', 'c')"),
	'a second caller waits');
run_transactions(1000);
$asked->sql('COMMIT');
is($early->result, 0, 'and then gets nothing, rather than an error');
is( $early->sql("SELECT sum(last_key - first_key + 1) FROM skgen_consume('k', 'c')"),
	20 * 22_100 - 1,
	'its next call gets the rest');

# One transaction that polls under ever new snapshots.
my $poll = "DO \$\$ BEGIN
		FOR i IN 1 .. COUNT LOOP
			BEGIN
				INSERT INTO t VALUES (skgen_horizon('k', 0));
				RAISE 'an aborted subtransaction moves the next snapshot on';
			EXCEPTION WHEN raise_exception THEN
			END;
		END LOOP;
	END \$\$; $BACKEND_MEMORY";

$early->sql('CREATE TABLE t (id bigint); BEGIN');
$before = $early->sql($poll =~ s/COUNT/100/r);
cmp_ok(
	$early->sql($poll =~ s/COUNT/2000/r) - $before,
	'<',
	1024 * 1024,
	'backend memory does not grow with the snapshots that ask');

done_testing();
