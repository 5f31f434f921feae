# Attachments survive a dump and restore, where column numbers, OIDs and even the
# encoding change.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('restore');
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';

$server->sql('CREATE ROLE app LOGIN; CREATE DATABASE original OWNER app');
$server->sql(<<'END', db => 'original', user => 'app');
CREATE SCHEMA "Odd schema";
CREATE EXTENSION skgen SCHEMA "Odd schema";
SET search_path = public, "Odd schema";
SELECT skgen_create(name, minimum_value => -1, partitions => 4, partition_size => 1000)
FROM unnest('{orders,items,notes,events,routed,listed}'::text[]) AS name;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE orders (junk int, id bigint PRIMARY KEY, tenant int, part int);
CREATE TABLE items (junk int, id bigint PRIMARY KEY, order_id bigint REFERENCES orders, line int);
CREATE TABLE notes (junk int, id bigint PRIMARY KEY, order_id bigint);
CREATE TABLE events (junk int, id bigint PRIMARY KEY, mood mood, name text);
CREATE TABLE routed (junk int, id bigint PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE routed_low PARTITION OF routed FOR VALUES FROM (0) TO (2000);
CREATE TABLE routed_high PARTITION OF routed FOR VALUES FROM (2000) TO (4000);
CREATE TABLE listed (junk int, id bigint, part int) PARTITION BY LIST (part);
CREATE TABLE listed_any PARTITION OF listed DEFAULT;

SELECT skgen_attach('orders', 'id', 'orders', partition_from => 'tenant', partition_column => 'part');
SELECT skgen_attach('items', 'id', 'items', parent => 'orders');
SELECT skgen_attach_line_numbers('items', 'line', '{order_id}');
SELECT skgen_attach('notes', 'id', 'notes', related_key => 'order_id', related_keyspace => 'orders');
SELECT skgen_attach('events', 'id', 'events', key_by => '{mood,name}');
SELECT skgen_attach('routed', 'id', 'routed');
SELECT skgen_attach('listed', 'id', 'listed', partition_column => 'part');

SELECT format('ALTER TABLE %I DROP junk', name)
FROM unnest('{orders,items,notes,events,routed,listed}'::text[]) AS name \gexec
ALTER TABLE orders RENAME TO "Purchase orders";
ALTER TABLE items RENAME order_id TO purchase;
END

my $load = <<'END';
INSERT INTO "Purchase orders" (tenant) SELECT generate_series(0, 3);
INSERT INTO items (purchase) SELECT id FROM "Purchase orders";
INSERT INTO notes (order_id) SELECT id FROM "Purchase orders";
INSERT INTO events (mood, name) SELECT 'glad', U&'\00E9' || generate_series(1, 20);
INSERT INTO routed SELECT FROM generate_series(1, 4);
INSERT INTO listed SELECT FROM generate_series(1, 4);
END
my $attachments =
  'SELECT * FROM skgen_catalog.attachments() ORDER BY tbl::text, key_column';
my %holds_if = (
	'partition_from' =>
	  'SELECT id / 1000 = tenant AND part = tenant FROM "Purchase orders"',
	'parent' => 'SELECT id / 1000 = purchase / 1000 FROM items',
	'related_key' => 'SELECT id / 1000 = order_id / 1000 FROM notes',
	'key_by' =>
	  'SELECT count(*) = 2 AND count(DISTINCT id / 1000) = 1 FROM events GROUP BY name',
	'round-robin by key' => 'SELECT count(*) = 2 FROM routed GROUP BY id / 1000',
	'round-robin by partition' =>
	  'SELECT count(DISTINCT id) = 2 AND bool_and(id / 1000 = part) FROM listed GROUP BY part',
	'line numbers' =>
	  'SELECT line = row_number() OVER (PARTITION BY purchase ORDER BY id) FROM items');

$server->sql($load, db => 'original', user => 'app');
$server->client('pg_dump', '--username=app', '--format=custom', "--file=$dump",
	'original');

for my $encoding (qw(UTF8 LATIN1))
{
	my @copy = (db => lc $encoding, user => 'app');

	$server->sql(
		"CREATE DATABASE $encoding OWNER app ENCODING '$encoding' TEMPLATE template0");
	$server->client('pg_restore', '--username=app', '--dbname=' . lc $encoding, $dump);
	is( $server->sql($attachments, @copy),
		$server->sql($attachments, db => 'original'),
		"$encoding: the attachments are the same");

	$server->sql($load, @copy);
	is($server->sql("SELECT bool_and(ok) FROM ($holds_if{$_}) AS t (ok)", @copy),
		't', "$encoding: $_ goes on")
	  for sort keys %holds_if;
}

done_testing;
