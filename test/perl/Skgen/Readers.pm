# Writers and readers under pgbench, and the judge of what the readers got.
#
# The table "events" draws from many partitions and "outbox" from one.  A reader
# copies each key that it gets into "seen", in the statement that reads it, so
# any copy of the database can be judged by itself.
package Skgen::Readers;

use strict;
use warnings FATAL => 'all';

use Carp;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

# More than a consumer reads without asking which have moved.
my $PARTITIONS = 48;

my $TABLES = q{
	CREATE TABLE events (id bigint PRIMARY KEY);
	CREATE TABLE outbox (id bigint PRIMARY KEY);
	CREATE TABLE seen (reader text, id bigint);
	CREATE INDEX ON seen (reader, id);};

my $PREPARE = q{
	\set gid random(1, 1000000000000000)
	PREPARE TRANSACTION 'ROLE :gid';
	\sleep 2 ms
	\if :gid % 4 = 0
		ROLLBACK PREPARED 'ROLE :gid';
	\else
		COMMIT PREPARED 'ROLE :gid';
	\endif};

# In these, TABLE stands for the table and its keyspace.
my $DRAW = q{skgen_next('TABLE', :partition)};
my $INSERT = "INSERT INTO TABLE VALUES ($DRAW);";
my %WRITERS = (
	quick => $INSERT,
	slow => "BEGIN; \n $INSERT \n \\sleep 3 ms \n $INSERT \n COMMIT;",
	bulk => q{INSERT INTO TABLE SELECT skgen_stamp('TABLE', :partition, 20);},
	rollback => "BEGIN; \n $INSERT \n ROLLBACK;",
	draw_only => "SELECT $DRAW;",
	savepoint => qq{
		BEGIN;
		SAVEPOINT s;
		SELECT $DRAW AS key \\gset
		ROLLBACK TO s;
		\\sleep 2 ms
		INSERT INTO TABLE VALUES (:key);
		COMMIT;},
	asynchronous =>
	  "BEGIN; \n SET LOCAL synchronous_commit = off; \n $INSERT \n COMMIT;",
	two_phase => "BEGIN; \n $INSERT" . $PREPARE =~ s/ROLE/writer/gr);
my $NEW_RUN = q{
	\if random(1, 10) = 1
		SELECT skgen_new_run('TABLE');
	\endif};

sub consume
{
	my ($reader, $table, $max_keys) = @_;

	return "INSERT INTO seen SELECT '$reader', id
		FROM skgen_consume('$table', '$reader', $max_keys) AS r
		JOIN $table ON id BETWEEN r.first_key AND r.last_key;";
}

sub poll
{
	my ($reader, $bound) = @_;

	return "INSERT INTO seen SELECT '$reader', id FROM outbox
		WHERE id > (SELECT coalesce(max(id), 0) FROM seen WHERE reader = '$reader') $bound;";
}

my %TABLE_OF = (
	whole => 'events',
	pieces => 'events',
	relay => 'outbox',
	poller => 'outbox');
my $POLL = poll('poller', q{AND id <= skgen_horizon('outbox', 0)});
my $PLAIN_POLL = poll('plain', '');

# Any client calls the consumers, in each way; only the first one polls.
sub reader_scripts
{
	my $late = "BEGIN ISOLATION LEVEL REPEATABLE READ; \n SELECT 1; \n \\sleep 2 ms";
	my @scripts =
	  map { "\\if :client_id = 0 \n $_ \n \\endif" } "$POLL \n $PLAIN_POLL",
	  "$late \n $POLL \n COMMIT;";

	for my $call (
		consume('whole', 'events', 'NULL'),
		consume('pieces', 'events', 500),
		consume('relay', 'outbox', 'NULL'))
	{
		push @scripts, $call, "$late \n $call \n COMMIT;",
		  "BEGIN; \n SAVEPOINT s; \n $call \n ROLLBACK TO s; \n $call" . $PREPARE =~
		  s/ROLE/reader/gr;
	}
	return @scripts;
}

sub writer_scripts
{
	my @writers = @_;
	my $any = "\\set partition random_zipfian(0, $PARTITIONS - 1, 1.1)";

	return map {
		(   "$any \n $_" =~ s/TABLE/events/gr,
			"\\set partition 0 \n $_" =~ s/TABLE/outbox/gr)
	} @writers;
}

