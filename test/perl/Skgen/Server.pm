# A throwaway server with skgen installed, on a private socket.
#
# Methods that talk to the server take the options "db" and "user", which
# default to the database postgres and the superuser.  A test script fails if
# one of its servers logs a crash, a leak or a sanitizer's report.
package Skgen::Server;

use strict;
use warnings FATAL => 'all';
use parent 'PostgreSQL::Test::Cluster';

use Carp;
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Skgen::Session;
use Test::More;
use Time::HiRes qw(sleep time);

my @servers;

# Nothing writes WAL or pages unless a test asks, so a crash loses the most.
my $SETTINGS = <<'END';
shared_buffers = 32MB
max_connections = 40
max_prepared_transactions = 20
log_statement = none
restart_after_crash = on
autovacuum = off
wal_writer_delay = 10s
bgwriter_lru_maxpages = 0
wal_retrieve_retry_interval = 50ms
max_logical_replication_workers = 8
max_worker_processes = 16
END

my $TROUBLE = qr/
	PANIC: | TRAP: | terminated\ by\ signal\ (?!9:) | ERROR:\ \ XX00
  | WARNING:.*(?:leak|not\ closed|still\ active|don't\ own)
  | Sanitizer | runtime\ error:/x;

# Poll until the code returns true.
sub wait_until
{
	my ($what, $has_happened) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($has_happened->())
	{
		croak "timed out waiting for $what" if time > $deadline;
		sleep 0.02;
	}
	return;
}

sub new
{
	my $class = shift;
	my $self = $class->SUPER::new(@_);

	push @servers, $self;
	return $self;
}

sub _init_with
{
	my ($self, $conf) = @_;

	$self->init(
		allows_streaming => 'logical',
		extra => [qw(--locale=C --encoding=UTF8 --data-checksums)]);
	$self->append_conf('postgresql.conf',
		$SETTINGS . "log_error_verbosity = verbose\n" . ($conf // ''));
	return;
}

# Options: "conf", further settings; "install_path", another PostgreSQL.
sub launch
{
	my ($class, $name, %options) = @_;
	my $self = $class->new($name, %options{install_path});

	$self->_init_with($options{conf});
	$self->start;
	$self->sql('CREATE EXTENSION skgen');
	return $self;
}

# Stop a server, and start the one that pg_upgrade makes of it.  Takes the option "conf".
sub upgrade_from
{
	my ($class, $old, $name, %options) = @_;
	my $self = $class->new($name);

	$self->_init_with($options{conf});
	$old->stop;
	$self->command_ok(
		[
			'env', '--chdir' => $self->basedir,
			'pg_upgrade', '--no-sync',
			'--old-datadir' => $old->data_dir,
			'--new-datadir' => $self->data_dir,
			'--old-bindir' => $old->config_data('--bindir'),
			'--new-bindir' => $self->config_data('--bindir'),
			'--old-port' => $old->port,
			'--new-port' => $self->port,
			'--socketdir' => $self->host
		],
		'pg_upgrade');
	$self->start;
	return $self;
}

sub launch_standby
{
	my ($self, $name) = @_;
	my $standby = ref($self)->new($name);

	$self->backup($name);
	$standby->init_from_backup($self, $name, has_streaming => 1);
	$standby->start;
	return $standby;
}

sub address
{
	my ($self, %options) = @_;

	return join ' ', $self->connstr, 'dbname=' . ($options{db} // 'postgres'),
	  $options{user} ? "user=$options{user}" : ();
}

# Run statements on a new connection and return their output.  Dies on error.
sub sql
{
	my ($self, $sql, %options) = @_;

	return $self->safe_psql(
		undef, $sql,
		connstr => $self->address(%options),
		timeout => $PostgreSQL::Test::Utils::timeout_default);
}

# The error that the statements raise, as "ERROR:  SQLSTATE: message ...".
sub error_of
{
	my ($self, $sql, %options) = @_;
	my (undef, undef, $error) = $self->psql(
		undef, $sql,
		connstr => $self->address(%options),
		timeout => $PostgreSQL::Test::Utils::timeout_default,
		extra_params => ['--set=VERBOSITY=verbose']);

	return $error;
}

# A connection that stays open.
sub session
{
	my ($self, %options) = @_;

	return Skgen::Session->new(
		$self,
		$self->background_psql(
			'postgres',
			on_error_stop => 0,
			extra_params =>
			  [ '--set=VERBOSITY=verbose', '--dbname', $self->address(%options) ]));
}

# Wait until a query returns true.
sub wait_for
{
	my ($self, $query, %options) = @_;

	wait_until($query, sub { $self->sql($query, %options) eq 't' });
	return;
}

# Run one of PostgreSQL's client programs.  Dies unless it succeeds silently.
sub client
{
	my ($self, @command) = @_;
	local %ENV = (%ENV, PGHOST => $self->host, PGPORT => $self->port);
	my ($output, $error);

	IPC::Run::run(\@command, '>' => \$output, '2>' => \$error) && $error eq ''
	  or croak "@command failed: $error";
	return $output;
}

# Run a pgbench script, and return pgbench's report.  Dies if a client does.
sub bench
{
	my ($self, $script, @options) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir . '/script';

	append_to_file($file, $script);
	return $self->client(qw(pgbench --no-vacuum), "--file=$file", @options);
}

# Subscribe to all tables of a server, in the database postgres.  The subscription
# has this server's name, and the options given.
sub subscribe_to
{
	my ($self, $publisher, @options) = @_;
	my ($name, $address) = ($self->name, $publisher->address);

	# A subscriber reports its progress only once that is flushed.
	my $with = join ', ', 'synchronous_commit = local', @options;

	$publisher->sql("CREATE PUBLICATION $name FOR ALL TABLES");
	$self->sql(
		"CREATE SUBSCRIPTION $name CONNECTION '$address' PUBLICATION $name WITH ($with)"
	);
	return;
}

# Wait until this subscriber or standby has all that a server has committed.
sub catch_up_with
{
	my ($self, $source) = @_;
	my $name = $self->name;

	# The checkpoint flushes asynchronous commits.
	my $end = $source->sql('CHECKPOINT; SELECT pg_current_wal_flush_lsn()');

	$self->wait_for(
		"SELECT count(*) = 0 FROM pg_subscription_rel WHERE srsubstate <> 'r'");
	$source->wait_for(
		"SELECT replay_lsn >= '$end' FROM pg_stat_replication
		 WHERE application_name = '$name'");
	return;
}

# Change a setting for all connections made from now on.
sub configure
{
	my ($self, $setting, $value) = @_;

	$self->append_conf('postgresql.conf', "$setting = '$value'");
	$self->reload;
	$self->wait_for("SELECT current_setting('$setting', true) = '$value'");
	return;
}

sub pid_of
{
	my ($self, $backend_type) = @_;

	return $self->sql(
		"SELECT pid FROM pg_stat_activity WHERE backend_type = '$backend_type'")
	  || croak "no $backend_type is running";
}

# Keep WAL in memory unless a backend flushes it, until the next crash.
sub suspend_wal_writer
{
	my ($self) = @_;

	$self->wait_for(
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'WalWriterMain'");
	$self->{suspended} = $self->pid_of('walwriter');
	kill 'STOP', $self->{suspended};
	return;
}

# Kill one of the server's processes, and wait for the recovery that follows.
sub kill_process
{
	my ($self, $pid) = @_;
	my $log_size = -s $self->logfile;

	kill 'KILL', $pid or croak "could not kill process $pid: $!";
	wait_until('recovery',
		sub { $self->log_contains('ready to accept connections', $log_size) });
	return;
}

# Lose all that is in memory, and recover.
sub crash
{
	my ($self) = @_;

	return $self->kill_process(delete $self->{suspended}) if $self->{suspended};

	$self->stop('immediate');
	$self->start;
	return;
}

END
{
	for my $server (grep { -e $_->logfile } @servers)
	{
		kill 'CONT', $server->{suspended} if $server->{suspended};

		for my $line (grep { /$TROUBLE/ } split /\n/, slurp_file($server->logfile))
		{
			diag $server->name . " logged: $line";
			$? ||= 1;
		}
	}
}

1;
