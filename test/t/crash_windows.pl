# Crashes at chosen moments, with nothing on disk but what a commit forced there.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main', conf => 'fsync = on');
my $serial = 0;

# These stay open through the crash, since closing one can flush WAL.
my @sessions;

# The code gets the name of a new keyspace, and returns the keys it saw committed.
sub survives_crash
{
	my ($name, $draw) = @_;
	my $keyspace = 'keyspace_' . ++$serial;
	my $oracle =
	  Skgen::Oracle->create($server, $keyspace, layout => 'block_size => 1000');

	$server->suspend_wal_writer;
	$oracle->saw($draw->($keyspace));
	$server->crash;
	$oracle->no_repeats($server, $name);
	return;
}

survives_crash('a transaction that only draws',
	sub { $server->sql("SELECT skgen_next('$_[0]', 0)") });

survives_crash(
	'a draw within the block of an asynchronous commit',
	sub {
		$server->sql("SET synchronous_commit = off; SELECT skgen_next('$_[0]', 0)");
		$server->sql("SELECT skgen_next('$_[0]', 0)");
	});

survives_crash(
	'a draw within the block of a rollback',
	sub {
		$server->sql("BEGIN; SELECT skgen_next('$_[0]', 0); ROLLBACK");
		$server->sql("SELECT skgen_next('$_[0]', 0)");
	});

survives_crash(
	'a draw within the block of an open transaction',
	sub {
		push @sessions, $server->session;
		$sessions[-1]->sql("BEGIN; SELECT skgen_next('$_[0]', 0)");
		$server->sql("SELECT skgen_next('$_[0]', 0)");
	});

# Writing to a temporary table takes a transaction id, yet the commit is not
# flushed.
survives_crash(
	'a draw whose transaction writes only a temporary table',
	sub {
		push @sessions, $server->session;
		$sessions[-1]->sql('CREATE TEMP TABLE staged (key bigint)');
		$server->sql("SET synchronous_commit = off; SELECT skgen_next('$_[0]', 0)");
		$sessions[-1]
		  ->sql("INSERT INTO staged VALUES (skgen_next('$_[0]', 0)) RETURNING key");
	});

survives_crash(
	'a draw in a savepoint that fails',
	sub {
		$server->sql(
			"BEGIN; SAVEPOINT s; SELECT skgen_next('$_[0]', 0); ROLLBACK TO s; COMMIT");
	});

survives_crash(
	'a procedure that commits, then fails',
	sub {
		$server->error_of(
			"DO \$\$ BEGIN
				 INSERT INTO $_[0] VALUES (DEFAULT);
				 COMMIT;
				 INSERT INTO $_[0] SELECT skgen_stamp('$_[0]', 0, 2000);
				 COMMIT;
				 RAISE 'failed';
			 END \$\$");
		return;
	});

$server->sql(
	'CREATE TABLE source WITH (parallel_workers = 2) AS SELECT generate_series(1, 3000) n;
	 ANALYZE source');
my $parallel = 'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;';
like($server->sql("$parallel EXPLAIN SELECT skgen_next('keyspace_1', 0) FROM source"),
	qr/Gather/, 'a query that draws can be parallel');
survives_crash('keys returned by a parallel query',
	sub { $server->sql("$parallel SELECT skgen_next('$_[0]', 0) FROM source") });

survives_crash(
	'an advance',
	sub {
		$server->sql("SELECT skgen_advance('$_[0]', 0, 5000)");
		return 4999;
	});

survives_crash(
	'an advance to where an asynchronous commit has been',
	sub {
		$server->sql(
			"SET synchronous_commit = off; SELECT skgen_advance('$_[0]', 0, 5000)");
		$server->sql("SELECT skgen_advance('$_[0]', 0, 5000)");
		return 4999;
	});

survives_crash(
	'a sync to where a rollback has been',
	sub {
		$server->sql("INSERT INTO $_[0] VALUES (5000)");
		$server->sql("BEGIN; SELECT skgen_sync('$_[0]', '$_[0]', 'key'); ROLLBACK");
		$server->sql("SELECT skgen_sync('$_[0]', '$_[0]', 'key')");
		return;
	});

survives_crash(
	'a key supplied to an attached table, where a rollback has been',
	sub {
		$server->sql(
			"ALTER TABLE $_[0] ALTER key DROP DEFAULT;
			 SELECT skgen_attach('$_[0]', 'key', '$_[0]');
			 BEGIN; INSERT INTO $_[0] VALUES (5000); ROLLBACK;
			 INSERT INTO $_[0] VALUES (5000)");
		return;
	});

survives_crash(
	'a run drawn from by the transaction that starts it',
	sub {
		$server->sql(
			"BEGIN;
			 INSERT INTO $_[0] VALUES (DEFAULT);
			 SELECT skgen_new_run('$_[0]');
			 INSERT INTO $_[0] SELECT skgen_stamp('$_[0]', 1, 2000);
			 COMMIT");
		return;
	});

survives_crash(
	'draws on both sides of a run that is rolled back',
	sub {
		$server->sql(
			"BEGIN;
			 INSERT INTO $_[0] VALUES (DEFAULT);
			 SAVEPOINT s;
			 SELECT skgen_new_run('$_[0]'), skgen_next('$_[0]', 0);
			 ROLLBACK TO s;
			 INSERT INTO $_[0] SELECT skgen_stamp('$_[0]', 0, 2000);
			 COMMIT");
		return;
	});

# A prepared transaction's offsets count before it ends.
{
	my $oracle = Skgen::Oracle->create($server, 'prepared');

	$oracle->saw(
		$server->sql(
			"$parallel BEGIN;
			 SELECT skgen_next('prepared', 0) FROM source;
			 PREPARE TRANSACTION 'open'"));
	$server->crash;
	$oracle->no_repeats($server, 'a transaction that is still prepared');
	$server->sql("COMMIT PREPARED 'open'");
}

# A new run starts above the keys that only stored offsets remember, even if their
# draw was rolled back.
{
	my $oracle = Skgen::Oracle->create($server, 'runs');

	$server->sql(
		"INSERT INTO runs SELECT skgen_next('runs', n % 3)
				  FROM generate_series(1, 300) n");
	my $key = $server->sql("BEGIN; SELECT skgen_next('runs', 7); ROLLBACK");
	$server->sql("INSERT INTO runs VALUES ($key)");
	$server->crash;
	cmp_ok(
		$server->sql("SELECT skgen_new_run('runs')"),
		'>=',
		$server->sql('SELECT max(key) FROM runs'),
		'a run started after a crash lies above all old keys');
	$oracle->no_repeats($server, 'a run started after a crash');
}

done_testing();
