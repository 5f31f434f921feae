# Each way of publishing the catalog works, whether or not it takes in the reservations.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $publisher = Skgen::Server->launch('publisher');
my $subscriber = Skgen::Server->launch('subscriber');
my $late_hook = abs_path('test/t/modules/late_hook.so');
my $address = $publisher->address;
my $ROLLBACK =
  "BEGIN; SELECT last_key FROM skgen_reserve('orders', %d, 5000); ROLLBACK";
my $TABLE = 'CREATE TABLE orders (key bigint, tag uuid PRIMARY KEY)';
my $oracle = Skgen::Oracle->create($publisher, 'orders', layout => 'block_size => 10');

for (
	[ 'ALL TABLES', 1 ],
	[ 'TABLE orders, TABLES IN SCHEMA skgen_catalog', 1 ],
	[
		'TABLE orders, skgen_catalog.keyspaces, skgen_catalog.ended_runs, skgen_catalog.offsets',
		0
	])
{
	my ($tables, $has_reservations) = @$_;
	my $judge = $oracle->branch;
	my $reserved = $publisher->sql(sprintf $ROLLBACK, 1);

	$publisher->sql("CREATE PUBLICATION p FOR $tables");
	$subscriber->sql(
		"$TABLE; CREATE SUBSCRIPTION subscriber CONNECTION '$address' PUBLICATION p
		 WITH (synchronous_commit = local)");
	$subscriber->catch_up_with($publisher);
	$judge->saw($reserved) if $has_reservations;

	# These delete reservations, their own and others'.
	$publisher->sql(sprintf $ROLLBACK, 2);
	$publisher->sql(
		"INSERT INTO orders SELECT skgen_next('orders', 0) FROM generate_series(1, 100)"
	);

	# The hook loads skgen, too late for its own callback to run.
	$publisher->sql(
		"LOAD '$late_hook'; BEGIN;
		 SET LOCAL late_hook.statement = \$\$
			 INSERT INTO orders SELECT skgen_next('orders', 3) FROM generate_series(1, 100)\$\$;
		 COMMIT");
	$publisher->sql(
		"LOAD '$late_hook';
		 DO \$do\$ BEGIN
			 SET LOCAL late_hook.statement = \$\$
				 INSERT INTO orders SELECT skgen_stamp('orders', 4, 100)\$\$;
			 COMMIT;
		 END \$do\$");

	$subscriber->catch_up_with($publisher);
	$subscriber->sql('DROP SUBSCRIPTION subscriber');
	is($subscriber->sql('SELECT count(*) FROM skgen_catalog.reservations'),
		0, "$tables: the subscriber keeps no reservation");
	$judge->no_repeats($subscriber, $tables);

	$publisher->sql('DROP PUBLICATION p');
	$subscriber->sql("DROP TABLE orders; SELECT skgen_drop('orders')");
}

done_testing();
