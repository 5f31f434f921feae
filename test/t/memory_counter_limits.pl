# Past skgen.max_counters, or with no shared memory left, a transaction fails with
# a clear error and the next one works.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use PostgreSQL::Test::Utils;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $CAP = 100;
my $server = Skgen::Server->launch('main', conf => "skgen.max_counters = $CAP");
my $oracle = Skgen::Oracle->create($server, 'orders');
my ($session, $holder) = map { $server->session } 1, 2;

sub draws
{
	my ($first, $count) = @_;

	return "SELECT skgen_next('orders', p)
			FROM generate_series($first, $first + $count - 1) p";
}

$oracle->saw($session->sql(draws(0, $CAP)));
like(
	$session->error_of(draws(0, $CAP + 1)),
	qr/53400.*HINT: .*skgen\.max_counters/s,
	'one transaction cannot use more counters than the cap');
$oracle->saw($session->sql(draws($_ * $CAP, $CAP))) for 0 .. 5, 0;
pass('idle counters make room');

# A pinned counter stays, so its next key follows its last.
my $pinned = $holder->sql('BEGIN; SAVEPOINT s;' . draws(1000, 1) . '; ROLLBACK TO s');

$oracle->saw($session->sql(draws($_ * $CAP, $CAP - 1))) for 0 .. 5;
like($session->error_of(draws(0, $CAP)), qr/53400/, 'pins of other transactions count');
is($holder->sql(draws(1000, 1)), $pinned + 1, 'a pinned counter is not evicted');

# Pins end with the transaction, however it ends.
for my $ending ('COMMIT', 'ROLLBACK', "PREPARE TRANSACTION 'p'")
{
	$holder->sql($ending);
	is($session->error_of(draws(0, $CAP)), '', "$ending frees the counters");
	$holder->sql('BEGIN;' . draws(2000, $CAP));
}
$server->sql(
	"ROLLBACK PREPARED 'p'; SELECT pg_terminate_backend(@{[ $holder->pid ]}, 60000)");
is($session->error_of(draws(0, $CAP)), '', 'so does the end of the connection');

# An error that is caught leaves the transaction's other draws safe.
$session->sql('BEGIN; INSERT INTO orders ' . draws(3000, 10) . '; SAVEPOINT s');
like($session->error_of(draws(4000, $CAP)), qr/53400/, 'the cap is hit in a savepoint');
$session->sql('ROLLBACK TO s; INSERT INTO orders ' . draws(3000, 10) . '; COMMIT');

$server->configure('skgen.max_counters', 1_000_000);
$oracle->no_repeats($server, 'eviction');
$server->configure('skgen.max_counters', $CAP);
like($server->error_of(draws(5000, $CAP + 1)), qr/53400/,
	'the cap can be lowered live');
$server->configure('skgen.max_counters', 1_000_000);
$server->stop;

SKIP:
{
	skip 'a full /dev/shm is imitated on Linux only', 1 if $^O ne 'linux';

	my $flag = $server->basedir . '/full';
	{
		local $ENV{FULL_SHM_FLAG} = $flag;
		local $ENV{LD_PRELOAD} = join ' ', $ENV{LD_PRELOAD} // (),
		  abs_path('test/t/modules/full_shm.so');
		$server->start;
	}
	$session = $server->session;

	append_to_file($flag, '');
	like($session->error_of(draws(0, 1)), qr/53200/, 'no room for the first counter');
	is($server->error_of("BEGIN; SELECT skgen_create('undone'); ROLLBACK"),
		'', 'a rollback needs no room');
	unlink $flag;
	$oracle->saw($session->sql(draws(0, 10)));

	append_to_file($flag, '');
	like(
		$session->error_of(draws(0, 500_000)),
		qr/53200.*HINT: /s,
		'no room for further counters');
	$oracle->saw($session->sql(draws(0, 10)));
	$oracle->saw($server->sql(draws(600_000, 10)));
	pass('the next transactions work, on new partitions too');

	unlink $flag;
	$oracle->no_repeats($server, 'shared memory running out');
}

done_testing();
