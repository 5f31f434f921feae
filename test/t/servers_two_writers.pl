# Two servers feed one table over logical replication, each from partitions of its
# own.  Then one dies and the other takes its partitions over.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $east = Skgen::Server->launch('east', conf => "skgen.local_partitions = '0-3'");
my $west = Skgen::Server->launch('west', conf => "skgen.local_partitions = '4-7'");
my $oracle = Skgen::Oracle->create($east, 'orders', layout => 'partitions => 8');

# PostgreSQL 15 would send each change back to where it came from.
my $both_ways = $east->pg_version >= 16;
my @no_echo = $both_ways ? ('origin = none') : ();

$east->sql(
	"ALTER TABLE orders ALTER key SET DEFAULT skgen_next('orders'), ADD UNIQUE (key)");
$west->sql($east->client(qw(pg_dump --schema-only)));
$west->subscribe_to($east, @no_echo);
$west->catch_up_with($east);
$east->subscribe_to($west, @no_echo, 'copy_data = false') if $both_ways;

sub start_writer
{
	my ($server) = @_;
	my $script = 'INSERT INTO orders SELECT FROM generate_series(1, 500);' x 200;

	return IPC::Run::start([ qw(psql -Xq --set=ON_ERROR_STOP=1), $server->address ],
		\$script);
}

my @writers = map { start_writer($_) } $east, $west;

$_->pump_nb for @writers;
ok($_->finish, 'a writer stores 100,000 rows') for @writers;
$west->catch_up_with($east);
$east->catch_up_with($west) if $both_ways;

my $SPREAD = "SELECT count(*) FROM orders GROUP BY skgen_partition_of('orders', key)";

is($west->sql($SPREAD), join("\n", (25_000) x 8), 'all rows meet, evenly spread');
is($east->sql($SPREAD), $west->sql($SPREAD), 'on both servers') if $both_ways;
like($west->error_of("SELECT skgen_next('orders', 0)"),
	qr/55000/, 'neither draws from the partitions of the other');

# The last draws of the server that dies are in no row.
$oracle->saw($east->sql("SELECT last_key FROM skgen_reserve('orders', 0, 1000000)"));
$west->catch_up_with($east);
$east->stop('immediate');

my $own = $west->sql("SELECT skgen_next('orders', 4)");

$west->configure('skgen.local_partitions', '0-7');
is($west->sql("SELECT skgen_next('orders', 4)"),
	$own + 1, 'its own keys go on unbroken');
$west->sql('INSERT INTO orders SELECT FROM generate_series(1, 8000)');
is($west->sql($SPREAD), join("\n", (26_000) x 8), 'the survivor fills all partitions');
$oracle->no_repeats($west, 'a takeover');

# The partitions go back once the first server has caught up.
if ($both_ways)
{
	$west->configure('skgen.local_partitions', '4-7');
	$east->start;
	$east->catch_up_with($west);
	$oracle->no_repeats($east, 'handing partitions back', partitions => [ 0 .. 3 ]);
}

done_testing();
