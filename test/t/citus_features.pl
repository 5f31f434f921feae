# Under Citus, attachments, the horizon and series each work or refuse.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Test::More;

my $cluster = Skgen::Citus->launch('features');
my ($coordinator, $worker) = $cluster->nodes;
my $UNSAFE = 'SET citus.enable_unsafe_triggers = on;';

$cluster->create_oracle('orders');

# Attachments.
$coordinator->sql(
	q{SELECT skgen_create('fixed', partitions => 4);
	  CREATE TABLE early (tenant integer, id bigint);
	  CREATE TABLE late (LIKE early);
	  CREATE TABLE local (LIKE early);
	  CREATE TABLE lines (tenant integer, line integer);
	  SELECT skgen_attach('early', 'id', 'fixed'), skgen_attach('local', 'id', 'fixed');
	  SELECT skgen_attach_line_numbers('lines', 'line', '{tenant}');
	  SELECT create_distributed_table('late', 'tenant')});
like(
	$coordinator->error_of("$UNSAFE SELECT skgen_attach('late', 'id', 'fixed')"),
	qr/55000: cannot put an attachment on Citus table/,
	'a distributed table cannot be attached');

$coordinator->sql("$UNSAFE SELECT create_distributed_table('$_', 'tenant')")
  for qw(early lines);
for my $table (qw(early lines))
{
	like(
		$_->error_of("INSERT INTO $table (tenant) VALUES (1)"),
		qr/55000: cannot .* Citus table/,
		"$table, attached and then distributed, refuses on " . $_->name
	) for $coordinator, $worker;
}
$coordinator->sql(
	"$UNSAFE SELECT skgen_detach('early', 'id');
	 ALTER TABLE early ALTER id SET DEFAULT skgen_next('orders')");
is($worker->sql('INSERT INTO early (tenant) VALUES (1) RETURNING id'),
	8589934594, 'the hint works');

$coordinator->sql('INSERT INTO local (tenant) SELECT tenant FROM tenants');
is($coordinator->sql('SELECT count(DISTINCT id) FROM local'),
	40, 'a local table can be attached');

# The horizon.
$coordinator->sql(
	q{SELECT skgen_create('outbox'), skgen_create('loose');
	  CREATE TABLE outbox (id bigint DEFAULT skgen_next('outbox', 0));
	  INSERT INTO outbox VALUES (DEFAULT), (DEFAULT)});
is($coordinator->sql(q{SELECT skgen_horizon('outbox', 0)}),
	3, 'a local table has a horizon');
is( $coordinator->sql(
		q{SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
		  SELECT count(*), skgen_horizon('outbox', 0) FROM outbox}),
	'2|3',
	'... also in a parallel plan');
is($coordinator->sql(q{SELECT * FROM skgen_consume('outbox', 'reader')}),
	'0|2|3', '... and consumers');
for my $call (
	q{skgen_horizon('orders', 0)},
	q{skgen_consume('orders', 'reader')},
	q{skgen_horizon('loose', 0)})
{
	like($_->error_of("SELECT $call"), qr/55000/, "$call is refused on " . $_->name)
	  for $coordinator, $worker;
}

# Series.
my $NUMBER = q{INSERT INTO invoices VALUES (1, skgen_number('invoices', 1))};
my $NUMBERS = q{SELECT string_agg(number::text, ' ' ORDER BY number) FROM invoices};

$coordinator->sql(
	qq{SELECT skgen_create_series('invoices');
	   CREATE TABLE invoices (tenant integer, number bigint);
	   SELECT create_distributed_table('invoices', 'tenant');
	   $NUMBER; BEGIN; $NUMBER; ROLLBACK; $NUMBER});
is($coordinator->sql($NUMBERS), '1 2', 'the coordinator numbers a distributed table');
like($worker->error_of($NUMBER), qr/55000/, 'a worker refuses');
like(
	$coordinator->error_of(
		q{INSERT INTO invoices SELECT tenant, skgen_number('invoices', tenant) FROM tenants}
	),
	qr/55000/,
	'... also when the coordinator asks it to');
like($coordinator->error_of(q{SELECT skgen_distribute('invoices')}),
	qr/55000/, 'a series cannot be distributed');

$coordinator->suspend_wal_writer;
$coordinator->sql("SET synchronous_commit = off; $NUMBER");
$coordinator->crash;
$coordinator->sql("SELECT recover_prepared_transactions(); $NUMBER");
like(
	$coordinator->sql($NUMBERS),
	qr/^1 2 3( 4)?$/,
	'a number and its row survive a crash together');

$cluster->stop;
done_testing;
