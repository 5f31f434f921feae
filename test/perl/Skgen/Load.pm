# Four pgbench clients that draw from the keyspace "orders" in many ways.
#
# pgbench's debug() prints its argument, which is how a client reports a key
# once it has seen the commit.
package Skgen::Load;

use strict;
use warnings FATAL => 'all';

use Carp;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Skgen::Server;

my $DRAW = q{skgen_next('orders', :partition)};
my $INSERT = "INSERT INTO orders VALUES ($DRAW);";
my $REPORT = '\set reported debug(:key)';

my %SCRIPTS = (
	insert => $INSERT,
	bulk_insert => q{
		INSERT INTO orders SELECT skgen_stamp('orders', :partition, 40);},
	draw_only => qq{
		SELECT $DRAW AS key \\gset
		$REPORT},
	reserve => qq{
		SELECT last_key AS key FROM skgen_reserve('orders', :partition, 500) \\gset
		$REPORT},
	rollback => qq{
		BEGIN;
		$INSERT
		SELECT skgen_reserve('orders', :partition, 200);
		ROLLBACK;},
	stored_after_rollback => qq{
		BEGIN;
		SELECT $DRAW AS key \\gset
		ROLLBACK;
		INSERT INTO orders VALUES (:key);},
	savepoint => qq{
		BEGIN;
		SAVEPOINT s;
		SELECT last_key AS key FROM skgen_reserve('orders', :partition, 100) \\gset
		ROLLBACK TO s;
		COMMIT;
		$REPORT},
	asynchronous => qq{
		BEGIN;
		SET LOCAL synchronous_commit = off;
		SELECT skgen_reserve('orders', :partition, 300);
		$INSERT
		COMMIT;},
	deferred_trigger => q{
		INSERT INTO requests VALUES (:partition);},
	held_cursor => qq{
		DECLARE held CURSOR WITH HOLD FOR SELECT $DRAW AS key;
		FETCH held \\gset
		$REPORT
		CLOSE held;},

	# Each client leaves its first prepared transaction open.
	two_phase => qq{
		\\set gid random(1, 1000000000000000)
		BEGIN;
		$INSERT
		PREPARE TRANSACTION 'load :gid';
		\\if :has_prepared and :gid % 3 = 0
			ROLLBACK PREPARED 'load :gid';
		\\elif :has_prepared
			COMMIT PREPARED 'load :gid';
		\\endif
		\\set has_prepared true},
	new_run => q{
		\if random(1, 20) = 1
			SELECT skgen_new_run('orders');
		\endif},);

# These store keys that no one drew, in the partitions that the others draw from and
# in as many more.  A key must still be free when it is stored, so those who supply
# take turns, and stay far ahead of any draws.
my $TAKE_TURN = 'SELECT pg_advisory_xact_lock(0);';
my $FAR_KEY = 'free_key(:partition + :partitions * :side, 1000000000)';

my %SUPPLYING_SCRIPTS = (
	supplied => "INSERT INTO orders VALUES ($FAR_KEY);",
	supplied_in_a_row => q{
		INSERT INTO orders
		SELECT k + g FROM free_key(:partition + :partitions, 0) k, generate_series(0, 40) g;},
	supplied_by_update => qq{
		INSERT INTO orders VALUES (-1);
		UPDATE orders SET key = $FAR_KEY WHERE key = -1;},
	supplied_without_triggers => qq{
		SET LOCAL session_replication_role = replica;
		INSERT INTO orders VALUES ($FAR_KEY);},
	supplied_after_rollback => qq{
		SELECT $FAR_KEY AS key \\gset
		SAVEPOINT s;
		INSERT INTO orders VALUES (:key);
		ROLLBACK TO s;
		INSERT INTO orders VALUES (:key);});

my $FREE_KEY = q{
	CREATE OR REPLACE FUNCTION free_key(p bigint, gap bigint) RETURNS bigint STABLE
	RETURN gap + coalesce(
		(SELECT next_key FROM skgen_partitions WHERE keyspace = 'orders' AND partition = p),
		(SELECT starting_value + 1 + p * partition_size
		 FROM skgen_keyspaces WHERE keyspace = 'orders'))};

my $DEFERRED_TRIGGER = q{
	CREATE TABLE IF NOT EXISTS requests (partition bigint);
	CREATE OR REPLACE FUNCTION fill_request() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		INSERT INTO orders VALUES (skgen_next('orders', NEW.partition));
		RETURN NULL;
	END $$;
	DO $$
	BEGIN
		CREATE CONSTRAINT TRIGGER fill AFTER INSERT ON requests INITIALLY DEFERRED
			FOR EACH ROW EXECUTE FUNCTION fill_request();
	EXCEPTION WHEN duplicate_object THEN
	END $$};

# Options: "partitions", how many to draw from; "new_runs", to start some; "without",
# a list of scripts to leave out; "seed"; "db" and "user"; and "supplied", to store
# keys that were not drawn, which takes a superuser and partitions of 10^15 keys.
sub start
{
	my ($class, $server, $oracle, %options) = @_;
	my $self = bless { oracle => $oracle }, $class;
	my $last_partition = ($options{partitions} // 4) - 1;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my %scripts = %SCRIPTS;

	# A new run would wait for the prepared transactions that are left open.
	delete $scripts{ $options{new_runs} ? 'two_phase' : 'new_run' };
	if ($options{supplied})
	{
		$server->sql($FREE_KEY, %options);
		$scripts{$_} =
		  "\\set side random(0, 1)\nBEGIN;\n$TAKE_TURN\n$SUPPLYING_SCRIPTS{$_}\nCOMMIT;"
		  for keys %SUPPLYING_SCRIPTS;
	}
	delete @scripts{ @{ $options{without} // [] } };
	append_to_file("$directory/$_",
		"\\set partition random(0, $last_partition)\n$scripts{$_}\n")
	  for keys %scripts;
	$server->sql($DEFERRED_TRIGGER, %options) if $scripts{deferred_trigger};

	$self->{pgbench} = IPC::Run::start(
		[
			qw(pgbench --no-vacuum --client=4 --define=has_prepared=false),
			'--define=partitions=' . ($last_partition + 1),
			"--time=$PostgreSQL::Test::Utils::timeout_default",
			'--random-seed=' . ($options{seed} // 1),
			(map { "--file=$directory/$_" } sort keys %scripts),
			$server->address(%options) . ' application_name=load'
		],
		'>&' => "$directory/log");
	$self->{log} = "$directory/log";
	return $self;
}

sub _reported_keys
{
	my ($self) = @_;
	my $log = slurp_file($self->{log});

	croak "a client failed: $1" if $log =~ /(.*ERROR: .*)/;
	return $log =~ /^debug\(.*\): int (\d+)\n/mg;
}

# Wait until the clients have reported this many more keys.
sub run_for
{
	my ($self, $keys) = @_;
	my $goal = $keys + (() = $self->_reported_keys);

	Skgen::Server::wait_until("$keys more keys",
		sub { (() = $self->_reported_keys) >= $goal });
	return $self;
}

# End the clients, if a crash has not, and tell the oracle what they saw.
sub stop
{
	my ($self) = @_;

	$self->{pgbench}->kill_kill;
	$self->{oracle}->saw($self->_reported_keys);
	return;
}

# Commit the prepared transactions that clients left open.
sub commit_prepared
{
	my ($class, $server, %options) = @_;

	$server->wait_for(
		"SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'load'");
	$server->sql(
		q{SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts
		  WHERE database = current_database() \gexec}, %options);
	return;
}

1;
