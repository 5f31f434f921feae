# A foreign partition checks no bounds of its own, so a key must never be filled in
# that belongs to another.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my ($host, $port) = ($server->host, $server->port);

$server->sql(
	"CREATE EXTENSION postgres_fdw;
	 CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw
		 OPTIONS (host '$host', port '$port', dbname 'postgres');
	 CREATE USER MAPPING FOR CURRENT_USER SERVER itself;
	 CREATE TABLE remote (id bigint, note text);

	 CREATE TABLE orders (id bigint, note text) PARTITION BY RANGE (id);
	 CREATE TABLE near PARTITION OF orders FOR VALUES FROM (1) TO (101);
	 CREATE FOREIGN TABLE rest PARTITION OF orders DEFAULT
		 SERVER itself OPTIONS (table_name 'remote');
	 SELECT skgen_create('k', minimum_value => 0, partitions => 4, partition_size => 100);
	 SELECT skgen_attach('orders', 'id', 'k');
	 INSERT INTO orders SELECT g FROM generate_series(1, 4) g");

# A null is routed to the default partition.  One of four turns then gives a near key.
my $ROWS = 'VALUES (501), (NULL), (NULL), (NULL), (NULL)';

for my $statement (
	"INSERT INTO orders $ROWS",
	"INSERT INTO rest $ROWS",
	"COPY orders (id) FROM stdin;\n501\n" . "\\N\n" x 4 . "\\.\n",
	'UPDATE orders SET id = NULL WHERE tableoid = \'near\'::regclass AND id BETWEEN 1 AND 4'
  )
{
	like($server->error_of($statement), qr/0A000: moving row/,
		$statement =~ s/\n.*//sr);
}
is($server->sql('SELECT count(*) FROM remote'), 0, 'no row went astray');

done_testing();
