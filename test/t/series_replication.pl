# After a logical cutover a series goes on, or refuses.  It never starts again.
use strict;
use warnings FATAL => 'all';

use Skgen::Series;
use Skgen::Server;
use Test::More;

my $publisher = Skgen::Server->launch('publisher');
my $subscriber = Skgen::Server->launch('subscriber',
	conf => "max_logical_replication_workers = 16\nmax_worker_processes = 24\n"
	  . "max_replication_slots = 30\nmax_sync_workers_per_subscription = 1");
my $series = Skgen::Series->create($publisher, 'docs');
my $address = $publisher->address;
my $tables = 'TABLE docs, docs_lines';
my $catalog = 'skgen_catalog.keyspaces, skgen_catalog.numbers';
my $schema = $publisher->client(qw(pg_dump --schema-only postgres));

$publisher->append_conf('postgresql.conf',
	"max_replication_slots = 30\nmax_wal_senders = 20");
$publisher->restart;
if ($subscriber->sql('SHOW server_version_num') >= 180_000)
{
	$subscriber->append_conf('postgresql.conf', 'max_active_replication_origins = 30');
	$subscriber->restart;
}

# Each database of the subscriber: how it gets its schema, what is published, and how.
my %complete = (
	everything => [ 'schema', 'ALL TABLES' ],
	inserts_only => [ 'migrations', "$tables, $catalog WITH (publish = 'insert')" ]);
my %partial = (
	no_catalog => [ 'migrations', $tables ],
	no_numbers => [ 'schema', "$tables, skgen_catalog.keyspaces" ],
	no_keyspaces => [ 'migrations', "$tables, skgen_catalog.numbers" ],
	declared_only => [ 'schema', $tables ],
	never_copied => [ 'migrations', "$tables, $catalog", 'copy_data = false' ],
	stale => [ 'dump', $tables, 'copy_data = false' ]);
my %all = (
	%complete, %partial,
	tried_out => [ 'migrations', $tables ],
	unrelated => [ 'migrations', 'TABLE other' ]);

$publisher->sql($series->additions);
my %seeds = (schema => $schema, dump => $publisher->client(qw(pg_dump postgres)));
$publisher->sql('CREATE TABLE other (n int)');

for my $db (sort keys %all)
{
	my ($seed, $published, @options) = @{ $all{$db} };
	my $with = join ', ', 'synchronous_commit = local', @options;

	$subscriber->sql("CREATE DATABASE $db");
	$subscriber->sql(
		($seeds{$seed} // 'CREATE EXTENSION skgen;')
		. 'CREATE TABLE public.other (n int) PARTITION BY LIST (n);
		   CREATE TABLE public.other_part PARTITION OF public.other DEFAULT',
		db => $db);
	Skgen::Series->create($subscriber, 'docs', db => $db) if $seed eq 'migrations';
	$subscriber->sql($series->additions, db => $db) if $db eq 'unrelated';
	Skgen::Series->create($subscriber, 'unused', db => $db) if $db eq 'unrelated';
	$subscriber->sql($series->additions . 'TRUNCATE docs, docs_lines', db => $db)
	  if $db eq 'tried_out';
	$publisher->sql("CREATE PUBLICATION $db FOR $published");
	$subscriber->sql(
		"CREATE SUBSCRIPTION $db CONNECTION '$address' PUBLICATION $db WITH ($with)",
		db => $db);
}
$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel",
	db => $_)
  for sort keys %all;

