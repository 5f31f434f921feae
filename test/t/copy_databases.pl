# Clones share run ids and a database's OID can come back, yet no counter is ever
# used by a database, an extension or a keyspace that it does not belong to.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');

$server->sql('CREATE DATABASE origin');
$server->sql('CREATE EXTENSION skgen', db => 'origin');
Skgen::Oracle->create(
	$server, 'orders',
	layout => 'minimum_value => 0, block_size => 100',
	db => 'origin');

sub clone
{
	my ($db, $template, $options) = @_;

	$server->sql("CREATE DATABASE $db TEMPLATE $template " . ($options // ''));
	return;
}

# Store keys one by one, and return the last.
sub insert
{
	my ($db, $count) = @_;

	return $server->sql(
		"INSERT INTO orders SELECT skgen_next('orders', 0) FROM generate_series(1, $count);
		 SELECT max(key) FROM orders", db => $db);
}

sub no_repeats
{
	my ($db, $name) = @_;

	return Skgen::Oracle->new('orders')->no_repeats($server, $name, db => $db);
}

clone('busy', 'origin');
insert('busy', 10);
for my $strategy (qw(wal_log file_copy))
{
	my $last = insert('busy', 1);

	clone($strategy, 'busy', "STRATEGY $strategy");
	no_repeats($strategy, "a clone made by $strategy");

	my $cloned = insert($strategy, 1000);
	is(insert('busy', 1), $last + 1, 'its draws do not move the original');
	insert('busy', 5000);
	is(insert($strategy, 1), $cloned + 1, 'nor do those of the original move it');
}

# A database is dropped after drawing, and its OID goes to a clone that has drawn
# less, more within the same block, or far more.
my $oid = 500_000;
for my $strategy (qw(wal_log file_copy))
{
	for ([ 5000, 10 ], [ 10, 20 ], [ 10, 5000 ])
	{
		my ($dropped, $cloned) = @$_;
		my $name = "an OID that comes back by $strategy, from $dropped keys to $cloned";

		$oid++;
		clone('sibling', 'origin');
		insert('sibling', $cloned);
		clone('reborn', 'origin', "OID $oid");
		insert('reborn', $dropped);
		$server->sql('DROP DATABASE reborn');
		clone('reborn', 'sibling', "OID $oid STRATEGY $strategy");

		my $shown =
		  $server->sql('SELECT next_key FROM skgen_partitions', db => 'reborn');
		is(insert('reborn', 1), $shown, "the view is right after $name");
		cmp_ok($shown, '<=', $cloned + 101, 'at most a block is skipped');
		no_repeats('reborn', $name);

		# The old counter's cover must not stand in for an offset.
		insert('reborn', 200);
		clone('snapshot', 'reborn');
		no_repeats('snapshot', 'a clone of that');
		$server->sql("DROP DATABASE $_") for qw(sibling reborn snapshot);
	}
}

# What is made anew starts anew, even in a connection that knew the old.
my $resident = $server->session;
my $DRAW = "SELECT last_key FROM skgen_reserve('k', 0, 1000)";

$server->sql("SELECT skgen_create('k', minimum_value => 0)");
$resident->sql($DRAW);
for ([ keyspace => "SELECT skgen_drop('k')" ],
	[ extension => 'DROP EXTENSION skgen; CREATE EXTENSION skgen' ])
{
	my ($what, $drop) = @$_;

	$server->sql("$drop; SELECT skgen_create('k', minimum_value => 0)");
	is($resident->sql($DRAW), 1000, "a recreated $what starts over");
}
$server->crash;
cmp_ok($server->sql($DRAW), '>=', 2000, 'and its offsets are stored');

# A database is told from a namesake by its PG_VERSION file.  If that is touched,
# connections disagree about the counter, but an arriving offset must still reach it.
{
	my $db = $server->sql("SELECT oid FROM pg_database WHERE datname = 'postgres'");

	$resident = $server->session;
	$resident->sql($DRAW);
	utime 0, 0, $server->data_dir . "/base/$db/PG_VERSION" or die "could not touch: $!";
	$server->sql(
		'INSERT INTO skgen_catalog.offsets
		 SELECT run_id, 0, 1000000, 1, true FROM skgen_catalog.keyspaces');
	cmp_ok($resident->sql($DRAW), '>=', 1_001_000, 'a touched file hides no offset');
}

done_testing();
