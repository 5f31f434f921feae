# SERIALIZABLE transactions that only draw never fail, and draws never wait.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch(
	'main',
	conf => "default_transaction_isolation = serializable
		skgen.max_counters = 16
		log_lock_waits = on
		deadlock_timeout = 20ms");

# With blocks of one key, nearly every commit writes and deletes offsets.
my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'block_size => 1');

my $TWO_DRAWS = q{
	\set a random(1, :partitions)
	\set b random(1, :partitions)
	BEGIN;
	SELECT skgen_next('orders', :a);
	SELECT skgen_next('orders', :b);
	\if :client_id % 3 = 0
		PREPARE TRANSACTION 'client :client_id';
		COMMIT PREPARED 'client :client_id';
	\else
		COMMIT;
	\endif};

for my $partitions (2, 40)
{
	like(
		$server->bench(
			$TWO_DRAWS, qw(--client=6 --transactions=200),
			"--define=partitions=$partitions"),
		qr{processed: 1200/1200\nnumber of failed transactions: 0 },
		"no failure in draws from $partitions partitions");
}
ok(!$server->log_contains(qr/still waiting for (?!ExclusiveLock on extension)/),
	'none waited for a lock');

# The pattern that fails on an ordinary table: each reads what the other writes.
my ($one, $other) = map { $server->session } 1, 2;

$oracle->saw($one->sql("BEGIN; SELECT skgen_next('orders', 100)"));
$oracle->saw($other->sql("BEGIN; SELECT skgen_next('orders', 101)"));
$oracle->saw($one->sql("SELECT skgen_next('orders', 101)"));
$oracle->saw($other->sql("SELECT skgen_next('orders', 100)"));
is( $server->sql(
		"SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock'
				 AND relation::regclass::text LIKE 'skgen_catalog.%'"),
	0,
	'a draw takes no predicate lock');
is($one->error_of('COMMIT') . $other->error_of('COMMIT'), '', 'crossed draws commit');

$server->crash;
$oracle->no_repeats($server, 'serializable draws');

done_testing();
