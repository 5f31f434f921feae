# skgen.local_partitions never lets a server draw from more than it was given.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main', conf => "skgen.local_partitions = '0-1,8'");

$server->sql(
	"CREATE ROLE clerk LOGIN;
	 SELECT skgen_create('fixed', partitions => 10), skgen_create('open');
	 SELECT skgen_grant('fixed', 'clerk')");

# The partitions of "fixed" that a connection can draw from.
sub allowed
{
	my ($session) = @_;

	return join ',',
	  grep { !$session->error_of("SELECT skgen_next('fixed', $_)") } 0 .. 9;
}

is(allowed($server->session), '0,1,8', 'the setting holds from the first call on');
is( $server->sql(
		"SELECT string_agg(DISTINCT skgen_partition_of('fixed', key)::text, ',')
		 FROM (SELECT skgen_next('fixed') FROM generate_series(1, 30)) s(key)"),
	'0,1,8',
	'round-robin keeps to it');
like($server->error_of("SELECT $_"), qr/55000/, "$_ is refused")
  for (
	"skgen_next('open', 2)",
	"skgen_stamp('open', 2, 5)",
	"skgen_reserve('open', 2, 5)",
	"skgen_new_run('open')",
	"skgen_reset('fixed')");

# An ordinary role cannot widen it, even before the library is loaded.
{
	my $clerk = $server->session(user => 'clerk');

	$clerk->error_of("SET skgen.local_partitions = ''; SELECT skgen_next('fixed', 0)");
	is(allowed($clerk), '0,1,8',
		'an ordinary role cannot set it before the first draw');
	like($clerk->error_of("SET skgen.local_partitions = ''"), qr/42501/, 'nor after');
}

for my $value ('0-9', '')
{
	local $ENV{PGOPTIONS} = "-c skgen.local_partitions=$value";
	my $clerk = $server->session(user => 'clerk');

	$clerk->error_of("SELECT skgen_next('fixed', 0)");
	unlike(allowed($clerk), qr/[2-79]/, "nor set it to '$value' as it connects");
}

my @malformed = ('3-1', '1,,2', '1-', 'one', '-1', '1;2', '99999999999999999999');
my $resident = $server->session;

$resident->sql("SELECT skgen_next('fixed', 0)");
for my $value (@malformed)
{
	like(
		$resident->error_of("SET skgen.local_partitions = '$value'"),
		qr/22023.*DETAIL: /s,
		"SET refuses '$value', naming the fault");
}
is(allowed($resident), '0,1,8', 'and the setting stays as it was');

# A reload takes effect in the middle of a transaction.
$resident->sql("BEGIN; SELECT skgen_next('fixed', 8)");
$server->configure('skgen.local_partitions', '0-1');
like($resident->error_of("SELECT skgen_next('fixed', 8)"),
	qr/55000/, 'a partition that is given up is refused at once');
$resident->sql('ROLLBACK');

# Until the library is loaded, PostgreSQL accepts any value.  It then drops one
# that is malformed, which must not leave the default of all partitions.
sub refuses_others
{
	my ($session, $name) = @_;

	like(
		$session->error_of("SELECT skgen_next('fixed', 5)"),
		qr/ERROR:  (55000|22023)/,
		"the first draw is refused $name");
	unlike(allowed($session), qr/[2-9]/, '... and so are later ones');
	like(
		$session->error_of("SELECT skgen_new_run('open')"),
		qr/ERROR:  (55000|22023)/,
		'... and a new run');
	return;
}

{
	my $session = $server->session;

	$session->sql("SET skgen.local_partitions = '0-'");
	refuses_others($session, 'after an early malformed SET');
}

$server->configure('skgen.local_partitions', '0-1,x');
is(allowed($resident), '0,1', 'a connection in use ignores a malformed reload');
refuses_others($server->session, 'after a malformed reload');

$server->restart;
$resident = $server->session;
refuses_others($resident, 'after a start with a malformed file');
$resident->error_of('RESET ALL; DISCARD ALL');
refuses_others($resident, 'after RESET ALL');
is($server->sql('SELECT count(*) FROM skgen_keyspaces'), 2, 'the views still work');

$server->configure('skgen.local_partitions', '3');
is(allowed($resident), '3', 'a corrected file takes effect in open connections');

$server->configure('skgen.local_partitions', '');
$server->sql("ALTER DATABASE postgres SET skgen.local_partitions = '0 to 1'");
refuses_others($server->session, 'with a malformed setting for the database');
$server->sql('ALTER DATABASE postgres RESET ALL');

$server->append_conf('postgresql.conf',
	"skgen.local_partitions = '0-1,x'\nshared_preload_libraries = skgen");
$server->restart;
refuses_others($server->session, 'when the library is preloaded');

done_testing();
