# Every way to insert under Citus, from every node, into every kind of table.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Test::More;

my $cluster = Skgen::Citus->launch('inserts');
my ($coordinator, $worker) = $cluster->nodes;
my $oracle = $cluster->create_oracle('orders');

is( $cluster->on_each(q{SELECT skgen_next('orders')}),
	'2 8589934594 17179869186',
	'each node draws from the partition of its group');

$coordinator->sql(
	q{CREATE TABLE listed (LIKE orders INCLUDING ALL);
	  SELECT create_reference_table('listed');
	  CREATE SCHEMA shop;
	  CREATE TABLE shop.sharded (LIKE orders INCLUDING ALL);
	  SELECT citus_schema_distribute('shop');
	  CREATE TABLE parted (LIKE orders INCLUDING ALL) PARTITION BY RANGE (tenant);
	  CREATE TABLE parted_all PARTITION OF parted DEFAULT;
	  SELECT create_distributed_table('parted', 'tenant');
	  CREATE TABLE managed (LIKE orders INCLUDING ALL);
	  SELECT citus_add_local_table_to_metadata('managed')});

# Each form, with the number of rows that it adds.
my $INTO = 'INSERT INTO TARGET (tenant)';
my @FORMS = (
	[ 1, "$INTO VALUES (1)" ],
	[ 3, "$INTO VALUES (1), (2), (3) RETURNING key" ],
	[ 1, "$INTO VALUES (2) ON CONFLICT DO NOTHING" ],
	[ 2, q{INSERT INTO TARGET VALUES (1, DEFAULT), (2, skgen_next('orders'))} ],
	[ 8, "PREPARE one (integer) AS $INTO VALUES (\$1);" . 'EXECUTE one (3);' x 8 ],
	[ 8, "DO \$\$BEGIN FOR t IN 1..8 LOOP $INTO VALUES (t); END LOOP; END\$\$" ],
	[ 1, "WITH new AS ($INTO VALUES (4) RETURNING key) SELECT * FROM new" ],
	[ 40, "$INTO SELECT generate_series(1, 40)" ],
	[ 40, "$INTO SELECT tenant FROM tenants" ],
	[ 40, "$INTO SELECT tenant + 1 FROM tenants" ],
	[ 1, "$INTO SELECT tenant FROM tenants WHERE tenant = 5" ],
	[ 4, "COPY TARGET (tenant) FROM stdin;\n1\n2\n3\n4\n\\.\n" ]);
my @TABLES = qw(orders listed shop.sharded parted managed);
my $rows = 0;

