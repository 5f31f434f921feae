# Replace the files under a running server.  Until the update, everything works or
# names the update; and a connection that keeps the old library repeats no key.
use strict;
use warnings FATAL => 'all';

use Skgen::Legacy;
use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $UPDATE = 'ALTER EXTENSION skgen UPDATE';

my @USES = (split(/\n/, <<'END'), @Skgen::Legacy::INSERTS);
SELECT skgen_create('new');
SELECT skgen_alter('grown', partitions => 6);
SELECT skgen_drop('grown');
SELECT skgen_grant('grown', 'app');
SELECT skgen_revoke('runs', 'app');
SELECT skgen_new_run('runs');
SELECT skgen_reset('runs');
SELECT skgen_advance('grown', 0, 2);
SELECT skgen_sync('turns', 'turns', 'id');
SELECT skgen_partition_of('runs', 2002);
SELECT skgen_next('grown', 0);
SELECT skgen_next('grown');
SELECT skgen_next_partition('grown');
SELECT skgen_stamp('grown', 0, 2);
SELECT * FROM generate_series(0, 1) AS p, skgen_reserve('grown', p, 2);
SELECT skgen_key_by('grown', 1);
SELECT skgen_ddl();
SELECT * FROM skgen_keyspaces;
SELECT * FROM skgen_partitions;
SELECT * FROM skgen_runs;
SELECT * FROM skgen_attachments;
SELECT * FROM latest;
SELECT skgen_detach('turns', 'id');
SELECT skgen_detach('items', 'line');
CREATE TABLE t (id bigint); SELECT skgen_attach('t', 'id', 'grown');
CREATE TABLE t (id bigint, line int); SELECT skgen_attach_line_numbers('t', 'line', '{id}');
CREATE TABLE t (id bigint) PARTITION BY RANGE (id); SELECT skgen_create_partitions('t', 'grown');
SELECT skgen_create_current_view('newest', 'events');
INSERT INTO turns VALUES (3000 - 1000 * 4);
UPDATE items SET line = line + 100;
INSERT INTO keyless (sale) VALUES (1);
COPY people (code) FROM PROGRAM 'echo copied';
COPY routed FROM PROGRAM 'echo -1' WHERE false;
END

# What has nothing to do with skgen must not wait for the update.
my @UNRELATED = (
	'CREATE TABLE t (id serial, n int DEFAULT 1); ALTER TABLE t ADD m int; DROP TABLE t',
	'GRANT SELECT ON items TO clerk; ALTER TABLE notes OWNER TO keeper',
	'CREATE FUNCTION f() RETURNS int RETURN 1; DROP FUNCTION f',
	'SELECT * FROM items; DELETE FROM notes; TRUNCATE turns; ANALYZE items');

my $server = Skgen::Previous->launch('running', @Skgen::Legacy::OPTIONS);
my $legacy = Skgen::Legacy->create($server);
my $oracle = $legacy->oracle;

$server->sql('GRANT pg_execute_server_program TO keeper');
$server->sql(
	"CREATE TABLE keyless (sale int, line int);
	 SELECT skgen_attach_line_numbers('keyless', 'line', '{sale}')", @keeper);

sub errors
{
	my ($session, @statements) = @_;
	my %errors = map { $_ => $session->error_of("BEGIN; $_; ROLLBACK") } @statements;

	return { map { $_ => $errors{$_} } grep { $errors{$_} =~ /ERROR/ } keys %errors };
}

# Past any block, so that the connection must write an offset.  It may be refused.
sub try_to_draw
{
	my ($session) = @_;

	for my $count (1, 1, 70000, 1)
	{
		my $range =
		  eval { $session->sql("SELECT * FROM skgen_reserve('orders', 0, $count)") }
		  or return 0;
		my ($first, $last) = split /\|/, $range;

		$oracle->saw($first .. $last);
	}
	return 1;
}

my @public = split /\n/, $server->sql(
	q{SELECT proname FROM pg_proc WHERE pronamespace = '"Odd schema"'::regnamespace
	  UNION SELECT relname FROM pg_class WHERE relnamespace = '"Odd schema"'::regnamespace}
);
is_deeply([ grep { "@USES" !~ /\b$_\b/ } @public ],
	[], 'every function and view is tried');

my $old = $server->session(@keeper);
is_deeply(errors($old, @USES), {}, 'all of it works on the previous release');
ok(try_to_draw($old), 'a connection has the old library');

$server->install_new_files;

my $new = $server->session(@keeper);
my $errors = errors($new, @USES);

like($errors->{$_}, qr/HINT: .*$UPDATE/, "before the update: $_")
  for sort keys %$errors;
is_deeply(errors($new, @UNRELATED), {}, 'other work goes on before the update');
is( $server->error_of(
		q{SELECT fmgr_c_validator(oid) FROM pg_proc WHERE probin = '$libdir/skgen'}),
	'',
	'the new library has every function that the old script names');

try_to_draw($_) for $old, $new, $old, $new;

my $dump = $server->client(qw(pg_dump --username=keeper));
my $oracle_of_dump = $oracle->branch;

like(
	$old->error_of($UPDATE),
	qr/HINT: .*connect/,
	'a connection with the old library is told that it cannot update');

# Counters that a rehearsal loads are soon behind the old library's.
$new->sql(
	"SET client_min_messages = error;
	 BEGIN; $UPDATE; SELECT skgen_next('orders', 0); ROLLBACK");
ok(try_to_draw($old), 'the old library goes on after an update that was rolled back');

# This draw comes from memory, and its commit has yet to store it.
$old->sql('BEGIN');
my $key = $old->sql("SELECT skgen_next('orders', 0)");
ok($new->blocks_on('Lock', $UPDATE), 'the update waits for a transaction that drew');
$old->sql('COMMIT');
$oracle->saw($key);
$new->result;

ok(try_to_draw($new), 'the connection that updated draws');
ok(!try_to_draw($old), 'the one with the old library does not');
ok(try_to_draw($server->session(@keeper)), 'a new one does');

my ($advice) = $old->error_of("SELECT skgen_next('orders', 0)") =~ /(ALTER TABLE .*)\./;
$server->error_of($advice);
ok(!try_to_draw($old), 'not even after a superuser has followed its hint');

# It would misread the catalog, and take other locks than the new library.
my $old_errors = errors($old, @USES);
ok($old_errors->{$_}, "refused with the old library: $_")
  for grep { /skgen_(next|stamp|reserve|advance|new_run|reset|runs|keyspaces)|^INSERT/ }
  @USES;
unlike(join('', values %$old_errors), qr/XX000/, 'nothing else confuses it');

is_deeply(errors($new, @USES), {}, 'all of it works after the update');
$oracle->no_repeats($server, 'two libraries side by side');
$server->crash;
$oracle->no_repeats($server, 'a crash after that');

$server->sql('CREATE DATABASE restored OWNER keeper');
$server->sql($dump, db => 'restored', @keeper);
$oracle_of_dump->no_repeats($server, 'a dump taken before the update',
	db => 'restored');

done_testing();
