# A subscriber sees committed transactions only.  So a commit may not lean on an
# offset that was written by a transaction that has not committed.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $publisher =
  Skgen::Server->launch('publisher', conf => 'logical_decoding_work_mem = 64kB');
my $subscriber = Skgen::Server->launch('subscriber');
my $late_hook = abs_path('test/t/modules/late_hook.so');
my @open;

$publisher->sql(
	'CREATE TABLE source WITH (parallel_workers = 2) AS SELECT generate_series(1, 3000) n'
);

sub leave_open
{
	my ($sql) = @_;

	push @open, $publisher->session;
	$open[-1]->sql("BEGIN; $sql");
	return $open[-1];
}

sub commit
{
	return $publisher->sql(@_);
}

sub offset_ids
{
	my ($server, $keyspace) = @_;

	return split /\n/, $server->sql(
		"SELECT o.id FROM skgen_catalog.offsets o JOIN skgen_catalog.keyspaces USING (run_id)
		 WHERE keyspace = '$keyspace'");
}

# The code gets the call that draws a key and the keyspace's name, and returns the
# keys it saw committed.
my %cases = (
	after_rollback => sub {
		commit("BEGIN; SELECT $_[0]; ROLLBACK");
		commit("SELECT $_[0]");
	},
	beside_open => sub {
		leave_open("SELECT $_[0]");
		commit("SELECT $_[0]");
	},
	beside_prepared => sub {
		commit("BEGIN; SELECT $_[0]; PREPARE TRANSACTION 'undone'");
		my $key = commit("SELECT $_[0]");
		commit("ROLLBACK PREPARED 'undone'");
		return $key;
	},
	after_failed_commit => sub {
		$publisher->error_of(
			"LOAD '$late_hook'; BEGIN; SELECT $_[0];
			 SET LOCAL late_hook.statement = 'SELECT 1 / 0'; COMMIT");
		commit("SELECT $_[0]");
	},
	after_last_callback => sub {
		commit("BEGIN; SELECT $_[0]; ROLLBACK");
		commit(
			"LOAD '$late_hook'; LOAD 'skgen'; BEGIN;
			 SET LOCAL late_hook.statement = \$\$INSERT INTO $_[1] VALUES ($_[0])\$\$;
			 COMMIT");
	},
	after_late_failed_savepoint => sub {
		commit(
			"LOAD '$late_hook'; LOAD 'skgen'; BEGIN;
			 SET LOCAL late_hook.statement = \$\$DO \$do\$ BEGIN
				 PERFORM $_[0]; RAISE 'failed'; EXCEPTION WHEN raise_exception THEN
			 END \$do\$ \$\$;
			 COMMIT");
		commit("SELECT $_[0]");
	},
	after_draw_of_another_origin => sub {
		commit(
			"SELECT pg_replication_origin_create('other');
			 SELECT pg_replication_origin_session_setup('other');
			 SELECT $_[0]");
		commit("SELECT $_[0]");
	},
	after_reload => sub {
		commit("SELECT $_[0]");
		commit("BEGIN; SELECT skgen_reserve('$_[1]', 0, 5000); ROLLBACK");
		$publisher->restart;
		commit("SELECT $_[0]");
	},
	in_failed_savepoint => sub {
		commit("BEGIN; SAVEPOINT s; SELECT $_[0]; ROLLBACK TO s; COMMIT");
	},
	in_failed_outer_savepoint => sub {
		commit(
			"BEGIN; SAVEPOINT a; SAVEPOINT b; SELECT $_[0]; RELEASE b; ROLLBACK TO a;
			 COMMIT");
	},
	in_two_phases => sub {
		commit("BEGIN; SELECT $_[0]; ROLLBACK");
		commit(
			"BEGIN; SELECT $_[0]; PREPARE TRANSACTION 'done'; COMMIT PREPARED 'done'");
	},
	in_parallel_query => sub {
		commit(
			"SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
			 SELECT $_[0] FROM source");
	},
	in_streamed_transaction => sub {
		commit(
			"BEGIN; SAVEPOINT s;
			 INSERT INTO $_[1] SELECT $_[0] FROM source; ROLLBACK TO s;
			 INSERT INTO $_[1] SELECT $_[0] FROM generate_series(1, 10); COMMIT");
	},
	overtaken_by_rollback => sub {
		my $slow = leave_open("INSERT INTO $_[1] VALUES ($_[0])");
		commit("BEGIN; SELECT skgen_reserve('$_[1]', 0, 5000); ROLLBACK");
		$slow->sql("INSERT INTO $_[1] VALUES ($_[0]); COMMIT");
	},
	overtaken_by_commit => sub {
		my $slow = leave_open("INSERT INTO $_[1] VALUES ($_[0])");
		my $key = commit("SELECT last_key FROM skgen_reserve('$_[1]', 0, 5000)");
		$slow->sql('COMMIT');
		return $key;
	},
	advanced_after_rollback => sub {
		commit("BEGIN; SELECT skgen_advance('$_[1]', 0, 5000); ROLLBACK");
		commit("SELECT skgen_advance('$_[1]', 0, 5000)");
		return 4999;
	},
	supplied_after_rollback => sub {
		commit(
			"ALTER TABLE $_[1] ALTER key DROP DEFAULT;
			 SELECT skgen_attach('$_[1]', 'key', '$_[1]')");
		my $key = commit("BEGIN; SELECT $_[0]; ROLLBACK");
		commit("INSERT INTO $_[1] VALUES ($key)");
	},
	synced_after_rollback => sub {
		commit("INSERT INTO $_[1] VALUES (5000)");
		commit("BEGIN; SELECT skgen_reserve('$_[1]', 0, 6000); ROLLBACK");
		commit("SELECT skgen_sync('$_[1]', '$_[1]', 'key')");
		return;
	});
my %oracles =
  map { $_ => Skgen::Oracle->create($publisher, $_, layout => 'block_size => 1000') }
  keys %cases;

$subscriber->sql($publisher->client(qw(pg_dump --schema-only)));
$subscriber->subscribe_to(
	$publisher,
	'streaming = on',
	'two_phase = on',
	$publisher->pg_version >= 16 ? 'origin = none' : ());
$subscriber->catch_up_with($publisher);

for my $keyspace (sort keys %cases)
{
	my $oracle = $oracles{$keyspace};

	$oracle->saw($cases{$keyspace}->("skgen_next('$keyspace', 0)", $keyspace));
	$subscriber->catch_up_with($publisher);

	my %published = map { $_ => 1 } offset_ids($publisher, $keyspace);
	my @stale = grep { !$published{$_} } offset_ids($subscriber, $keyspace);

	$oracle->no_repeats($subscriber, 'a draw ' . $keyspace =~ tr/_/ /r);
	is("@stale", '', '... and the subscriber keeps no offset that was deleted');
}

# Changes to keyspaces reach connections that have them cached.
my $resident = $subscriber->session;

sub publish
{
	commit(@_);
	$subscriber->catch_up_with($publisher);
	return;
}

publish("SELECT skgen_create('k', partitions => 1); SELECT skgen_stamp('k', 0, 5000)");
cmp_ok($resident->sql("SELECT skgen_next('k', 0)"), '>', 5001,
	'a new keyspace arrives');
publish("SELECT skgen_alter('k', partitions => 2)");
is($resident->sql("SELECT skgen_next('k', 1)"), 10000000002, 'its growth arrives');
publish("SELECT skgen_reset('k')");
is($resident->sql("SELECT skgen_next('k', 0)"), 2, 'its reset arrives');
publish("SELECT skgen_drop('k')");
like($resident->error_of("SELECT skgen_next('k', 0)"), qr/42704/, 'its drop arrives');

done_testing();
