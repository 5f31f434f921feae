# Tools that copy a table and catch up through a trigger see all of skgen's writes.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
my @TABLES = qw(keyspaces ended_runs offsets);

$server->sql(<<'END');
CREATE TABLE mirror (name text, row text);
CREATE FUNCTION follow() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
	DELETE FROM mirror WHERE row = OLD::text;
	INSERT INTO mirror SELECT TG_TABLE_NAME, NEW::text WHERE TG_OP <> 'DELETE';
	RETURN NULL;
END $$
END
$server->sql(
	"CREATE TRIGGER follow AFTER INSERT OR UPDATE OR DELETE ON skgen_catalog.$_
	 FOR EACH ROW EXECUTE FUNCTION follow()") for @TABLES;

my $oracle = Skgen::Oracle->create($server, 'orders', layout => 'block_size => 1');

$server->sql(
	"SELECT skgen_create('other'), skgen_create('gone');
	 SELECT skgen_next('other', 0), skgen_next('gone', 0);
	 SELECT skgen_new_run('other'), skgen_drop('gone');
	 BEGIN; SELECT skgen_next('other', 1); ROLLBACK;
	 BEGIN; SELECT skgen_next('other', 0); PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';
	 BEGIN; SELECT skgen_reserve('other', 0, 100); SET TRANSACTION READ ONLY; COMMIT;
	 SELECT skgen_alter('other', block_size => 7)");
for my $table (@TABLES)
{
	is( $server->sql("SELECT row FROM mirror WHERE name = '$table' ORDER BY 1"),
		$server->sql("SELECT t::text FROM skgen_catalog.$table t ORDER BY 1")
		  || 'some rows',
		"a trigger can follow $table");
	$server->sql("DROP TRIGGER follow ON skgen_catalog.$table");
}

like($server->error_of("CREATE $_ EXECUTE FUNCTION follow()"),
	qr/55000/, "it would not fire, so no $_")
  for split /\n/, <<'END';
TRIGGER t BEFORE INSERT ON skgen_catalog.offsets FOR EACH ROW
TRIGGER t AFTER INSERT ON skgen_catalog.offsets
TRIGGER t AFTER INSERT ON skgen_catalog.offsets REFERENCING NEW TABLE n FOR EACH ROW
TRIGGER t AFTER UPDATE OF run ON skgen_catalog.keyspaces FOR EACH ROW
TRIGGER t AFTER INSERT ON skgen_catalog.reservations FOR EACH ROW
TRIGGER skgen_t AFTER INSERT ON skgen_catalog.offsets FOR EACH ROW
CONSTRAINT TRIGGER t AFTER INSERT ON skgen_catalog.offsets DEFERRABLE FOR EACH ROW
END

SKIP:
{
	skip 'pg_repack is not installed', 3
	  if !$server->sql(
		"SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");

	my $FILES = "SELECT pg_relation_filenode(name) FROM unnest(
		'{skgen_catalog.offsets, skgen_catalog.keyspaces, work.last}'::regclass[]) name";

	$server->sql(
		'CREATE EXTENSION pg_repack;
		 CREATE SCHEMA work CREATE TABLE last (id int PRIMARY KEY)');

	my $before = join '|', split /\n/, $server->sql($FILES);

	# pg_repack would wait for the prepared transactions that are left open.
	my $load =
	  Skgen::Load->start($server, $oracle, without => ['two_phase'])->run_for(20);
	my $output;

	ok( IPC::Run::run(
			[
				qw(pg_repack --no-kill-backend --dbname=postgres),
				'--host=' . $server->host,
				'--port=' . $server->port
			],
			'>&' => \$output),
		'pg_repack of the database under load') or diag $output;
	note $output;
	$load->run_for(20);
	unlike($server->sql($FILES),
		qr/^($before)$/m, 'it rewrites our tables and those after');

	$server->crash;
	$load->stop;
	$oracle->no_repeats($server, 'pg_repack under load');
}

done_testing();
