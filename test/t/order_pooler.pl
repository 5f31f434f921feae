# Behind pgbouncer in transaction mode, keys keep their order and none is skipped.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

plan
  skip_all => 'pgbouncer is not installed'
  if !grep { -x "$_/pgbouncer" } split /:/,
  $ENV{PATH};

my $server = Skgen::Server->launch('main');
my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'minimum_value => 0');
my $directory = PostgreSQL::Test::Utils::tempdir_short;
my $address = $server->address(user => $server->sql('SELECT current_user'));

$server->sql('ALTER TABLE orders ADD backend int DEFAULT pg_backend_pid()');

# Eight clients share three connections, which are replaced every second.
append_to_file("$directory/pgbouncer.ini", <<"END");
[databases]
postgres = $address
[pgbouncer]
unix_socket_dir = $directory
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_lifetime = 1
END

# A client fails, by dividing by zero, if its key is not above its last.
append_to_file("$directory/script", <<'END');
BEGIN;
SELECT skgen_next('orders', 0) AS key \gset
\if :key % 5 = 0
	ROLLBACK;
\else
	COMMIT;
\endif
INSERT INTO orders VALUES (:key);
\set rises 1 / CASE WHEN :key > :last THEN 1 ELSE 0 END
\set last :key
END

my $pgbouncer = IPC::Run::start([ 'pgbouncer', "$directory/pgbouncer.ini" ],
	'>&' => "$directory/log");
END { local $?; $pgbouncer->kill_kill if $pgbouncer }
Skgen::Server::wait_until('pgbouncer', sub { -S "$directory/.s.PGSQL.6432" });

command_ok(
	[
		qw(pgbench --no-vacuum --client=8 --time=2 --define=last=0),
		"--file=$directory/script",
		"host=$directory port=6432 dbname=postgres"
	],
	'every client sees its keys rise');
cmp_ok($server->sql('SELECT count(DISTINCT backend) FROM orders'),
	'>', 3, 'though connections came and went');
is($server->sql('SELECT max(key) - count(*) FROM orders'), 0, 'no key is skipped');
$oracle->no_repeats($server, 'a pool');

done_testing();
