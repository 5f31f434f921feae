# pg_upgrade keeps keyspaces, rights and offsets.
#
# OLD_PG_CONFIG is the pg_config of an older PostgreSQL that has skgen.  Without it
# the upgrade is between two servers of one version.
use strict;
use warnings FATAL => 'all';

use File::Basename qw(dirname);
use Skgen::Load;
use Skgen::Oracle;
use Skgen::Series;
use Skgen::Server;
use Test::More;

my $old_install = $ENV{OLD_PG_CONFIG} && dirname dirname $ENV{OLD_PG_CONFIG};
my $old = Skgen::Server->launch('old', install_path => $old_install);
my $oracle = Skgen::Oracle->create($old, 'orders');

$old->sql(
	"CREATE ROLE clerk LOGIN;
	 SELECT skgen_grant('orders', 'clerk');
	 SELECT skgen_create('regions', partitions => 1000);
	 CREATE FOREIGN TABLE skgen_keyspace.declared () SERVER skgen OPTIONS (block_size '1');
	 BEGIN; SELECT skgen_next('declared', 0); ROLLBACK");
Skgen::Load->start($old, $oracle, new_runs => 1)->run_for(100)->stop;

# Only an offset written ahead accounts for this key.
my $key =
  $old->sql(
	"BEGIN; SELECT last_key FROM skgen_reserve('orders', 0, 1000000); ROLLBACK");
$old->sql("INSERT INTO orders VALUES ($key)");

my $STATE = "SELECT keyspace, run, started_at, starting_value FROM skgen_runs
	WHERE keyspace <> 'declared' ORDER BY 1, 2;
	SELECT skgen_key_by('regions', n, n::text) FROM generate_series(1, 20) n";
my $state = $old->sql($STATE);
my $series = Skgen::Series->create($old, 'docs');

$old->sql($series->additions);

my $new = Skgen::Server->upgrade_from($old, 'new');
note 'from ' . $old->pg_version . ' to ' . $new->pg_version;

is($new->sql($STATE), $state, 'runs are kept, and values hash to the same partitions');
$oracle->saw($new->sql("SELECT skgen_next('orders', 0)", user => 'clerk'));
$oracle->no_repeats($new, 'an upgrade');
$series->is_gapless($new, 'after an upgrade');

is($new->sql("SELECT skgen_next('declared', 0)"), 3, 'a keyspace with no row goes on');
like($new->error_of('DROP ROLE clerk'), qr/2BP01/, 'a grantee cannot be dropped');
like($new->error_of('ALTER TABLE skgen_keyspace.regions RENAME TO other'),
	qr/55000/, 'declarations are still guarded');

# The catalog is still part of a dump, and its triggers still work.
$new->sql('CREATE DATABASE restored');
$new->sql($new->client('pg_dump'), db => 'restored');
$oracle->no_repeats($new, 'a dump of the upgraded database', db => 'restored');

is( $new->error_of('DROP TABLE orders, docs_lines CASCADE; DROP EXTENSION skgen') =~
	  s/^(?!.*ERROR).*\n?//mgr,
	'',
	'the extension takes its keyspaces along');

done_testing();
