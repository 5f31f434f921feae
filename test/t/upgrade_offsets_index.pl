# The update mends what the previous release could do to the index of the offsets.
use strict;
use warnings FATAL => 'all';

use Skgen::Oracle;
use Skgen::Previous;
use Test::More;

my $server = Skgen::Previous->launch('main');
my $oracle = Skgen::Oracle->create($server, 'orders');
my $CHECK =
  "SELECT bt_index_check('skgen_catalog.offsets_pkey', heapallindexed => true)";
my $SET_READY =
  "UPDATE pg_index SET indisready = %s WHERE indrelid = 'skgen_catalog.offsets'::regclass";

# A row with no index entry, as a crash could leave, and a failed concurrent build.
$server->sql(
	join ';',
	'CREATE EXTENSION amcheck',
	sprintf($SET_READY, 'false'),
	"INSERT INTO orders SELECT skgen_stamp('orders', p, 10) FROM generate_series(0, 1) p",
	sprintf($SET_READY, 'true'));
like(
	$server->error_of(
		'CREATE UNIQUE INDEX CONCURRENTLY offsets_pkey_ccnew ON skgen_catalog.offsets (run_id)'
	),
	qr/23505/,
	'a concurrent build fails');
like(
	$server->error_of("SET log_min_messages = fatal; $CHECK"),
	qr/lacks matching index tuple/,
	'the index is damaged');

$server->install_new_files;
$server->sql('ALTER EXTENSION skgen UPDATE');

is($server->error_of($CHECK), '', 'the update rebuilds it');
is($server->sql('SELECT count(*) FROM pg_index WHERE NOT indisvalid'),
	0, 'and drops the invalid one');
$oracle->no_repeats($server, 'offsets that were not in the index');

done_testing();
