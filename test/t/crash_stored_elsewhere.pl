# A key that one transaction draws and another stores is never drawn again, even
# if the first does not commit.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $CAP = 16;
my $server =
  Skgen::Server->launch('main', conf => "fsync = on\nskgen.max_counters = $CAP");

$server->sql("SELECT skgen_create('crowd')");

# What becomes of the transaction that drew.
my %endings = (
	rolled_back => sub { $_[0]->sql('ROLLBACK') },
	failed => sub { $_[0]->error_of('SELECT 1 / 0') },
	still_open => sub { },
	disconnected => sub {
		$server->sql('SELECT pg_terminate_backend(' . $_[0]->pid . ', 60000)');
	},
	prepared_and_rolled_back => sub {
		$_[0]->sql("PREPARE TRANSACTION 'drawer'; ROLLBACK PREPARED 'drawer'");
	});

sub evict
{
	$server->sql(
		"SELECT format('SELECT skgen_next(''crowd'', %s)', p)
				  FROM generate_series(1, 10 * $CAP) p \\gexec");
	return;
}

# Each returns where the data is to be found afterwards.
my %events = (
	restart => sub { $server->restart; return },
	crash => sub { $server->crash; return },
	eviction => sub { evict(); return },
	dump => sub {
		my $dump = $server->basedir . '/dump';

		$server->client('pg_dump', "--file=$dump");
		$server->sql('CREATE DATABASE restored');
		$server->sql("\\i $dump", db => 'restored');
		return (db => 'restored');
	});

for my $event (sort keys %events)
{
	my (%oracles, @drawers);

	for my $ending (sort keys %endings)
	{
		my $keyspace = "${event}_$ending";
		my $drawer = $server->session;

		$oracles{$ending} = Skgen::Oracle->create($server, $keyspace);

		# The key lies well beyond the block of the last commit.
		$server->sql("INSERT INTO $keyspace VALUES (DEFAULT)");
		my $key =
		  $drawer->sql(
			"BEGIN; SELECT last_key FROM skgen_reserve('$keyspace', 0, 100000)");
		$endings{$ending}->($drawer);
		$server->sql("INSERT INTO $keyspace VALUES ($key)");
		push @drawers, $drawer;
	}

	my %where = $events{$event}->();

	$oracles{$_}->no_repeats($server, "$event, drawer $_" =~ tr/_/ /r, %where)
	  for sort keys %oracles;
}

# A reservation belongs to no transaction, and must outlast cleaning.
for my $command ('VACUUM', 'VACUUM FULL')
{
	my $keyspace = lc $command =~ tr/ /_/r . '_keys';
	my $oracle = Skgen::Oracle->create($server, $keyspace);
	my $key = $server->sql("BEGIN; SELECT skgen_next('$keyspace', 0); ROLLBACK");

	$server->sql(
		"INSERT INTO $keyspace VALUES ($key); $command skgen_catalog.reservations");
	$server->crash;
	$oracle->no_repeats($server, "$command after the rollback");
}

# A commit deletes rows, but must not lose one that a rollback has left beyond its own.
{
	my $oracle = Skgen::Oracle->create($server, 'overtaken');
	my $slow = $server->session;

	$server->sql('INSERT INTO overtaken VALUES (DEFAULT)');
	$slow->sql("BEGIN; INSERT INTO overtaken SELECT skgen_stamp('overtaken', 0, 100)");
	my $key = $server->sql(
		"BEGIN; SELECT last_key FROM skgen_reserve('overtaken', 0, 100000); ROLLBACK");
	$slow->sql("INSERT INTO overtaken VALUES ($key); COMMIT");
	$server->crash;
	$oracle->no_repeats($server, 'stored by a transaction that drew earlier');
}

# The keyspace is new, but committed by the time of the draw.
{
	my $session = $server->session;
	my $oracle = Skgen::Oracle->create($session, 'fresh');
	my $key = $session->sql("BEGIN; SELECT skgen_next('fresh', 0); ROLLBACK");

	$session->sql("INSERT INTO fresh VALUES ($key)");
	$server->crash;
	$oracle->no_repeats($server, 'drawn by the connection that created the keyspace');
}

done_testing();
