# A throwaway Citus cluster with skgen installed, on private sockets.
package Skgen::Citus;

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file run_command slurp_file);
use Skgen::Oracle;
use Skgen::Previous;
use Skgen::Server;
use Test::More;

# Citus reports many of its own refusals as internal errors, so the log leaves out
# SQLSTATEs.  As in Skgen::Server, a crash loses the most that it can.
my $SETTINGS = <<'END';
shared_preload_libraries = citus
citus.enable_statistics_collection = off
citus.node_conninfo = 'sslmode=disable'
citus.shard_count = 4
citus.recover_2pc_interval = -1
shared_buffers = 32MB
max_connections = 100
max_prepared_transactions = 100
max_replication_slots = 20
max_wal_senders = 20
max_logical_replication_workers = 8
max_worker_processes = 16
log_statement = none
log_error_verbosity = default
restart_after_crash = on
autovacuum = off
wal_writer_delay = 10s
bgwriter_lru_maxpages = 0
wal_retrieve_retry_interval = 50ms
END

# What Citus says of a statement whose shard is split or moved under it.
my $SHARD_IS_GONE = 'valid entry for shard|intermediate result file';

sub skip_unless_installed
{
	my ($shared_files) = run_command([qw(pg_config --sharedir)]);

	plan skip_all => 'Citus is not installed'
	  if !-e "$shared_files/extension/citus.control";
	return;
}

# A server that has Citus and nothing else.  It is not yet in any cluster.
sub bare_node
{
	my ($self, $name) = @_;
	my $node;

	if ($self->{previous})
	{
		$node = Skgen::Previous->launch("$self->{name}_$name");
		$node->stop;
	}
	else
	{
		$node = Skgen::Server->new("$self->{name}_$name");
		$node->init(
			allows_streaming => 'logical',
			extra => [qw(--locale=C --encoding=UTF8)]);
	}
	$node->append_conf('postgresql.conf',
		$SETTINGS . 'citus.local_hostname = ' . "'" . $node->host . "'\n");
	$node->start;
	$node->sql('CREATE EXTENSION citus');
	return $node;
}

# Skips the whole script if Citus is not installed.  Options: "workers", 2 by
# default; "empty", to leave skgen out; "unlisted", to keep the coordinator out
# of pg_dist_node; "previous", for nodes with the previous release of skgen.
sub launch
{
	my ($class, $name, %options) = @_;
	my $self = bless { name => $name, workers => [], previous => $options{previous} },
	  $class;
	my $coordinator;

	skip_unless_installed();
	$coordinator = $self->{coordinator} = $self->bare_node('coordinator');
	note 'Citus ' . $coordinator->sql('SHOW citus.version');
	$self->call_for('citus_set_coordinator_host', $coordinator) if !$options{unlisted};
	$self->add_worker for 1 .. $options{workers} // 2;
	$coordinator->sql('CREATE EXTENSION IF NOT EXISTS skgen') if !$options{empty};
	return $self;
}

sub coordinator
{
	my ($self) = @_;

	return $self->{coordinator};
}

sub workers
{
	my ($self) = @_;

	return @{ $self->{workers} };
}

sub nodes
{
	my ($self) = @_;

	return ($self->coordinator, $self->workers);
}

# On the coordinator, call one of Citus's functions that take a host and a port.
sub call_for
{
	my ($self, $function, $node, @more) = @_;
	my $arguments = join ', ', "'" . $node->host . "'", $node->port, @more;

	return $self->coordinator->sql("SELECT $function($arguments)");
}

# Add a node, by default a new one, and return it.
sub add_worker
{
	my ($self, $node) = @_;

	$node //= $self->bare_node('worker' . ++$self->{workers_made});
	$self->call_for('citus_add_node', $node);
	push @{ $self->{workers} }, $node;
	return $node;
}

sub remove_worker
{
	my ($self, $node) = @_;

	$self->call_for('citus_drain_node', $node, "shard_transfer_mode => 'block_writes'");
	$self->call_for('citus_remove_node', $node);
	$self->{workers} = [ grep { $_ != $node } $self->workers ];
	return;
}

sub group_of
{
	my ($self, $node) = @_;

	return $node->sql('SELECT groupid FROM pg_dist_local_group');
}

# What a query returns on each node, the coordinator first.
sub on_each
{
	my ($self, $sql, %options) = @_;

	return join ' ', map { $_->sql($sql, %options) } $self->nodes;
}

# Create a distributed keyspace, and a distributed table of its name that an oracle
# can read.  The table "tenants", of 40 rows, is colocated with it.
sub create_oracle
{
	my ($self, $name) = @_;

	$self->coordinator->sql(
		"SELECT skgen_create('$name'), skgen_distribute('$name');
		 CREATE TABLE $name (
			 tenant integer NOT NULL,
			 key bigint NOT NULL DEFAULT skgen_next('$name'),
			 tag uuid NOT NULL DEFAULT gen_random_uuid(),
			 PRIMARY KEY (tenant, tag));
		 SELECT create_distributed_table('$name', 'tenant')");
	$self->create_tenants;
	return Skgen::Oracle->new($name);
}

sub create_tenants
{
	my ($self) = @_;

	$self->coordinator->sql(
		"CREATE TABLE tenants (tenant integer PRIMARY KEY);
		 SELECT create_distributed_table('tenants', 'tenant');
		 INSERT INTO tenants SELECT generate_series(1, 40)"
	) if !$self->{has_tenants}++;
	return;
}

# Test that no node has repeated a key, nor would.
sub no_repeats
{
	my ($self, $oracle, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return subtest "no repeated key: $name" => sub {
		$oracle->no_repeats($_, $_->name, partitions => [ $self->group_of($_) ])
		  for $self->nodes;
	};
}

# Have a client on each of these nodes insert into a table, so that keys are drawn
# both where the client is and where the shard is.
sub start_load
{
	my ($self, $table, @nodes) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;

	append_to_file(
		"$directory/script", qq{
		\\set tenant random(1, 40)
		DO 'BEGIN
			INSERT INTO $table (tenant) VALUES (:tenant);
			INSERT INTO $table (tenant) SELECT tenant FROM tenants WHERE tenant % 20 = :tenant % 20;
		EXCEPTION WHEN OTHERS THEN
			IF SQLERRM !~ ''$SHARD_IS_GONE'' THEN RAISE; END IF;
		END';\n});
	$self->{load} = { table => $table, log => "$directory/log" };
	$self->{load}{clients} = [
		map {
			IPC::Run::start(
				[
					qw(pgbench --no-vacuum --rate=50 --random-seed=1),
					"--time=$PostgreSQL::Test::Utils::timeout_default",
					"--file=$directory/script",
					$_->address
				],
				'>>' => "$directory/log",
				'2>>' => "$directory/log")
		} @nodes
	];
	return $self->await_load;
}

# Wait until the clients have stored some more rows.
sub await_load
{
	my ($self) = @_;
	my $table = $self->{load}{table};
	my $goal = $self->coordinator->sql("SELECT count(*) + 40 FROM $table");

	return $self->coordinator->wait_for("SELECT count(*) >= $goal FROM $table");
}

# Returns the errors and warnings that the clients met.
sub stop_load
{
	my ($self) = @_;
	my $load = delete $self->{load};

	$_->kill_kill for @{ $load->{clients} };
	return join "\n",
	  grep { !/$SHARD_IS_GONE/ }
	  slurp_file($load->{log}) =~ /(.*(?:ERROR|WARNING): .*)/g;
}

sub stop
{
	my ($self) = @_;

	$_->stop for $self->nodes;
	return;
}

1;
