# skgen_map on tables whose rows are not in their own heap.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('storage');
my $redirect = abs_path('test/t/modules/redirect.so');

# Each table gets the row (100, 'known') first.
sub keys_in
{
	my ($table) = @_;

	return "SELECT array(SELECT skgen_map('$table', 'id', code)
		FROM unnest('{known,new,new,known}'::text[]) AS code)";
}

$server->sql(<<"END");
CREATE EXTENSION postgres_fdw;
CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host '${\ $server->host}', port '${\ $server->port}', dbname 'postgres');
CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
CREATE TABLE shell (id serial, code text UNIQUE);
CREATE TABLE shard (id int, code text UNIQUE);
CREATE FOREIGN TABLE store (id serial, code text) SERVER loopback OPTIONS (table_name 'shard');
INSERT INTO shard VALUES (100, 'known');

CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE plain (id serial, code text UNIQUE);
CREATE TABLE other (id serial, code text UNIQUE) USING other;
CREATE TABLE mixed (id serial, code text UNIQUE) PARTITION BY LIST (code);
CREATE TABLE mixed_heap PARTITION OF mixed FOR VALUES IN ('new');
CREATE TABLE mixed_other PARTITION OF mixed DEFAULT USING other;
INSERT INTO plain VALUES (100, 'known');
INSERT INTO other VALUES (100, 'known');
INSERT INTO mixed VALUES (100, 'known');
END

is($server->sql("LOAD '$redirect'; " . keys_in('shell')),
	'{100,1,1,100}', 'an extension is asked for the rows that it keeps');
is($server->sql('SELECT (SELECT count(*) FROM shell), (SELECT count(*) FROM shard)'),
	'0|2', 'and gets the new ones');

# The log shows which tables are searched by a statement.
for ([ plain => 0 ], [ other => 1 ], [ mixed => 1 ])
{
	my ($table, $by_statement) = @$_;
	my $log_size = -s $server->logfile;

	is( $server->sql("LOAD '$redirect'; SET debug_print_plan = on; " . keys_in($table)),
		'{100,1,1,100}',
		"$table: rows are found and inserted");
	is( $server->log_contains(qr/SELECT id FROM (ONLY )?public\.$table /, $log_size)
		? 1
		: 0,
		$by_statement,
		"$table: only the heap is read directly");
}

like(
	$server->error_of(
		"ALTER TABLE mixed ATTACH PARTITION store FOR VALUES IN ('remote')"),
	qr/ERROR:  42809/,
	'a table with a natural key can have no foreign partition');

SKIP:
{
	skip 'TimescaleDB is not installed', 2
	  unless $server->sql(
		"SELECT 1 FROM pg_available_extensions WHERE name = 'timescaledb'");

	$server->append_conf('postgresql.conf',
		"shared_preload_libraries = timescaledb\ntimescaledb.max_background_workers = 0"
	);
	$server->restart;
	$server->sql(<<'END');
CREATE EXTENSION timescaledb;
SELECT skgen_create('k');
CREATE TABLE hyper (id bigint DEFAULT skgen_next('k', 0), day int NOT NULL UNIQUE);
SELECT create_hypertable('hyper', 'day', chunk_time_interval => 10);
END
	is( $server->sql(
			"SELECT array(SELECT skgen_map('hyper', 'id', day) FROM unnest('{1,50,1,50}'::int[]) AS day)"
		),
		'{2,3,2,3}',
		'a hypertable is searched in its chunks');
	is($server->sql('SELECT count(DISTINCT tableoid) FROM hyper'),
		2, 'and filled there');
}

done_testing();
