# Crashes under mixed load repeat no key.  CRASH_ROUNDS sets their number.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $rounds = $ENV{CRASH_ROUNDS} // 8;

my $server = Skgen::Server->launch('main', conf => 'fsync = on');
my $oracle = Skgen::Oracle->create($server, 'orders');

sub kill_a_client
{
	$server->kill_process(
		$server->sql(
			"SELECT min(pid) FROM pg_stat_activity WHERE application_name = 'load'"));
	return;
}

# The rounds go through each kind of crash with each kind of load.
my @crashes = (
	[ 'an immediate stop', sub { $server->crash } ],
	[ 'a killed backend', \&kill_a_client ]);
my @loads = (
	{ name => 'on 4 partitions', cap => 1000 },
	{ name => 'with constant eviction', cap => 16, partitions => 40 },
	{ name => 'on 1 partition', cap => 1000, partitions => 1 },
	{ name => 'with new runs', cap => 16, new_runs => 1 });

srand 1;
for my $round (0 .. $rounds - 1)
{
	my ($crash_name, $crash) = @{ $crashes[ $round % @crashes ] };
	my %load = %{ $loads[ $round / @crashes % @loads ] };
	my $name = "round $round, $crash_name $load{name}";

	$server->configure('skgen.max_counters', $load{cap});

	my $load = Skgen::Load->start($server, $oracle, %load, seed => $round);

	$load->run_for(20 + int rand 200);
	$crash->();
	$load->stop;

	# The probe needs a counter for each partition.
	$server->configure('skgen.max_counters', 1000);
	$oracle->no_repeats($server, $name);
	Skgen::Load->commit_prepared($server);
	$oracle->read_rows($server);
	$server->sql('TRUNCATE orders, requests');
}

$oracle->no_repeats($server, 'the last prepared transactions');
diag "$rounds crashes, " . $oracle->key_count . ' keys' if $ENV{CRASH_ROUNDS};

done_testing();
