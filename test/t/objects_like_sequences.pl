# Roles, dumps and test databases treat a keyspace as they treat a sequence.  Each
# scenario runs on one of each, and what ordinary roles can then do is compared.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my %KINDS = (
	sequence => {
		create => 'CREATE SEQUENCE k START 2',
		grant => 'GRANT USAGE ON SEQUENCE k TO clerk',
		draw => "nextval('public.k')",
		relation => 'public.k'
	},
	keyspace => {
		create => "CREATE EXTENSION skgen; SELECT skgen_create('k')",
		grant => "SELECT skgen_grant('k', 'clerk')",
		draw => "skgen_next('k', 0)",
		relation => 'skgen_keyspace.k'
	});
my @ROLES = qw(keeper app clerk other renamed);

my $server = Skgen::Server->launch('main');
my $file = $server->basedir . '/dump';
my @app = (user => 'app');
my $kind;

$server->sql('CREATE ROLE admin LOGIN SUPERUSER');

sub start_over
{
	$server->sql(
		join ';',
		'SET client_min_messages = warning',
		(map { "DROP DATABASE IF EXISTS $_ (FORCE)" } qw(source copy)),
		'DROP ROLE IF EXISTS ' . join(', ', @ROLES),
		(map { "CREATE ROLE $_ LOGIN" } qw(keeper app clerk other)),
		map {
			"CREATE DATABASE $_ OWNER keeper; GRANT CREATE ON DATABASE $_ TO app;
			   \\c $_
			   GRANT CREATE ON SCHEMA public TO app, other"
		} qw(copy source));
	$server->sql(
		"$kind->{create}; $kind->{grant};
		 CREATE TABLE t (id bigint DEFAULT $kind->{draw});
		 INSERT INTO t SELECT FROM generate_series(1, 5)",
		db => 'source',
		@app);
	return;
}

# The owner, who may draw, and where the keys go on from.
sub observe
{
	my ($db) = @_;

	return $server->sql(
		"CREATE FUNCTION pg_temp.may_draw(role name) RETURNS boolean LANGUAGE plpgsql AS \$\$
		 BEGIN
			PERFORM set_config('role', role, true);
			PERFORM $kind->{draw};
			RESET ROLE;
			RETURN true;
		 EXCEPTION WHEN insufficient_privilege THEN
			RETURN false;
		 END \$\$;
		 SELECT relowner::regrole, CASE WHEN key = 2 THEN 'unused' WHEN key > 6 THEN 'goes on' END
		 FROM pg_class, $kind->{draw} AS key WHERE oid = '$kind->{relation}'::regclass;
		 SELECT string_agg(rolname, ',' ORDER BY rolname) FILTER (WHERE pg_temp.may_draw(rolname))
		 FROM pg_roles WHERE rolname IN ('app', 'clerk', 'other', 'renamed')", db => $db
	) =~ s/\n/|/gr;
}

sub as_admin
{
	my ($sql) = @_;

	return $server->error_of($sql, db => 'source') =~ /ERROR:  (\w+)/ ? $1 : ();
}

# Dump with the first options, and restore with each of the others.
sub copy
{
	my ($user, $dump, @restores) = @_;

	$server->client(qw(pg_dump --format=custom source),
		"--username=$user", "--file=$file", @$dump);
	$server->client(qw(pg_restore --dbname=copy), "--username=$user", @$_, $file)
	  for @restores ? @restores : [];
	return observe('copy');
}

my $RENAME = 'ALTER ROLE clerk RENAME TO renamed; CREATE ROLE clerk';
my $RETIRE =
  'REASSIGN OWNED BY app TO other; DROP OWNED BY app; DROP ROLE app; CREATE ROLE app;
	GRANT CREATE ON DATABASE copy TO other';
my $AS_DUMPED = 'app|goes on|app,clerk';

my @SCENARIOS = (
	[ 'a whole dump', $AS_DUMPED, sub { copy('app', []) } ],
	[ 'parallel jobs', $AS_DUMPED, sub { copy('app', [], ['--jobs=3']) } ],
	[
		'one transaction', $AS_DUMPED, sub { copy('app', [], ['--single-transaction']) }
	],
	[ 'INSERT statements', $AS_DUMPED, sub { copy('app', ['--column-inserts']) } ],
	[ '--clean', $AS_DUMPED, sub { copy('app', [], [], ['--clean']) } ],
	[
		'section by section',
		$AS_DUMPED,
		sub {
			copy('app', [], map { ["--section=$_"] } qw(pre-data data post-data));
		}
	],
	[
		'the schema, then the data',
		$AS_DUMPED, sub { copy('app', [], ['--schema-only'], ['--data-only']) }
	],
	[
		'--disable-triggers',
		$AS_DUMPED,
		sub {
			copy('admin', [], ['--schema-only'], [qw(--data-only --disable-triggers)]);
		}
	],
	[
		'the schema alone',
		'app|unused|app,clerk',
		sub { copy('app', [qw(--schema-only --no-comments)]) }
	],
	[ '--no-acl', 'app|goes on|app', sub { copy('app', [], ['--no-acl']) } ],
	[ '--no-owner', 'admin|goes on|clerk', sub { copy('admin', [], ['--no-owner']) } ],
	[
		'a backup role',
		$AS_DUMPED,
		sub {
			as_admin('GRANT pg_read_all_data TO other');
			$server->sql(
				$server->client(qw(pg_dump --username=other source)),
				db => 'copy',
				@app);
			$server->sql('REVOKE pg_read_all_data FROM other');
			observe('copy');
		}
	],
	[
		'a renamed grantee',
		'app|goes on|app,renamed app|goes on|app,renamed',
		sub { as_admin($RENAME), observe('source'), copy('app', []) }
	],
	[
		'a renamed owner',
		'renamed|goes on|clerk,renamed renamed|goes on|clerk,renamed',
		sub {
			as_admin('ALTER ROLE app RENAME TO renamed; CREATE ROLE app'),
			  observe('source'),
			  copy('renamed', []);
		}
	],
	[
		'a retired owner',
		'other|goes on|clerk,other other|goes on|clerk,other',
		sub {
			$server->sql('DROP OWNED BY app', db => 'copy');
			as_admin($RETIRE), observe('source'), copy('other', []);
		}
	],
	[
		'dropping roles',
		'2BP01 2BP01 app|goes on|app',
		sub {
			as_admin('DROP ROLE app'), as_admin('DROP ROLE clerk'),
			  as_admin('DROP OWNED BY clerk; DROP ROLE clerk; CREATE ROLE clerk'),
			  observe('source');
		}
	],
	[
		'pg_write_all_data',
		'app|goes on|app,clerk,other',
		sub { as_admin('GRANT pg_write_all_data TO other'), observe('source') }
	],
	[
		'truncating every table',
		'app|unused|app,clerk',
		sub {
			as_admin(
				"ALTER SEQUENCE IF EXISTS k OWNED BY t.id;
				 SELECT format('TRUNCATE %I.%I RESTART IDENTITY', schemaname, tablename)
				 FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') \\gexec"
			  ),
			  observe('source');
		}
	]);

for (@SCENARIOS)
{
	my ($name, $expected, $scenario) = @$_;

	for (sort keys %KINDS)
	{
		$kind = $KINDS{$_};
		start_over();
		is(join(' ', $scenario->()), $expected, "$name: a $_");
	}
}

done_testing();
