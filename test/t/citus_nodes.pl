# Citus nodes come and go, and shards move, while clients insert on several nodes.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Test::More;

my $cluster = Skgen::Citus->launch('nodes');
my ($coordinator, $first, $second) = $cluster->nodes;
my $oracle = $cluster->create_oracle('orders');
my $BLOCK = q{shard_transfer_mode => 'block_writes'};

sub partitions_used
{
	return $coordinator->sql(
		q{SELECT string_agg(p::text, ' ' ORDER BY p)
		  FROM (SELECT DISTINCT skgen_partition_of('orders', key) FROM orders) AS s (p)});
}

# An adopted column's check runs as shards are copied, too.
$coordinator->sql(
	q{CREATE SEQUENCE ids; ALTER TABLE orders ADD id bigint DEFAULT nextval('ids');
	  SELECT skgen_adopt('orders', 'id')});

# Keys of a group that has no node yet.
$coordinator->sql(
	q{INSERT INTO orders SELECT 1, 2 + 3 * 8589934592 + n FROM generate_series(0, 9) AS n;
	  SELECT skgen_sync('orders', 'orders', 'key')});

$cluster->start_load('orders', $coordinator, $first);
my $third = $cluster->add_worker;
$oracle->saw(my $key = $third->sql(q{SELECT skgen_next('orders')}));
is($key, 2 + 3 * 8589934592 + 10, 'a new node starts above its partition\'s keys');

$coordinator->sql(
	q{SELECT rebalance_table_shards(rebalance_strategy => 'by_shard_count',
	shard_transfer_mode => 'force_logical')});
$cluster->await_load;
$cluster->no_repeats($oracle, 'after adding a node and a rebalance');

$coordinator->sql(
	"SELECT citus_split_shard_by_split_points(
		 shardid, ARRAY[(shardminvalue::integer + 500000000)::text],
		 (SELECT array_agg(nodeid) FROM pg_dist_node WHERE groupid IN (1, 3)), $BLOCK)
	 FROM (SELECT * FROM pg_dist_shard WHERE logicalrelid = 'orders'::regclass
		   ORDER BY shardid LIMIT 1) AS s");
$cluster->await_load;
$cluster->no_repeats($oracle, 'after a split');

$cluster->remove_worker($second);
$cluster->await_load;
$cluster->no_repeats($oracle, 'after removing a node');
is($cluster->stop_load, '', 'no insert failed');
is($coordinator->sql('SELECT count(*) - count(DISTINCT id) FROM orders'),
	0, 'the adopted column has no key twice');

$cluster->add_worker($second);
$second->sql('INSERT INTO orders (tenant) VALUES (1)');
is(partitions_used(), '0 1 2 3 4', 'a node that comes back has a new partition');

$cluster->remove_worker($second);
$coordinator->sql(q{SELECT skgen_new_run('orders')});
cmp_ok(
	$coordinator->sql(
		q{SELECT starting_value FROM skgen_keyspaces WHERE keyspace = 'orders'}),
	'>',
	5 * 8589934592,
	'a new run starts above the partitions of nodes that have left');
$cluster->no_repeats($oracle, 'in that run');

$second->stop;
$cluster->stop;
done_testing;
