# The horizon at chosen moments: prepared transactions, crashes and promotion.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $INSERT = 'INSERT INTO t DEFAULT VALUES';
my $HORIZON = "SELECT skgen_horizon('k', 0)";
my $AFRESH = "TRUNCATE t; SELECT FROM skgen_reset('k')";

$server->sql(
	"SELECT skgen_create('k', minimum_value => 0, block_size => 32), skgen_create('other');
	 CREATE TABLE t (id bigint DEFAULT skgen_next('k', 0))");

# Every way to merge lists of steps that keeps each list's order.
sub interleavings
{
	my @lists = grep { @$_ } @_;
	my @merged;

	return [] if !@lists;
	for my $chosen (0 .. $#lists)
	{
		my @rest = map { [@$_] } @lists;
		my $step = shift @{ $rest[$chosen] };

		push @merged, map { [ $step, @$_ ] } interleavings(@rest);
	}
	return @merged;
}

# As in the isolation specs, for writers of three steps.  Nothing rolls back, so
# the horizon must be just below the first key that the snapshot does not see.
{
	my ($writer, $other, $reader) = map { $server->session } 1 .. 3;
	my @reading = map { [ $reader, $_ ] }
	  'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT',
	  "$HORIZON = min(key) - 1 FROM generate_series(1, 4) AS key
	   WHERE key NOT IN (TABLE t); COMMIT";

	for (
		[
			'a prepared transaction',
			"BEGIN; $INSERT",
			"PREPARE TRANSACTION 'p'",
			"COMMIT PREPARED 'p'"
		],
		[
			'a draw before the transaction has an xid',
			"BEGIN; SELECT skgen_next('k', 0) AS key \\gset",
			'INSERT INTO t VALUES (:key)',
			'COMMIT'
		])
	{
		my ($name, @writing) = @$_;
		my @orders = interleavings([ map { [ $writer, $_ ] } @writing ],
			[ [ $other, $INSERT ] ], \@reading);
		my @wrong = grep {
			$other->sql("DELETE FROM t; SELECT skgen_reset('k'); $INSERT");
			join('', map { $_->[0]->sql($_->[1]) } @$_) ne 't';
		} @orders;

		is( join(
				"\n",
				map {
					join ' | ',
					  map { $_->[1] }
					  @$_
				} @wrong),
			'',
			scalar @orders . " orders of $name");
	}
}

# A prepared transaction holds it back after a crash, and for a snapshot after its commit.
{
	$server->sql("$AFRESH; $INSERT; BEGIN; $INSERT; PREPARE TRANSACTION 'p'; $INSERT");
	$server->crash;
	$server->sql('VACUUM');
	is($server->sql($HORIZON), 1, 'a transaction prepared before a crash');
	is($server->sql("SELECT skgen_horizon('other', 0)"), 1, 'holds no other keyspace');

	my $reader = $server->session;

	$reader->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$server->sql("COMMIT PREPARED 'p'; VACUUM FULL skgen_catalog.prepared_draws");
	is($reader->sql("$HORIZON; COMMIT"), 1, 'and commits after the snapshot');
	is($reader->sql($HORIZON), 32, 'then the rest of the block counts as skipped');
	is($server->sql("$INSERT RETURNING id"), 33, 'as it is');

	$server->sql('VACUUM skgen_catalog.prepared_draws');
	is($server->sql("SELECT pg_relation_size('skgen_catalog.prepared_draws')"),
		0, 'nothing of it stays');
}

# Another extension draws after skgen has seen the transaction being prepared.
{
	my $late_hook = abs_path('test/t/modules/late_hook.so');

	$server->sql($AFRESH);
	$server->sql(
		"LOAD '$late_hook';
		 BEGIN;
		 SELECT skgen_next('other', 0);
		 SET LOCAL late_hook.statement = '$INSERT';
		 PREPARE TRANSACTION 'late'");
	is($server->sql("$INSERT; $HORIZON"), 0, 'a draw in a late callback');
	is($server->sql("ROLLBACK PREPARED 'late'; $HORIZON"), 2,
		'until it is rolled back');
}

# A client keeps an answer that rests on WAL which no commit has flushed.
{
	$server->sql("$AFRESH; CHECKPOINT");
	$server->suspend_wal_writer;
	$server->sql("SET synchronous_commit = off; $INSERT");

	my $last = $server->sql($HORIZON);

	$server->crash;
	is($last, 1, 'an asynchronous commit is below the horizon');
	cmp_ok($server->sql("$INSERT RETURNING id"),
		'>', $last, 'and after a crash no key falls below it');
}

# The same where no reservation stands behind the answer.
for my $move ("SELECT skgen_advance('k', 0, 900)",
	"BEGIN; SELECT skgen_new_run('k'); SELECT skgen_reserve('k', 0, 900); COMMIT")
{
	$server->sql("$AFRESH; CHECKPOINT");
	$server->suspend_wal_writer;
	$server->sql("SET synchronous_commit = off; $move");

	my $last = $server->sql($HORIZON);

	$server->crash;
	cmp_ok($last, '>=', 899, "an asynchronous $move");
	cmp_ok($server->sql("$INSERT RETURNING id"), '>', $last, 'is not taken back');
}

# An advance that rolls back leaves the counter beyond anything stored.
{
	$server->sql(
		"$AFRESH; $INSERT; BEGIN; SELECT skgen_advance('k', 0, 900); ROLLBACK");

	my $last = $server->sql($HORIZON);

	$server->crash;
	cmp_ok($server->sql("$INSERT RETURNING id"),
		'>', $last, 'a rolled-back advance puts no later key below the horizon');
}

# The counter is evicted while a new run, which goes on from its last key, is open.
{
	my $ender = $server->session;

	$server->sql("$AFRESH; $INSERT");
	$ender->sql("BEGIN; SELECT skgen_new_run('k')");
	$server->configure('skgen.max_counters', 1);
	$server->sql("SELECT skgen_next('other', 1)");
	is($server->sql("SELECT next_key FROM skgen_partitions WHERE keyspace = 'k'"),
		33, 'the old run would skip the rest of its block');
	is($server->sql($HORIZON), 1, 'but the horizon stays out of the new run');
	$ender->sql('COMMIT');
	$server->configure('skgen.max_counters', 1000);
}

# A backend that goes away in the middle of a transaction.
{
	my $writer = $server->session;

	$writer->sql("$AFRESH; BEGIN; $INSERT");
	is($server->sql("$INSERT; $HORIZON"), 0, 'an open writer');
	$server->sql('SELECT pg_terminate_backend(' . $writer->pid . ', 180000)');
	is($server->sql($HORIZON), 2, 'is terminated');
}

# A clone has the same keyspace ids.
{
	$server->sql($AFRESH);
	$server->sql('CREATE DATABASE clone TEMPLATE postgres', db => 'template1');

	my $writer = $server->session(db => 'clone');

	$writer->sql("BEGIN; $INSERT");
	is($server->sql("$INSERT; $HORIZON"), 1, 'a writer in a clone holds nothing back');
	is( $writer->error_of(
			"SET client_min_messages = error; DROP EXTENSION skgen CASCADE;
			 PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'"),
		'',
		'one that drops the extension can be prepared');
}

# Among many partitions, a consumer comes back to one that was held back.
{
	my $consume = "SELECT count(*) FROM skgen_consume('other', 'c')";
	my $draw = "SELECT count(skgen_next('other', p)) FROM generate_series(1, 100) AS p";
	my ($writer, $reader) = map { $server->session } 1 .. 2;

	$server->sql("$draw; $consume");
	$server->sql(
		"BEGIN; SELECT skgen_next('other', 500); PREPARE TRANSACTION 'p'; $draw");
	is($server->sql("$consume; COMMIT PREPARED 'p'; $consume"),
		"100\n1", 'by a prepared transaction');

	$writer->sql("$draw; BEGIN; SELECT skgen_next('other', 501)");
	$reader->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$writer->sql('COMMIT');
	is($reader->sql("$consume; COMMIT; $consume"),
		"100\n1", 'by a commit after its snapshot');

	$server->sql("SELECT skgen_next('other', 502)");
	$server->restart;
	is( $server->sql(
			"SELECT count(*) FROM skgen_consume('other', 'c') WHERE partition = 502"),
		1,
		'and to one that moved before a restart');
}

# It does not come back for the keys that an eviction skips, so is not behind by them.
{
	my $consume = "SELECT count(*) FROM skgen_consume('many', 'c')";
	my $lag = "SELECT sum(keys_behind) FROM skgen_consumers WHERE keyspace = 'many'";

	$server->sql(
		"SELECT skgen_create('many');
		 SELECT skgen_next('many', p) FROM generate_series(1, 100) AS p; $consume");
	$server->configure('skgen.max_counters', 1);
	$server->sql("SELECT skgen_next('other', 600)");
	is($server->sql("$consume; $lag"), "0\n0", 'a consumer that has caught up');
	$server->configure('skgen.max_counters', 1000);
	cmp_ok($server->sql("SELECT FROM skgen_next('many', 1); $lag"),
		'>', 0, 'until the next draw');
}

# The planner expects a consumer to read much of the table, whatever is new.
SKIP:
{
	my $explain = 'SET jit_above_cost = 0; EXPLAIN SELECT count(*) FROM t';

	skip 'this PostgreSQL has no JIT', 1 if $server->sql($explain) !~ /JIT/;
	unlike(
		$server->sql(
			"$explain JOIN skgen_consume('k', 'c') ON id BETWEEN first_key AND last_key"
		),
		qr/JIT/,
		'its statement is not compiled, on a new connection too');
}

# A standby knows nothing of the primary's open transactions.
{
	my $standby = $server->launch_standby('standby');
	my $reader = $standby->session;

	like(
		$standby->error_of($HORIZON),
		qr/55000.*on a standby/,
		'a standby has no horizon');
	like($standby->error_of("SELECT skgen_consume('k', 'c')"),
		qr/25006/, 'and does not consume');
	$reader->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$standby->promote;
	like($reader->error_of($HORIZON),
		qr/55000/, 'nor has a snapshot from before its promotion');
	is($standby->sql($HORIZON), 32, 'a later one has');
}

done_testing();
