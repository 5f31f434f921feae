# skgen_check() beside other connections and servers: publications, a standby, open
# transactions, and more tables than it could keep locked.
use strict;
use warnings;

use Skgen::Server;
use Test::More;

my $primary = Skgen::Server->launch('primary',
	conf => "max_connections = 10\nmax_locks_per_transaction = 10");
$primary->sql(
	q{CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
	  CREATE TABLE orders (id bigserial PRIMARY KEY, item text) PARTITION BY HASH (id);
	  CREATE TABLE orders_0 PARTITION OF orders FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	  SELECT skgen_adopt('orders');
	  SELECT skgen_create('plain');
	  CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT skgen_next('plain', 0));
	  CREATE UNLOGGED TABLE unlogged (LIKE plain INCLUDING ALL);
	  CREATE TABLE other (id int PRIMARY KEY)});

sub problems
{
	my ($server) = @_;

	return $server->sql(
		q{SELECT string_agg(problem || ' ' || coalesce(tbl::text, keyspace), ', ')
		  FROM skgen_check()},
		user => 'monitor');
}

sub mend
{
	$primary->sql("SELECT DISTINCT remedy FROM skgen_check() \\gexec");
	return;
}

# Tests what is found for a publication, and that the remedy mends it.
sub publishing
{
	my ($what, $expected) = @_;

	$primary->sql(qq{CREATE PUBLICATION "My app" FOR $what});
	is(problems($primary), $expected, "FOR $what");
	if ($expected ne '')
	{
		mend();
		is(problems($primary), '', '  and the remedy mends it');
	}
	$primary->sql('DROP PUBLICATION IF EXISTS "My app", skgen_catalog');
	return;
}

my $catalog = 'TABLES IN SCHEMA skgen_catalog';
publishing($_, '') for 'ALL TABLES', 'TABLE other', "TABLE orders, $catalog";
publishing($_, 'not_published orders')
  for 'TABLE orders', 'TABLE orders_0', 'TABLE orders_0 (id)',
  'TABLE orders_0, skgen_catalog.keyspaces, skgen_catalog.ended_runs, skgen_catalog.offsets',
  "TABLE orders, $catalog WITH (publish = 'insert')",
  'TABLE orders, skgen_catalog.offsets WHERE (partition = 0)',
  'TABLE orders WITH (publish_via_partition_root)';

$primary->sql('CREATE PUBLICATION everything FOR ALL TABLES');
publishing('TABLE plain', 'not_published plain');
$primary->sql('DROP PUBLICATION everything');

# A subscriber goes on after keys that no row holds, and after numbers and consumers.
$primary->sql(
	q{SELECT skgen_create('loose'), skgen_create('unused'), skgen_create_series('series');
	  SELECT skgen_next('loose', 0), skgen_number('series');
	  SELECT skgen_consume('loose', 'reader');
	  CREATE PUBLICATION subscriber FOR TABLE other});
is( problems($primary),
	'not_published loose, not_published series',
	'keyspaces that no column names');
mend();

my $subscriber = Skgen::Server->launch('subscriber');
my $address = $primary->address;
$subscriber->sql(
	"CREATE TABLE other (id int PRIMARY KEY);
	 CREATE SUBSCRIPTION subscriber CONNECTION '$address' PUBLICATION subscriber
	 WITH (synchronous_commit = local)");
$subscriber->catch_up_with($primary);
is( $subscriber->sql(
		q{DROP SUBSCRIPTION subscriber;
		  SELECT skgen_next('loose', 0) > 2, skgen_number('series'), last_key
		  FROM skgen_consumers}),
	't|2|2',
	'after the remedy, a subscriber has them');
$subscriber->stop;

my $writer = $primary->session;
$writer->sql('BEGIN; INSERT INTO plain VALUES (DEFAULT), (5000)');
is(problems($primary), '', 'rows of an open transaction do not count');

my $standby = $primary->launch_standby('standby');
$primary->sql('INSERT INTO orders SELECT FROM generate_series(1, 100)');
$standby->catch_up_with($primary);
is(problems($standby), '', 'a healthy standby');

$writer->sql('COMMIT');
$standby->catch_up_with($primary);
is(problems($_), 'behind plain', 'a committed one does, on the ' . $_->name)
  for $primary, $standby;
mend();
$standby->catch_up_with($primary);
is(problems($standby), '', 'the remedy reaches the standby');
$standby->stop;

$primary->sql('INSERT INTO plain VALUES (8589934600)');
is( $primary->sql(
		"SET skgen.local_partitions = '0'; SELECT count(*) FROM skgen_check()"),
	0,
	"another server's partition is not behind");
mend();

# The catalog pages that it reads are a measure of its work.
sub cost_with_more_tables
{
	my ($first, $last) = @_;

	$primary->sql(
		qq{DO \$\$ BEGIN FOR n IN $first..$last LOOP
		       PERFORM skgen_create('k' || n);
		       EXECUTE format('CREATE TABLE t%s (id bigint DEFAULT skgen_next(%L, 0))', n, 'k' || n);
		       COMMIT;
		   END LOOP; END \$\$});
	my $plan = $primary->sql('EXPLAIN (ANALYZE, BUFFERS) SELECT * FROM skgen_check()');
	return $plan =~ /shared hit=(\d+)/ ? $1 : die $plan;
}

my $few = cost_with_more_tables(1, 200);
cmp_ok(cost_with_more_tables(201, 800), '<', 5 * $few, 'its work grows linearly');
cmp_ok(
	$primary->sql(
		q{BEGIN; SELECT FROM skgen_check();
		  SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()}),
	'<',
	50,
	'it keeps no lock on a table or keyspace');

done_testing();
