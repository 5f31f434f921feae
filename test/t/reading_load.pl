# Under load and through crashes, every committed row is read exactly once.
# READING_ROUNDS sets the number of crashes.  Each round judges all the rows so far.
use strict;
use warnings FATAL => 'all';

use Skgen::Readers;
use Skgen::Server;
use Test::More;

my $rounds = $ENV{READING_ROUNDS} // 3;
my $server = Skgen::Server->launch('main');

srand 1;
Skgen::Readers->create($server);

# The load goes on until a poller without the horizon has passed a row by.
Skgen::Readers->start($server)->write_rows(500)->read_on->wait_for(
	"SELECT count(*) > 0 FROM outbox
	 WHERE id < (SELECT max(id) FROM seen WHERE reader = 'plain')
	   AND id NOT IN (SELECT id FROM seen WHERE reader = 'plain')")->stop;
Skgen::Readers->judge($server, 'rollbacks, savepoints and prepared transactions');

my ($missed) = Skgen::Readers->faults($server, 'plain', 'outbox');
cmp_ok($missed, '>', 0, 'the same judge fails a plain "id > last" poller');
note "it missed $missed of " . $server->sql('SELECT count(*) FROM outbox');

my @loads = (
	{ name => 'with constant eviction', cap => 12, history => '4MB' },
	{ name => 'with new runs', cap => 12, history => '4MB', new_runs => 1 },
	{ name => 'with little history', cap => 1000, history => '4kB' });

for my $round (0 .. $rounds - 1)
{
	my %load = %{ $loads[ $round % @loads ] };

	$server->configure('skgen.max_counters', $load{cap});
	$server->configure('skgen.horizon_history', $load{history});

	my $load = Skgen::Readers->start($server, %load)->write_rows(300)->read_on;

	$server->crash;
	$load->stop;

	# Readers then run beside writers that were prepared before the crash.
	Skgen::Readers->commit_prepared($server, 'reader');
	Skgen::Readers->start($server)->write_rows(100)->stop;
	Skgen::Readers->judge($server, "round $round, a crash $load{name}");
}

done_testing();
