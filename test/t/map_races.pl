# Many clients resolve the same natural keys through each of skgen_map's routes.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $CLIENTS = 32;
my $server = Skgen::Server->launch('map', conf => 'max_connections = 50');

$server->sql(<<'END');
CREATE ROLE loader LOGIN;
GRANT CREATE ON SCHEMA public TO loader;
SET ROLE loader;
SELECT skgen_create('k', partitions => 4);

CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT skgen_next('k', 0), code int UNIQUE);
CREATE TABLE attached (id bigint PRIMARY KEY, code int UNIQUE);
SELECT skgen_attach('attached', 'id', 'k');
CREATE TABLE routed (id bigint DEFAULT skgen_next('k', 0), code int UNIQUE) PARTITION BY HASH (code);
CREATE TABLE routed_0 PARTITION OF routed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE routed_1 PARTITION OF routed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE guarded (LIKE plain INCLUDING ALL);
CREATE POLICY open ON guarded USING (true);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

-- A rival's row is met first in an index other than the natural key.  The slow
-- default gives rivals time to get there.
CREATE FUNCTION slow_key() RETURNS bigint LANGUAGE sql
AS $$ SELECT skgen_next('k', 0) FROM pg_sleep(0.001) $$;
CREATE TABLE doubled (id bigint DEFAULT slow_key(), code int, twice int GENERATED ALWAYS AS (code * 2) STORED UNIQUE);
CREATE UNIQUE INDEX doubled_code ON doubled (code);

-- ON CONFLICT checks after the defaults, so there it takes a slow index.
CREATE FUNCTION slowly(code int) RETURNS int LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN PERFORM pg_sleep(0.001); RETURN code; END $$;
CREATE TABLE doubled_guarded (id bigint DEFAULT skgen_next('k', 0), code int);
CREATE UNIQUE INDEX ON doubled_guarded (slowly(code));
CREATE UNIQUE INDEX doubled_guarded_code ON doubled_guarded (code);
CREATE POLICY open ON doubled_guarded USING (true);
ALTER TABLE doubled_guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

CREATE UNLOGGED TABLE seen (code int, id bigint);
CREATE SEQUENCE calls;
END

sub run_clients
{
	my ($script, $clients, $transactions) = @_;

	return $server->bench($script, '--username=loader', "--client=$clients",
		"--transactions=$transactions", 'postgres');
}

for my $table (qw(plain attached routed guarded doubled doubled_guarded))
{
	my $target = $table =~ /doubled/ ? "${table}_code" : $table;

	# All clients are at about the same new code, and some of them roll back.
	$server->sql('TRUNCATE seen');
	run_clients(<<"END", $CLIENTS, 25);
\\set dice random(1, 4)
BEGIN;
INSERT INTO seen SELECT code, skgen_map('$target', 'id', code) FROM (SELECT nextval('calls') / $CLIENTS) AS c (code);
\\if :dice = 1
ROLLBACK;
\\else
COMMIT;
\\endif
END
	is( $server->sql(
			"SELECT count(*) > 500, count(*) FILTER (WHERE t.id IS NULL)
			 FROM seen LEFT JOIN $table AS t USING (code, id)"),
		't|0',
		"$table: every client got the key of the one row");
}

# 32 clients wait for one open transaction, and none of them draws.
my $next_key = "SELECT next_key FROM skgen_partitions WHERE partition = 0";
my $first = $server->session;
my $key = $first->sql("BEGIN; SELECT skgen_map('plain', 'id', -1)");
my @waiters = map { $server->session } 1 .. $CLIENTS;

is( scalar(
		grep { $_->blocks_on('transactionid', "SELECT skgen_map('plain', 'id', -1)") }
		  @waiters),
	$CLIENTS,
	'all wait for the transaction that is inserting the row');
$first->sql('COMMIT');
is_deeply([ map { $_->result } @waiters ], [ ($key) x $CLIENTS ], 'and get its key');
is($server->sql($next_key), $key + 1, 'without drawing any');
@waiters = ();

# Updates that move a row in every index never make it look new.
$server->sql(
	'ALTER TABLE plain ADD version int DEFAULT 0; CREATE INDEX ON plain (version)');
run_clients(<<'END', 4, 500);
\if :client_id < 2
UPDATE plain SET version = version + 1 WHERE code = -1;
\else
SELECT count(skgen_map('plain', 'id', -1)) FROM generate_series(1, 50);
\endif
END
is($server->sql($next_key), $key + 1, 'a row that is being updated is always a hit');

# Rows come and go under the callers' feet.
for my $table (qw(plain routed guarded))
{
	like(
		run_clients(
			<<"END", 8, 200), qr/processed: 1600/, "$table: deletes cause no error");
\\set code random(1, 3)
\\if :client_id < 2
DELETE FROM $table WHERE code = :code;
\\else
SELECT 1 / count(skgen_map('$table', 'id', :code));
\\endif
END
}

# The manual's recipe: overlapping sets of new values, each taken in order.
$server->sql('TRUNCATE plain');
like(
	run_clients(<<'END', 8, 10), qr/processed: 80\/80/, 'sorted loads do not deadlock');
SELECT nextval('calls') / 8 * 1000 AS base \gset
SELECT count(skgen_map('plain', 'id', code))
FROM (SELECT DISTINCT :base + (random() * 500)::int FROM generate_series(1, 300) ORDER BY 1) AS s (code);
END

$key = $server->sql("SELECT skgen_map('plain', 'id', -2)");
my $standby = $server->launch_standby('standby');
is($standby->sql("SELECT skgen_map('plain', 'id', -2)"), $key, 'a standby finds rows');
like(
	$standby->error_of("SELECT skgen_map('plain', 'id', -3)"),
	qr/ERROR:  25006/,
	'and inserts none');

done_testing();
