# skgen_map during and after REINDEX CONCURRENTLY, which gives an index a new OID.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('reindex');

$server->sql(<<'END');
CREATE TABLE dim (id serial PRIMARY KEY, code text UNIQUE);
CREATE TABLE mail (id serial, address text, site int DEFAULT 0, live boolean DEFAULT true);
CREATE UNIQUE INDEX mail_address ON mail (lower(address), site) WHERE live;
CREATE TABLE split (id serial, code text UNIQUE) PARTITION BY HASH (code);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0);

CREATE VIEW one AS SELECT skgen_map('dim_code_key', 'id', 'a') AS key, 'pg_class'::regclass, 'dim'::regclass AS d;
CREATE VIEW both_indexes AS
SELECT skgen_map('dim_code_key', 'id', 'a') * (SELECT skgen_map('mail_address', 'id', 'a', 0)) AS key;
CREATE FUNCTION atomic() RETURNS bigint LANGUAGE sql RETURN skgen_map('mail_address', 'id', 'A', 0);
CREATE TABLE fact (key bigint DEFAULT skgen_map('dim_code_key', 'id', 'a'));
END

my @calls = (
	"SELECT skgen_map('dim', 'id', 'a')",
	"SELECT skgen_map('dim_code_key', 'id', 'a')",
	"SELECT skgen_map('mail', 'id', 'a', 0)",
	"SELECT skgen_map('split', 'id', 'a')",
	'SELECT key FROM one',
	'SELECT key FROM both_indexes',
	'SELECT atomic()',
	'INSERT INTO fact DEFAULT VALUES RETURNING key');
my ($caller, $holder, $rebuilder) = map { $server->session } 1 .. 3;
my $new_rows = 0;

sub all_calls_work
{
	my ($when) = @_;

	is_deeply(
		[ map { $caller->sql($_) } @calls ],
		[ (1) x @calls ],
		"rows are found $when");
	$new_rows++;
	is( $caller->sql("SELECT skgen_map('dim', 'id', 'new $new_rows')"),
		$new_rows + 1,
		'and inserted');
	return;
}

all_calls_work('at first');
for my $table (qw(dim mail split_0))
{
	for (
		[ 'before the build' => "BEGIN; LOCK $table IN ROW EXCLUSIVE MODE" ],
		[ 'before the swap' => 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1' ],
		[ 'after the swap' => "BEGIN; LOCK $table IN ACCESS SHARE MODE" ])
	{
		my ($phase, $hold_up) = @$_;

		$holder->sql($hold_up);
		$rebuilder->blocks_on('virtualxid', "REINDEX TABLE CONCURRENTLY $table")
		  or die "REINDEX did not stop $phase";
		all_calls_work("$phase of $table");
		$holder->sql('COMMIT');
		$rebuilder->result;
	}
	$server->sql('VACUUM pg_index');
	all_calls_work("when nothing is left of the old indexes of $table");
}

# A statement that has looked up the index's name, and has yet to make its first call.
my $old_index = $server->sql("SELECT 'dim_code_key'::regclass::oid");
$holder->sql('BEGIN; LOCK dim IN ACCESS SHARE MODE');
$rebuilder->blocks_on('virtualxid', 'REINDEX TABLE CONCURRENTLY dim');
$caller->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$holder->sql('COMMIT');
$rebuilder->result;
is($caller->sql("SELECT skgen_map($old_index, 'id', 'a'); COMMIT"),
	1, 'an index may go between parsing and the call');

# Nothing tells these two apart once both are gone, so neither may be guessed.
$server->sql(<<'END');
CREATE TABLE two (id serial, a text UNIQUE, b text UNIQUE);
INSERT INTO two (a, b) VALUES ('x', 'y'), ('y', 'x');
CREATE VIEW alike AS SELECT skgen_map('two_a_key', 'id', 'x') AS a, skgen_map('two_b_key', 'id', 'x') AS b;
CREATE VIEW hinted AS
SELECT skgen_map('two_a_key'::text::regclass, 'id', 'x') AS a, skgen_map('two_b_key'::text::regclass, 'id', 'x') AS b;
REINDEX INDEX CONCURRENTLY two_b_key;
VACUUM pg_index;
END
is($server->sql('TABLE alike'), '1|2', 'one of two like indexes is rebuilt');
$server->sql('REINDEX INDEX CONCURRENTLY two_a_key; VACUUM pg_index');
like($server->error_of('TABLE alike'), qr/55000.*HINT.*::text::regclass/s, 'both are');
is($server->sql('TABLE hinted'), '1|2', 'the form in the hint works');

$server->sql('CREATE UNIQUE INDEX spare ON dim (code)');
is($server->sql($calls[0]), 1, 'two equal indexes are one natural key');
my $spare =
  $server->sql("SELECT 'spare'::regclass::oid; DROP INDEX spare; VACUUM pg_index");
like($server->error_of("SELECT skgen_map($spare, 'id', 'a')"),
	qr/42P01/, 'an index that was dropped has no successor');

# The swap itself cannot be held up, so meet it under load.
$server->sql('CREATE SEQUENCE calls');
like(
	$server->bench(<<'END', qw(--client=4 --time=3 postgres)),
\if :client_id = 0
REINDEX TABLE CONCURRENTLY dim;
REINDEX TABLE CONCURRENTLY split;
\else
SELECT nextval('calls') / 3 AS n \gset
SELECT 1 / (skgen_map('dim', 'id', :n) = skgen_map('dim_code_key', 'id', :n))::int;
SELECT skgen_map('split', 'id', :n);
SELECT 1 / (key = 1)::int FROM one;
\endif
END
	qr/failed transactions: 0 /,
	'no call fails while the indexes are rebuilt again and again');

done_testing();
