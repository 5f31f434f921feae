# A series goes on where it was in every dump, clone and standby.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Series;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('origin');
my $directory = PostgreSQL::Test::Utils::tempdir;
my @psql = qw(psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1);

$server->sql('CREATE DATABASE origin');
$server->sql('CREATE EXTENSION skgen', db => 'origin');
my $series = Skgen::Series->create($server, 'docs', db => 'origin');

# Only the series knows of these numbers.
$server->sql($series->additions . <<'END', db => 'origin');
SELECT skgen_create_series('gone', 7000);
CREATE TABLE gone (name text, number int, PRIMARY KEY (name, number));
SELECT skgen_attach_line_numbers('gone', 'number', '{name}', 'gone');
INSERT INTO gone SELECT 'é' FROM generate_series(1, 3);
DELETE FROM gone WHERE number > 7000;
END
my $next_gone = "INSERT INTO gone VALUES ('é') RETURNING number";
local $ENV{PGCLIENTENCODING} = 'UTF8';

# The dumps have none of this.
my $open = $server->session(db => 'origin');
$open->sql('BEGIN;' . $series->additions);

sub dumped
{
	my ($name, @options) = @_;

	$server->client('pg_dump', @options, "--file=$directory/$name", 'origin');
	return "$directory/$name";
}

my $plain = dumped('plain');
my $custom = dumped('custom', '--format=custom');
my $schema = dumped('schema', '--schema-only');
my $data = dumped('data', '--data-only');
my @restore = ('pg_restore', $custom, '--dbname');
my @load_schema = (@psql, "--file=$schema");

my %ways = (
	plain => [ [ @psql, "--file=$plain" ] ],
	inserts => [ [ @psql, '--file=' . dumped('inserts', '--column-inserts') ] ],
	parallel => [ [ 'pg_restore', '--jobs=3', '--no-owner', $custom, '--dbname' ] ],
	clean => [ \@restore, [ 'pg_restore', '--clean', $custom, '--dbname' ] ],
	data_after_schema => [ \@load_schema, [ @psql, "--file=$data" ] ],
	triggers_off => [
		\@load_schema,
		[ qw(pg_restore --data-only --disable-triggers -1), $custom, '--dbname' ]
	],
	latin1 => [ [ @psql, "--file=$plain" ] ]);

for my $db (sort keys %ways)
{
	$server->sql("CREATE DATABASE $db"
		  . ($db eq 'latin1' ? ' TEMPLATE template0 ENCODING LATIN1' : ''));
	$server->client(@$_, $db) for @{ $ways{$db} };
	$series->is_gapless($server, "after a restore: $db", db => $db);
	is($server->sql($next_gone, db => $db), 7003, "$db: deleted numbers stay used");
}

$server->sql('CREATE DATABASE migrated');
$server->sql(<<'END', db => 'migrated');
CREATE EXTENSION skgen;
SELECT skgen_create_series('gone', 7000);
CREATE TABLE gone (name text, number int, PRIMARY KEY (name, number));
SELECT skgen_attach_line_numbers('gone', 'number', '{name}', 'gone');
END
Skgen::Series->create($server, 'docs', db => 'migrated');

# The user's tables first, so that their numbers reach the series that is replaced.
$server->client(qw(pg_restore --data-only), "--schema=$_", $custom, '--dbname=migrated')
  for qw(public skgen_catalog);
$series->is_gapless($server, 'with data loaded after migrations', db => 'migrated');
is($server->sql($next_gone, db => 'migrated'), 7003, 'deleted numbers stay used there');

$server->sql('CREATE DATABASE empty');
$server->client(@load_schema, 'empty');
$server->sql(
	"BEGIN; SAVEPOINT s; SELECT skgen_number('docs', 1); ROLLBACK TO s; COMMIT;
	 SELECT skgen_grant('gone', 'public')",
	db => 'empty');
is($server->sql($next_gone, db => 'empty'), 7000, 'a schema-only copy starts afresh');
$series->is_gapless($server, 'in it', db => 'empty');
my $catalog = dumped('catalog', qw(--data-only --table=skgen_catalog.keyspaces));
like($server->error_of("\\i $catalog", db => 'empty'),
	qr/42710/, 'and once it has numbered, the original does not replace it');

my $resident = $server->session(db => 'empty');
my @tables = qw(docs docs_lines skgen_catalog.keyspaces skgen_catalog.numbers);

for my $cleaner ('TRUNCATE ' . join(', ', @tables),
	join '; ', map { "DELETE FROM $_" } @tables)
{
	$resident->sql($series->additions);
	$server->sql($cleaner, db => 'empty');
	$resident->sql($series->additions);
	$series->is_gapless($server, "after $cleaner", db => 'empty');
}

$server->sql('CREATE DATABASE partial');
$server->client(@psql,
	'--file=' . dumped('partial', '--exclude-table-data=skgen_catalog.numbers'),
	'partial');
like(
	$server->error_of($series->additions, db => 'partial'),
	qr/55000.*copied here without.*HINT: .*skgen_advance_number/s,
	'a copy without the numbers refuses');

$open->sql('COMMIT');
undef $open;
$server->sql('CREATE DATABASE clone TEMPLATE origin');
$series->is_gapless($server, 'in a clone', db => 'clone');
$series->is_gapless($server, 'in its template', db => 'origin');

my $standby = $server->launch_standby('standby');
my $listing = 'SELECT * FROM skgen_numbers ORDER BY 1, 2';

$server->sql(
	$series->additions . 'BEGIN;' . $series->additions . "PREPARE TRANSACTION 'p'",
	db => 'origin');
$standby->catch_up_with($server);
is( $standby->sql($listing, db => 'origin'),
	$server->sql($listing, db => 'origin'),
	'a standby lists the numbers');
like($standby->error_of("SELECT skgen_number('docs')", db => 'origin'),
	qr/25006/, 'and gives none');
$server->stop('immediate');
$standby->promote;
$standby->sql("COMMIT PREPARED 'p'", db => 'origin');
$series->is_gapless($standby, 'after a failover', db => 'origin');

done_testing;
