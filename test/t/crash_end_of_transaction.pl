# Offsets are written as a transaction ends, whatever else happens then.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $late_hook = abs_path('test/t/modules/late_hook.so');

# Each transaction starts a run, so that nothing is written ahead of its keys.
for ([ commit => 'COMMIT' ],
	[ prepare => "PREPARE TRANSACTION 'late'; RESET ALL; COMMIT PREPARED 'late'" ])
{
	my ($keyspace, $ending) = ("late_$_->[0]", $_->[1]);
	my $oracle = Skgen::Oracle->create($server, $keyspace);

	$server->sql(
		"LOAD '$late_hook';
		 BEGIN;
		 SELECT skgen_new_run('$keyspace');
		 INSERT INTO $keyspace VALUES (DEFAULT);
		 SET LOCAL late_hook.statement = \$\$
			 INSERT INTO $keyspace
			 SELECT skgen_stamp('$keyspace', p, 5000) FROM generate_series(0, 1) p\$\$;
		 $ending");
	is($server->sql("SELECT count(*) FROM $keyspace"), 10_001, 'the hook drew keys');
	$server->crash;
	$oracle->no_repeats($server, "a draw after the callback for $_->[0]");
}

# Here skgen is first loaded by the hook, too late for its own callback to run.
{
	my $oracle = Skgen::Oracle->create($server, 'late_load');

	$server->sql(
		"LOAD '$late_hook';
		 BEGIN;
		 SET LOCAL late_hook.statement = \$\$
			 INSERT INTO late_load VALUES (DEFAULT)\$\$;
		 COMMIT");
	$server->crash;
	$oracle->no_repeats($server, 'a draw that loads the library during the commit');
}

# A commit that fails after skgen's callback must not count as a cover.
{
	my $oracle = Skgen::Oracle->create($server, 'failed_commit');

	like(
		$server->error_of(
			"LOAD '$late_hook';
			 BEGIN;
			 SELECT skgen_next('failed_commit', 0);
			 SET LOCAL late_hook.statement = 'SELECT 1 / 0';
			 COMMIT"),
		qr/22012/,
		'the commit fails');
	$server->suspend_wal_writer;
	$oracle->saw($server->sql("SELECT skgen_next('failed_commit', 0)"));
	$server->crash;
	$oracle->no_repeats($server, 'a draw within the block of a failed commit');
}

# The transaction turns read-only between its draw and its commit.
{
	my $oracle = Skgen::Oracle->create($server, 'read_only');

	$server->sql(
		"BEGIN;
		 SELECT skgen_new_run('read_only');
		 INSERT INTO read_only VALUES (DEFAULT);
		 SET TRANSACTION READ ONLY;
		 COMMIT");
	$server->crash;
	$oracle->no_repeats($server, 'a transaction that ends read-only');
}

# What was drawn from is gone by the commit, or was never there for others.
$server->sql('CREATE DATABASE vanishing');
for (
	[ 'a dropped keyspace', "SELECT skgen_drop('k'); COMMIT" ],
	[ 'a reset keyspace', "SELECT skgen_reset('k'); COMMIT" ],
	[ 'an ended run', "SELECT skgen_new_run('k'); COMMIT" ],
	[ 'a recreated extension', 'DROP EXTENSION skgen; CREATE EXTENSION skgen; COMMIT' ],
	[
		'a dropped keyspace, in two phases',
		"SELECT skgen_drop('k'); PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'"
	],
	[
		'a run rolled back to a savepoint',
		"SAVEPOINT s; SELECT skgen_new_run('k'); SELECT skgen_next('k', 1);
		 ROLLBACK TO s; COMMIT"
	],
	[
		'a run rolled back',
		"SELECT skgen_new_run('k'); SELECT skgen_next('k', 1); ROLLBACK"
	],
	[
		'a keyspace rolled back',
		"SELECT skgen_create('j'); SELECT skgen_next('j', 1); ROLLBACK"
	])
{
	my ($name, $ending) = @$_;

	$server->sql(
		"DROP EXTENSION IF EXISTS skgen;
		 CREATE EXTENSION skgen;
		 SELECT skgen_create('k');
		 BEGIN; SELECT skgen_next('k', 7); ROLLBACK;
		 BEGIN;
		 SELECT skgen_next('k', 0);
		 $ending", db => 'vanishing');
	is( $server->sql(
			'SELECT count(*) FROM (
				 SELECT run_id FROM skgen_catalog.offsets UNION
				 SELECT run_id FROM skgen_catalog.reservations EXCEPT
				 SELECT run_id FROM skgen_catalog.keyspaces) AS strays',
			db => 'vanishing'),
		0,
		"$name leaves no row behind");
}

is( $server->error_of(
		"BEGIN; SELECT skgen_next('k', 5); DROP EXTENSION skgen; COMMIT",
		db => 'vanishing'),
	'',
	'a transaction can draw, drop the extension and commit');

done_testing();
