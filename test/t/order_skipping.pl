# Keys are skipped only when a counter is loaded afresh, and then by a block at most.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');

sub draw
{
	my ($keyspace, $count) = @_;

	return $server->sql(
		"SELECT max(skgen_next('$keyspace', 0)) FROM generate_series(1, $count)");
}

$server->sql("SELECT skgen_create('orders', minimum_value => 0)");

my $last = 0;
for (
	[ 'a new connection', 'SELECT 1' ],
	[ 'a checkpoint', 'CHECKPOINT' ],
	[ 'VACUUM', 'VACUUM' ],
	[ 'VACUUM FULL', 'VACUUM FULL skgen_catalog.offsets, skgen_catalog.keyspaces' ],
	[ 'REINDEX', 'REINDEX SCHEMA skgen_catalog' ],
	[ 'a look at the views', 'TABLE skgen_partitions; TABLE skgen_keyspaces' ],
	[ 'a grant', "SELECT skgen_grant('orders', 'public')" ],
	[ 'a change of settings', "SELECT skgen_alter('orders', block_size => 50)" ],
	[ 'a run rolled back', "BEGIN; SELECT skgen_new_run('orders'); ROLLBACK" ],
	[ 'a reset rolled back', "BEGIN; SELECT skgen_reset('orders'); ROLLBACK" ],
	[ 'a drop rolled back', "BEGIN; SELECT skgen_drop('orders'); ROLLBACK" ],
	[ 'DROP EXTENSION rolled back', 'BEGIN; DROP EXTENSION skgen; ROLLBACK' ],
	[
		'a draw in a clone', 'CREATE DATABASE clone TEMPLATE postgres;
		 \c clone
		 SELECT skgen_reserve(\'orders\', 0, 1000)'
	],
	[ 'the drop of a clone', 'DROP DATABASE clone' ])
{
	my ($name, $sql) = @$_;

	$last = draw('orders', 1);
	$server->sql($sql);
	is(draw('orders', 1), $last + 1, "nothing is skipped after $name");
}

for my $ending (
	'ROLLBACK',
	"PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'",
	"PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'")
{
	$last = $server->sql(
		"BEGIN; SELECT last_key FROM skgen_reserve('orders', 0, 1000); $ending");
	is(draw('orders', 1), $last + 1, "nothing is skipped after $ending");
}

# Arguments, keys drawn, and the most that may be skipped.
my %keyspaces = (
	one => [ 'block_size => 1', 10, 1 ],
	hundred => [ 'block_size => 100', 1000, 100 ],
	quiet => [ 'block_size => NULL', 1, 32 ],
	busy => [ 'block_size => NULL', 1_000_000, 65_536 ],
	small => [ 'partitions => 1, partition_size => 100000', 40_000, 100 ],
	tiny => [ 'partitions => 1, partition_size => 500', 10, 1 ]);

$server->sql("SELECT skgen_create('$_', $keyspaces{$_}[0])") for keys %keyspaces;

for my $event (qw(restart crash))
{
	my %last = map { $_ => draw($_, $keyspaces{$_}[1]) } keys %keyspaces;

	# Restarts add nothing up while no key is drawn.
	for (1, 2)
	{
		$server->$event;
		$server->sql('TABLE skgen_partitions');
	}

	for my $keyspace (sort keys %keyspaces)
	{
		my $shown = $server->sql(
			"SELECT next_key FROM skgen_partitions WHERE keyspace = '$keyspace'");
		my $next = draw($keyspace, 1);
		my $skipped = $next - $last{$keyspace} - 1;
		my $limit = $keyspaces{$keyspace}[2];

		ok($skipped >= 0 && $skipped <= $limit,
			"a $event skips at most $limit keys of \"$keyspace\"")
		  or diag "it skipped $skipped";
		is($shown, $next, 'and the view foretold the key');
	}
}

done_testing();
