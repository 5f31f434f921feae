# Counters that are evicted and loaded all the time, by several clients at once.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

# Each transaction holds one counter, so there is always just room for the next.
my $CLIENTS = 4;
my $server = Skgen::Server->launch('main', conf => "skgen.max_counters = $CLIENTS");

# Half of the keys are stored only after their draw has been rolled back.
my $SCRIPT = q{
	\set partition random(0, 5)
	BEGIN;
	SELECT skgen_next(':keyspace', :partition) AS key \gset
	\if random(0, 1) = 0
		ROLLBACK;
	\else
		COMMIT;
	\endif
	INSERT INTO :keyspace VALUES (:key);};

for my $block_size (1, 10)
{
	my $keyspace = "blocks_of_$block_size";
	my $oracle =
	  Skgen::Oracle->create($server, $keyspace, layout => "block_size => $block_size");

	$server->bench($SCRIPT, "--client=$CLIENTS", "--jobs=$CLIENTS",
		'--transactions=2500', "--define=keyspace=$keyspace");
	$server->configure('skgen.max_counters', 100);
	$oracle->no_repeats($server, "constant eviction, in blocks of $block_size");
	$server->configure('skgen.max_counters', $CLIENTS);
}

done_testing();
