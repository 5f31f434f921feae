# ALTER EXTENSION UPDATE, by an owner who is no superuser, keeps all that 1.0.0 stored.
use strict;
use warnings FATAL => 'all';

use Skgen::Legacy;
use Skgen::Load;
use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $UPDATE = 'ALTER EXTENSION skgen UPDATE';
my $VERSION = "SELECT installed_version FROM pg_available_extensions WHERE name = 'skgen'";

my $server = Skgen::Previous->launch('primary', @Skgen::Legacy::OPTIONS);
my $legacy = Skgen::Legacy->create($server);
my $oracle = $legacy->oracle;

is($server->sql($VERSION), '1.0.0', 'the server starts on the previous release');

my $standby = Skgen::Server->new('standby');
$server->backup('base');
$standby->init_from_backup($server, 'base', has_streaming => 1);
$standby->start;

my $load = Skgen::Load->start($server, $oracle, @keeper)->run_for(100);
$server->sql(
	"BEGIN; INSERT INTO orders SELECT skgen_stamp('orders', 9, 500);
	 PREPARE TRANSACTION 'across the upgrade'", @keeper);

# Only an offset written ahead accounts for this key.
my $key = $server->sql(
	"BEGIN; SELECT last_key FROM skgen_reserve('orders', 8, 1000000); ROLLBACK");
$server->sql("INSERT INTO orders VALUES ($key)");

$server->stop('immediate');
$load->stop;
$server->install_new_files;
$server->start;

like(
	$server->error_of("SET statement_timeout = '20s'; $UPDATE", @keeper),
	qr/ERROR:  55\w+: .*prepared.*HINT: .*PREPARED/s,
	'the update refuses while a prepared transaction has drawn');
Skgen::Load->commit_prepared($server);

is( $server->error_of(
		"SET client_min_messages = error; BEGIN; $UPDATE; ROLLBACK", @keeper),
	'',
	'the update can be rehearsed');
is($server->sql($VERSION), '1.0.0', 'and rolled back');

my $messages = $server->error_of($UPDATE, @keeper);
unlike($messages, qr/ERROR/, 'the owner updates') or die;
like($messages, qr/\b$_\b/, "the update says that there is no role $_")
  for qw(gone_owner gone_grantee old_name);

$legacy->is_whole($server, 'updated');
$server->crash;
$legacy->is_whole($server, 'updated, then crashed');

$standby->catch_up_with($server);
$legacy->is_whole($standby, 'its standby');
$standby->promote;
$legacy->goes_on($standby, 'its standby, promoted');

$server->sql('CREATE DATABASE restored OWNER keeper');
$server->sql($server->client('pg_dump'), db => 'restored');
$legacy->is_whole($server, 'a dump of it', db => 'restored');
$legacy->goes_on($server, 'a dump of it', db => 'restored');

# Names have become roles.
$server->sql('CREATE ROLE gone_owner LOGIN; CREATE ROLE old_name LOGIN');
is($server->sql('SELECT keyspace FROM skgen_keyspaces', user => $_),
	'everyones', "a later role named $_ inherits nothing")
  for qw(gone_owner old_name);
like($server->error_of('DROP ROLE clerk'), qr/2BP01/, 'a grantee cannot be dropped');
is( $server->error_of(
		"ALTER ROLE clerk RENAME TO teller; SET ROLE teller; SELECT skgen_next('apps', 0)"
	),
	'',
	'and keeps its right under a new name');

Skgen::Load->start($server, $oracle, @keeper, seed => 2)->run_for(100)->stop;
Skgen::Load->commit_prepared($server);
$legacy->goes_on($server, 'updated');

is( $server->error_of(
		'SET client_min_messages = warning; DROP EXTENSION skgen CASCADE; CREATE EXTENSION skgen',
		@keeper),
	'',
	'the updated extension can be dropped and created again');

done_testing();
