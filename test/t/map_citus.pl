# skgen_map on Citus tables, whose rows are in shards.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Test::More;

my $coordinator = Skgen::Citus->launch('map')->coordinator;
my $mapped = <<'END';
SELECT count(DISTINCT key), count(*) FILTER (WHERE (code = 0) = (key = -1))
FROM (SELECT n % 10 AS code, skgen_map('TABLE', 'id', n % 10) AS key FROM generate_series(1, 30) AS n) AS calls
END

$coordinator->sql("SELECT skgen_create('k')");
for (
	[ distributed => '', "create_distributed_table('TABLE', 'code')" ],
	[ reference => '', "create_reference_table('TABLE')" ],
	[ managed => '', "citus_add_local_table_to_metadata('TABLE')" ],
	[
		split => 'PARTITION BY RANGE (code)',
		"create_distributed_table('TABLE', 'code')"
	])
{
	my ($table, $partitioning, $distribute) = @$_;
	my $session = $coordinator->session;

	# The session has mapped into the table before its rows are moved.
	$session->sql(
		"CREATE TABLE $table (id bigint DEFAULT skgen_next('k', 0), code int UNIQUE) $partitioning"
	);
	$session->sql("CREATE TABLE rest PARTITION OF $table DEFAULT") if $partitioning;
	$session->sql(
		"INSERT INTO $table VALUES (-1, 0); SELECT skgen_map('$table', 'id', 0)");
	$coordinator->sql('SELECT ' . $distribute =~ s/TABLE/$table/r);

	is($session->sql($mapped =~ s/TABLE/$table/r),
		'10|30', "$table: a code keeps its key");
	is($coordinator->sql("SELECT count(*) FROM $table"),
		10, "$table: new rows are stored");
}

my $FROM_SHARDS = q{SELECT skgen_map('distributed', 'id', code) FROM};

like(
	$coordinator->error_of("$FROM_SHARDS split"),
	qr/55000: cannot map into .*HINT: [^\n]*MATERIALIZED/s,
	'a call that Citus hands to a shard is refused');
is( $coordinator->sql(
		"WITH source AS MATERIALIZED (SELECT code FROM split) $FROM_SHARDS source ORDER BY code"
	),
	$coordinator->sql('SELECT id FROM distributed ORDER BY code'),
	'... and the hint works');

done_testing();