$rows += 3 * $_->[0] for @FORMS;
for my $table (@TABLES)
{
	my $script = join ";\n", map { $_->[1] =~ s/TARGET/$table/r } @FORMS;

	$cluster->on_each($script);
	is($coordinator->sql("SELECT count(*), count(DISTINCT key) FROM $table"),
		"$rows|$rows", "every form from every node: $table");
}
$coordinator->sql("INSERT INTO orders SELECT * FROM $_") for @TABLES[ 1 .. $#TABLES ];
$cluster->no_repeats($oracle, 'five tables that share a keyspace');

$coordinator->sql(
	q{ALTER TABLE orders ADD COLUMN added bigint DEFAULT skgen_next('orders')});
is( $coordinator->sql(
		'SELECT count(DISTINCT k) = 2 * count(DISTINCT tag)
		 FROM (SELECT tag, unnest(ARRAY[key, added]) FROM orders) AS keys (tag, k)'),
	't',
	'ADD COLUMN gives each row a new key');
is( $coordinator->sql(
		q{SELECT string_agg(DISTINCT p::text, ' ')
		  FROM (SELECT skgen_partition_of('orders', added) FROM orders OFFSET 0) AS s (p)}),
	'1 2',
	'... drawn on the workers');

$coordinator->sql(
	q{CREATE DOMAIN order_key AS bigint DEFAULT skgen_next('orders');
	  CREATE FUNCTION wrapper() RETURNS bigint LANGUAGE plpgsql
	  AS $$BEGIN RETURN skgen_next('orders'); END$$});
like(
	$coordinator->error_of("ALTER TABLE listed $_"),
	qr/55000: cannot fill a column of replicated table/,
	"... but not in a reference table, whose copies would differ: $_")
  for q{ADD added bigint DEFAULT skgen_next('orders')},
  q{ADD code text DEFAULT 'A-' || skgen_next('orders')},
  q{ADD typed order_key},
  q{ADD wrapped bigint DEFAULT wrapper()},
  q{ALTER key TYPE bigint USING skgen_next('orders')},
  q{ALTER key TYPE bigint USING coalesce(NULL, public.wrapper())};
is( $coordinator->error_of(
		'ALTER TABLE listed ALTER key TYPE bigint USING abs(key), ADD note text'),
	'',
	'... though it may be rewritten without a draw');

like(
	$worker->error_of(q{SELECT skgen_next('orders', 0)}),
	qr/55000: partition 0 of keyspace "orders" belongs to another node/,
	'a worker keeps out of the coordinator\'s partition');
like(
	$coordinator->error_of(q{SELECT skgen_reserve('orders', 1, 5)}),
	qr/55000: partition 1 .* another node/,
	'... and the coordinator out of a worker\'s');

# Any other keyspace is the coordinator's.
$coordinator->sql(
	q{SELECT skgen_create('plain'), skgen_create('fixed', partitions => 4);
	  SELECT skgen_create('unused'), skgen_distribute('unused');
	  CREATE TABLE central (tenant integer, key bigint DEFAULT skgen_next('plain'));
	  SELECT create_distributed_table('central', 'tenant');
	  INSERT INTO central VALUES (1), (2)});
like(
	$coordinator->error_of('INSERT INTO central SELECT tenant FROM tenants'),
	qr/55000: cannot use keyspace "plain" on a Citus worker.*HINT: .*skgen_distribute/s,
	'a worker refuses a keyspace that is not distributed');
like(
	$coordinator->error_of(
		q{ALTER TABLE central ADD added bigint DEFAULT skgen_next('plain')}),
	qr/55000: cannot use keyspace "plain"/,
	'... also for a new column');
$coordinator->sql(
	q{WITH source AS MATERIALIZED (SELECT tenant FROM tenants)
	  INSERT INTO central SELECT * FROM source;
	  INSERT INTO central SELECT 1, skgen_stamp('plain', 1, 5);
	  SELECT skgen_distribute('plain');
	  INSERT INTO central SELECT tenant FROM tenants});
is($coordinator->sql('SELECT count(*), count(DISTINCT key) FROM central'),
	'87|87', '... and both hints work, above what the coordinator drew for that group');
is( $coordinator->sql(
		q{SELECT FROM skgen_create('imported');
		  CREATE TABLE imported (tenant integer, key bigint DEFAULT skgen_next('imported'));
		  SELECT FROM create_distributed_table('imported', 'tenant');
		  INSERT INTO imported SELECT 1, 2 + p * 8589934592 FROM generate_series(1, 2) AS p;
		  SELECT FROM skgen_distribute('imported');
		  INSERT INTO imported SELECT tenant FROM tenants;
		  SELECT count(*), count(DISTINCT key) FROM imported}) =~ s/^\s+//r,
	'42|42',
	'the workers start above the keys that were stored before skgen_distribute');
like(
	$coordinator->error_of(q{SELECT skgen_distribute('fixed')}),
	qr/55000: cannot distribute keyspace "fixed"/,
	'a fixed keyspace cannot be distributed');

for my $call (
	q{skgen_create('own')}, q{skgen_create_series('own')},
	q{skgen_distribute('orders')}, q{skgen_drop('unused')},
	q{skgen_reset('orders')}, q{skgen_new_run('orders')},
	q{skgen_alter('orders', block_size => 5)}, q{skgen_grant('orders', 'public')})
{
	like(
		$worker->error_of("SELECT $call"),
		qr/55000: cannot .* on a Citus worker/,
		"a worker refuses $call");
}

# A new default starts above the keys that the shards hold.
for my $first_draw (
	'INSERT INTO filled (tenant) VALUES (1)',
	"COPY filled (tenant) FROM stdin;\n1\n\\.\n",
	'COMMIT; BEGIN; INSERT INTO filled (tenant) VALUES (1)')
{
	$coordinator->sql(
		q{SELECT skgen_create('filled'), skgen_distribute('filled');
		  CREATE TABLE filled (tenant integer, key bigint);
		  SELECT create_distributed_table('filled', 'tenant');
		  INSERT INTO filled VALUES (2, 500), (3, 8589934600)});
	$coordinator->sql(
		"BEGIN; ALTER TABLE filled ALTER key SET DEFAULT skgen_next('filled'); $first_draw; COMMIT"
	);
	$worker->sql('INSERT INTO filled (tenant) VALUES (1)');
	is( $coordinator->sql(
			q{SELECT string_agg(key::text, ' ' ORDER BY key) FROM filled}),
		'500 501 8589934600 8589934601',
		'SET DEFAULT, then ' . substr $first_draw,
		0, 6);
	$coordinator->sql(q{DROP TABLE filled; SELECT skgen_drop('filled')});
}

# Moves reach the node that draws.
my $FAR = 8589934594 + 1_000_000;

$coordinator->sql("SELECT skgen_advance('plain', 1, $FAR)");
is($worker->sql(q{SELECT skgen_next('plain')}), $FAR, 'skgen_advance moves a worker');
$worker->sql(q{SELECT skgen_advance('plain', 0, 5000)});
is($coordinator->sql(q{SELECT skgen_next('plain')}), 5000, '... and the coordinator');
$coordinator->sql(
	"INSERT INTO central VALUES (1, 7000), (2, $FAR + 500), (3, 17179969186);
	 SELECT skgen_sync('plain', 'central', 'key')");
is( $cluster->on_each(q{SELECT skgen_next('plain')}),
	join(' ', 7001, $FAR + 501, 17179969187),
	'skgen_sync moves every node');

$coordinator->sql(
	q{CREATE TABLE products (code text PRIMARY KEY, key bigint DEFAULT skgen_next('plain'));
	  SELECT create_distributed_table('products', 'code');
	  INSERT INTO products VALUES ('known', 3)});
is($cluster->on_each(q{SELECT skgen_map('products', 'key', 'known'::text)}),
	'3 3 3', 'skgen_map finds a row from every node');
my $mapped = $worker->sql(q{SELECT skgen_map('products', 'key', 'new'::text)});
is($coordinator->sql(q{SELECT key FROM products WHERE code = 'new'}),
	$mapped, '... and stores a new one in its shard');

$cluster->stop;
done_testing;
