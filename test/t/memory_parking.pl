# A connection keeps its last counter pinned between transactions.  That must hold
# no one up, and never lead it to a counter that has gone.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $BLOCK = 100;
my $server = Skgen::Server->launch('main', conf => 'skgen.max_counters = 1');
my ($one, $two) = map { $server->session } 1, 2;

$server->sql("SELECT skgen_create('$_', minimum_value => 0, block_size => $BLOCK)")
  for qw(a b);

sub draw
{
	my ($session, $keyspace, $partition) = @_;

	return $session->sql("SELECT skgen_next('$keyspace', $partition)");
}

is(join(',', map { draw($_, 'a', 0) } $one, $one, $two, $one),
	'1,2,3,4', 'connections that have parked one counter draw in order');
is(draw($two, 'b', 0), 1, 'parked pins give way to another counter');
is(draw($one, 'a', 0), $BLOCK + 1, 'and the one that was evicted is loaded afresh');
is(draw($one, 'a', 1), 2**33 + 1, 'another partition is not given the parked counter');
is(draw($one, 'b', 1), 2**33 + 1, 'nor is another keyspace');

$one->sql("BEGIN; SELECT skgen_next('b', 1)");
like($two->error_of("SELECT skgen_next('a', 0)"),
	qr/53400/, 'a counter that was fetched back is pinned');
$one->sql('COMMIT');

is( $one->error_of(
		"BEGIN; SELECT skgen_next_partition('b'); SELECT skgen_next('a', 0); COMMIT"),
	'',
	'one that a transaction does not draw from is not');

$server->configure('skgen.max_counters', 2);
($one, $two) = map { $server->session } 1, 2;
draw($one, $_, 0) for qw(a b);
is($two->error_of("SELECT skgen_next('a', p) FROM generate_series(2, 3) p"),
	'', 'nor is one whose place another has taken');

# A bare declaration always leads to the same run id.
my $DECLARE = 'CREATE FOREIGN TABLE skgen_keyspace.bare () SERVER skgen';

$server->sql($DECLARE);

my $first = draw($one, 'bare', 0);

$server->sql("SELECT skgen_drop('bare'); $DECLARE");
is(draw($one, 'bare', 0), $first, 'a parked counter goes with its keyspace');

# Busy clients park and fetch, while others evict their counters.
$server->configure('skgen.max_counters', 4);
undef $_ for $one, $two;

my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'block_size => 10');

$server->bench(
	q{\set partition case when random(1, 10) = 1 then random(2, 9) else :client_id % 2 end
	  INSERT INTO orders VALUES (skgen_next('orders', :partition));},
	qw(--client=4 --jobs=4 --transactions=2500));
$server->configure('skgen.max_counters', 100);
$oracle->no_repeats($server, 'evicting parked counters');

done_testing();
