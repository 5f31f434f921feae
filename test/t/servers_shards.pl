# Shards behind postgres_fdw own partitions, so a key tells which one to ask.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $LAYOUT = 'partitions => 4';
my $router = Skgen::Server->launch('router');
my %shards;

$router->sql(
	"CREATE EXTENSION postgres_fdw;
	 SELECT skgen_create('orders', $LAYOUT);
	 CREATE TABLE orders (key bigint NOT NULL, tag uuid) PARTITION BY RANGE (key)");

for ([ north => 0, 1 ], [ south => 2, 3 ])
{
	my ($name, $first, $last) = @$_;
	my $shard =
	  Skgen::Server->launch($name, conf => "skgen.local_partitions = '$first-$last'");
	my ($host, $port) = ($shard->host, $shard->port);

	Skgen::Oracle->create($shard, 'orders', layout => $LAYOUT);
	$shard->sql(
		"INSERT INTO orders SELECT skgen_next('orders') FROM generate_series(1, 1000)");
	$router->sql(
		"CREATE SERVER $name FOREIGN DATA WRAPPER postgres_fdw
			 OPTIONS (host '$host', port '$port', dbname 'postgres');
		 CREATE USER MAPPING FOR CURRENT_USER SERVER $name;
		 SELECT min(first_key) AS low, max(max_key) + 1 AS high FROM skgen_partitions
		 WHERE partition BETWEEN $first AND $last \\gset
		 CREATE FOREIGN TABLE $name PARTITION OF orders FOR VALUES FROM (:low) TO (:high)
			 SERVER $name OPTIONS (table_name 'orders')");
	$shards{$name} = { server => $shard, partitions => [ $first .. $last ] };
}

is($router->sql('SELECT count(DISTINCT key) FROM orders'),
	2000, 'no key is on two shards');

my $oracle = Skgen::Oracle->new('orders');

$oracle->read_rows($router);
for my $name (sort keys %shards)
{
	my $shard = $shards{$name}{server};
	my $key = $shard->sql('SELECT max(key) FROM orders');
	my $plan = $router->sql("EXPLAIN SELECT * FROM orders WHERE key = $key");

	is(join(',', $plan =~ /Foreign Scan on (\w+)/g),
		$name, "a key leads to $name alone");
	$oracle->no_repeats($shard, "shard $name", %{ $shards{$name} }{partitions});
}

my $key = $shards{north}{server}->sql('SELECT max(key) FROM orders');

$shards{south}{server}->stop;
is($router->sql("SELECT count(*) FROM orders WHERE key = $key"),
	1, 'a row is found while the other shard is down');

done_testing();
