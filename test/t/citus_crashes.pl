# A Citus node crashes after another has stored the keys that it drew.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Skgen::Oracle;
use Test::More;

my $cluster = Skgen::Citus->launch('crashes');
my ($coordinator, $first, $second) = $cluster->nodes;
my $oracle = $cluster->create_oracle('orders');

# A tenant whose shard is on another node.
sub tenant_away_from
{
	my ($node) = @_;
	my $port = $node->port;

	return $coordinator->sql(
		"SELECT min(t) FROM generate_series(1, 40) AS t JOIN pg_dist_shard_placement
		 ON shardid = get_shard_id_for_distribution_column('orders', t) AND nodeport <> $port"
	);
}

# The drawing node's own commit never reaches its disk.
sub crash_after_insert
{
	my ($node, $table) = @_;
	my $tenant = tenant_away_from($node);

	$node->suspend_wal_writer;
	$node->sql(
		"SET synchronous_commit = off; INSERT INTO $table (tenant) VALUES " . join ',',
		("($tenant)") x 200);
	$node->crash;
	return;
}

for my $node ($cluster->nodes)
{
	crash_after_insert($node, 'orders');
	$cluster->no_repeats($oracle, 'after a crash of ' . $node->name);
}

$coordinator->sql(
	q{SELECT skgen_create('central');
	  CREATE TABLE central (LIKE orders INCLUDING ALL);
	  ALTER TABLE central ALTER key SET DEFAULT skgen_next('central');
	  SELECT create_distributed_table('central', 'tenant')});
crash_after_insert($coordinator, 'central');
Skgen::Oracle->new('central')
  ->no_repeats($coordinator, 'a keyspace that is not distributed');

for my $node ($cluster->nodes)
{
	$cluster->start_load('orders', $cluster->nodes);
	$node->crash;
	$cluster->stop_load;
	$cluster->on_each('SELECT recover_prepared_transactions()');
	$cluster->no_repeats($oracle, 'after a crash under load of ' . $node->name);
}

$second->stop;
like(
	$coordinator->error_of(q{SELECT skgen_advance('orders', 2, 17279869186)}),
	qr/08006: could not move partition 2/,
	'a move fails while its node is down');
is($first->error_of(q{SELECT skgen_next('orders')}), '', 'the other nodes draw');

$_->stop for $coordinator, $first;
done_testing;