sub create_tables
{
	my ($class, $server) = @_;

	$server->sql($TABLES);
	return;
}

sub create
{
	my ($class, $server) = @_;

	$server->sql(
		"$TABLES
		 SELECT skgen_create('events'), skgen_create('outbox');
		 INSERT INTO events
		 SELECT skgen_next('events', p) FROM generate_series(0, $PARTITIONS - 1) AS p");
	return;
}

# Option: "new_runs", to start some.
sub start
{
	my ($class, $server, %options) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my $self = bless { server => $server, log => "$directory/log" }, $class;
	my @scripts =
	  (reader_scripts(), writer_scripts(@WRITERS{ sort keys %WRITERS }));
	my $seed = int rand 1_000_000;

	push @scripts, writer_scripts($NEW_RUN) if $options{new_runs};
	append_to_file("$directory/$_", "$scripts[$_]\n") for 0 .. $#scripts;

	$self->{pgbench} = IPC::Run::start(
		[
			qw(pgbench --no-vacuum --client=6),
			"--time=$PostgreSQL::Test::Utils::timeout_default",
			"--random-seed=$seed",
			(map { "--file=$directory/$_" } 0 .. $#scripts),
			$server->address . ' application_name=load'
		],
		'>&' => $self->{log});
	return $self;
}

sub wait_for
{
	my ($self, $query) = @_;

	Skgen::Server::wait_until(
		$query,
		sub {
			croak "a client failed: $1" if slurp_file($self->{log}) =~ /(.*ERROR: .*)/;
			$self->{server}->sql($query) eq 't';
		});
	return $self;
}

# Wait until the writers have added this many rows to each table.
sub write_rows
{
	my ($self, $count) = @_;

	for my $table (qw(events outbox))
	{
		my $goal = $self->{server}->sql("SELECT count(*) + $count FROM $table");

		$self->wait_for("SELECT count(*) >= $goal FROM $table");
	}
	return $self;
}

# Wait until each reader has got more rows than there are now.
sub read_on
{
	my ($self) = @_;
	my %rows =
	  map { $_ => $self->{server}->sql("SELECT count(*) FROM $_") } qw(events outbox);

	return $self->wait_for(
		'SELECT ' . join ' AND ',
		map { "(SELECT count(*) FROM seen WHERE reader = '$_') > $rows{$TABLE_OF{$_}}" }
		  sort keys %TABLE_OF);
}

# End the clients, if a crash has not.
sub stop
{
	my ($self) = @_;

	$self->{pgbench}->kill_kill;
	return;
}

# Commit what stopped clients left prepared, or only the readers' or writers' share.
sub commit_prepared
{
	my ($class, $server, $role) = @_;

	# A client may be waiting for one of those transactions.
	$server->wait_for(
		"SELECT count(pg_terminate_backend(pid)) = 0 FROM pg_stat_activity
		 WHERE application_name = 'load'");
	$server->sql(
		"SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts
		 WHERE gid ^@ '" . ($role // '') . q{' \gexec});
	return;
}

# How many of a table's rows a reader never got, and how many it got again.
sub faults
{
	my ($class, $server, $reader, $table) = @_;

	return split /\|/, $server->sql(
		"SELECT count(*) FILTER (WHERE times IS NULL), count(*) FILTER (WHERE times > 1)
		 FROM $table LEFT JOIN (
			SELECT id, count(*) AS times FROM seen WHERE reader = '$reader' GROUP BY id
		 ) AS got USING (id)");
}

# Let every reader finish, and test what it got.  Option: "may_repeat".
sub judge
{
	my ($class, $server, $name, %options) = @_;
	my (%got, %wanted);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	$class->commit_prepared($server);
	$server->sql(join '', $POLL, $PLAIN_POLL,
		map { consume($_, $TABLE_OF{$_}, 'NULL') } qw(whole pieces relay));
	for my $reader (keys %TABLE_OF)
	{
		my ($missed, $repeated) = $class->faults($server, $reader, $TABLE_OF{$reader});

		$got{$reader} = { missed => $missed, repeated => $repeated };
		$wanted{$reader} =
		  { missed => 0, repeated => $options{may_repeat} ? $repeated : 0 };
	}
	return is_deeply(\%got, \%wanted, $name);
}

1;