$publisher->sql($series->additions
	  . 'BEGIN; SAVEPOINT s;'
	  . $series->additions
	  . 'ROLLBACK TO s;'
	  . $series->additions x 2
	  . "PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
my $end = $publisher->sql('SELECT pg_current_wal_flush_lsn()');
$publisher->wait_for(
	"SELECT count(*) = ${\ scalar keys %all} FROM pg_stat_replication WHERE replay_lsn >= '$end'"
);

$series->is_gapless(
	$subscriber,
	'in a series that was numbered before it subscribed',
	db => 'unrelated');

my $refusal = qr/55000: series "docs\w*" may have given.*HINT: .*skgen_advance_number/s;
my $remedy = join ' ', map {
	"SELECT skgen_advance_number('$_', max(number) + 1, scope) FROM $_ GROUP BY scope;"
} qw(docs docs_lines);

is( $subscriber->sql(
		"SELECT FROM skgen_create_series('new'); SELECT skgen_number('new')",
		db => 'unrelated'),
	1,
	'a series that is newer than the subscription numbers');
is( $subscriber->sql(
		"INSERT INTO unused VALUES (1, skgen_number('unused', 1)) RETURNING number;
		 INSERT INTO unused_lines VALUES (1) RETURNING number",
		db => 'unrelated'),
	"1\n1",
	'so does an older one, into tables that are not subscribed to');
like(
	$subscriber->error_of(
		"INSERT INTO other_part VALUES (skgen_number('new'))",
		db => 'unrelated'),
	qr/55000.*rows of table "other_part"/s,
	'but not into a partition of one that is');
is( $subscriber->sql(
		"SELECT FROM skgen_advance_number('new', 1);
		 INSERT INTO other VALUES (skgen_number('new')) RETURNING n",
		db => 'unrelated'),
	2,
	'until it is advanced');
$subscriber->sql('DROP SUBSCRIPTION unrelated', db => 'unrelated');
$series->is_gapless($subscriber, 'after an unrelated subscription', db => 'unrelated');

# Having numbered the series before does not vouch for what has arrived since.
for my $when ('before', 'after')
{
	like($subscriber->error_of($_, db => 'tried_out'),
		$refusal, "tried_out: refused $when the cutover")
	  for "INSERT INTO docs VALUES (1, skgen_number('docs', 1))",
	  'INSERT INTO docs_lines VALUES (1)',
	  "BEGIN; SELECT skgen_number('docs', 1) \\gset\n INSERT INTO docs VALUES (1, :skgen_number); COMMIT";
	$subscriber->sql('DROP SUBSCRIPTION IF EXISTS tried_out', db => 'tried_out');
}

for my $db (sort keys %partial)
{
	like($subscriber->error_of($series->additions, db => $db), $refusal,
		"$db: refused");
	$subscriber->sql("DROP SUBSCRIPTION $db", db => $db);
	like($subscriber->error_of($_, db => $db), $refusal, "$db: also after the cutover")
	  for "SELECT skgen_number('docs', 1)", 'INSERT INTO docs_lines VALUES (1)';
}

like(
	$subscriber->error_of(
		"BEGIN; $remedy ROLLBACK;" . $series->additions,
		db => 'stale'),
	$refusal,
	'a remedy that is rolled back is none');
for my $db (qw(no_catalog declared_only stale tried_out))
{
	$subscriber->sql($remedy, db => $db);
	$series->is_gapless($subscriber, "after the remedy: $db", db => $db);
}
is( $subscriber->sql(
		"SELECT skgen_reset('docs'); SELECT skgen_number('docs', 1)",
		db => 'no_numbers'),
	"1\n1",
	'a reset starts again, as asked');

$subscriber->sql(
	"CREATE SUBSCRIPTION second CONNECTION '$address' PUBLICATION unrelated WITH (enabled = false);
	 DROP SUBSCRIPTION inserts_only",
	db => 'inserts_only');
is( $subscriber->sql(
		"BEGIN; SELECT skgen_number('docs', 1); ROLLBACK",
		db => 'inserts_only'),
	9,
	'a subscription that stays after the cutover is no obstacle');
$series->is_gapless(
	$subscriber,
	'where only inserts were published',
	db => 'inserts_only');

# Two writers: the series belongs to the one that has partition 0.
$subscriber->configure('skgen.local_partitions' => '1');
like(
	$subscriber->error_of($_, db => 'everything'),
	qr/55000.*numbered by another server/,
	"refused on the other server: $_")
  for "SELECT skgen_number('docs', 1)", "SELECT skgen_advance_number('docs', 99, 1)",
  'INSERT INTO docs_lines VALUES (1)';
$publisher->configure('skgen.local_partitions' => '0');
$series->is_gapless($publisher, 'on the server that has partition 0');
$publisher->configure('skgen.local_partitions' => '');

my $listing =
  'SELECT string_agg(n::text, \' \' ORDER BY n::text) FROM skgen_numbers AS n';

$publisher->sql("BEGIN; TRUNCATE docs; SELECT skgen_reset('docs');"
	  . $series->additions
	  . 'COMMIT');
$subscriber->wait_for("SELECT ($listing) = \$\$${\ $publisher->sql($listing)}\$\$",
	db => 'everything');
$subscriber->sql('DROP SUBSCRIPTION everything', db => 'everything');
$subscriber->configure('skgen.local_partitions' => '');
$series->is_gapless($subscriber, 'after a reset and a cutover', db => 'everything');
is( $subscriber->sql(
		'SELECT count(*) FROM skgen_catalog.numbers WHERE note IS NULL',
		db => 'everything'),
	6,
	'the subscriber keeps one row for each scope');

done_testing;
