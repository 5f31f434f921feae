# A cluster on the previous release, where each node has a keyspace of its own, is updated.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Skgen::Oracle;
use Test::More;

my $cluster =
  Skgen::Citus->launch('upgrade', workers => 1, previous => 1, unlisted => 1);
my ($coordinator, $worker) = $cluster->nodes;
my $oracle = Skgen::Oracle->new('orders');

$cluster->on_each(q{SELECT skgen_create('orders')});
$cluster->create_tenants;
$coordinator->sql(
	q{CREATE TABLE orders (
		  tenant integer,
		  key bigint DEFAULT skgen_next('orders'),
		  tag uuid DEFAULT gen_random_uuid());
	  SELECT create_distributed_table('orders', 'tenant');
	  INSERT INTO orders (tenant, key) SELECT tenant, skgen_next('orders', 0) FROM tenants}
);
$oracle->saw($worker->sql(q{SELECT skgen_stamp('orders', 1, 100)}));

for my $node ($cluster->nodes)
{
	$node->install_new_files;
	$node->restart;
}
$coordinator->sql('ALTER EXTENSION skgen UPDATE');
like(
	$worker->error_of(q{SELECT skgen_next('orders')}),
	qr/55000: cannot use keyspace "orders"/,
	'a worker\'s own keyspace no longer draws');

$coordinator->sql(q{SELECT skgen_distribute('orders'), skgen_sync('orders')});
$cluster->on_each('INSERT INTO orders (tenant) SELECT tenant FROM tenants');
$cluster->no_repeats($oracle,
	'once it is distributed, under a coordinator that is not listed');

$cluster->stop;
done_testing;
