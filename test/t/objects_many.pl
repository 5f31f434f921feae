# Ten thousand keyspaces, under the default limit on locks.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $COUNT = 10_000;
my $server = Skgen::Server->launch('main', conf => 'max_connections = 100');

$server->sql(
	"SELECT count(skgen_create('k' || n, minimum_value => n)) FROM generate_series(1, $COUNT) AS n;
	 SELECT skgen_next('k77', 0);
	 CREATE DATABASE copy");
$server->sql($server->client('pg_dump'), db => 'copy');

is( $server->sql(
		"SELECT count(*), count(last_offset) FROM skgen_keyspaces
		 WHERE keyspace = 'k' || minimum_value", db => 'copy'),
	"$COUNT|1",
	'all are created in one transaction, dumped and restored');

done_testing();
