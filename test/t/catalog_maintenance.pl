# When stored offsets go away under a live counter, it must not lean on them.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my $serial = 0;

# Draws beyond an early dump, runs what the code makes of that dump, and draws on.
sub survives
{
	my ($name, $statements) = @_;
	my %in = (db => 'case_' . ++$serial);

	$server->sql("CREATE DATABASE $in{db}");
	$server->sql('CREATE EXTENSION skgen', %in);

	my $oracle =
	  Skgen::Oracle->create($server, 'k', layout => 'block_size => 100', %in);

	$server->sql("ALTER TABLE k ALTER key DROP DEFAULT; SELECT skgen_next('k', 0)",
		%in);

	my $dump = $server->client(qw(pg_dump --data-only --exclude-table=k), $in{db});

	$server->sql("SELECT skgen_reserve('k', 0, 1000)", %in);
	$server->sql($statements->($dump), %in);
	$oracle->saw($server->sql("SELECT skgen_next('k', 0)", %in));
	$server->crash;
	$oracle->no_repeats($server, $name, %in);
	return;
}

survives('TRUNCATE of the offsets', sub { 'TRUNCATE skgen_catalog.offsets' });
survives('DELETE of the offsets', sub { 'DELETE FROM skgen_catalog.offsets' });
survives('an earlier dump loaded on top', sub { $_[0] });
survives('a drop, then an earlier dump', sub { "SELECT skgen_drop('k'); $_[0]" });
survives('both in one transaction',
	sub { "BEGIN; SELECT skgen_drop('k'); $_[0] COMMIT" });
survives(
	'a reset and an earlier dump in one transaction',
	sub { "BEGIN; SELECT skgen_reset('k'); $_[0] COMMIT" });
survives(
	'a drop in two phases, then an earlier dump',
	sub {
		"BEGIN; SELECT skgen_drop('k'); PREPARE TRANSACTION 'p';
		 COMMIT PREPARED 'p'; $_[0]";
	});

$server->sql("SELECT skgen_create('orders', block_size => 1)");

# Restores and replication rely on the catalog's own triggers.
my $DISABLE_AND_DRAW = "ALTER TABLE skgen_catalog.offsets DISABLE TRIGGER ALL;
	SELECT skgen_next('orders', 0)";

is($server->error_of($DISABLE_AND_DRAW), '', 'disabled triggers are enabled again');
$server->sql('ALTER EVENT TRIGGER skgen_guard_triggers DISABLE');
like(
	$server->error_of($DISABLE_AND_DRAW),
	qr/55000.*HINT: .*ENABLE ALWAYS/s,
	'and if that is prevented, draws are refused');

done_testing();
