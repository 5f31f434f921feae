# Runs each example as an application would: over TCP on loopback, with a
# password, as a database owner who is no superuser.  "make clientcheck"
# installs the clients and starts this.
use strict;
use warnings;

use Cwd qw(abs_path);
use File::Basename qw(dirname);
use Skgen::Server;
use Test::More;

my $examples = dirname(abs_path(__FILE__));
my $password = join '', map { int rand 10 } 1 .. 20;

# The Python that Debian's Django and SQLAlchemy are installed for.
my $python = '/usr/bin/python3';

my $server = Skgen::Server->launch('clients', conf => "listen_addresses = '127.0.0.1'");
unlink $server->data_dir . '/pg_hba.conf';
$server->append_conf('pg_hba.conf',
	"local all all trust\nhost all app 127.0.0.1/32 scram-sha-256");
$server->restart;
$server->sql("CREATE ROLE app LOGIN CREATEDB PASSWORD '$password'");

# Tests that a command succeeds in an example's directory, with that database.
sub succeeds
{
	my ($example, $database, @command) = @_;
	local @ENV{qw(PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD)} =
	  ('127.0.0.1', $server->port, $database, 'app', $password);

	my $succeeded =
	  IPC::Run::run([ 'env', '-C', "$examples/$example", @command ], '>&', \my $output);
	ok($succeeded, "$example: @command") ? note($output) : diag($output);
	return;
}

$server->sql("CREATE DATABASE $_ OWNER app") for qw(sqlalchemy django spark);

my @alembic = ($python, qw(-m alembic));
succeeds('sqlalchemy', 'sqlalchemy', @alembic, @$_)
  for [qw(upgrade head)], [qw(downgrade base)], [qw(upgrade head)];
succeeds('sqlalchemy', 'sqlalchemy', qw(../copy-schema sqlalchemy sqlalchemy_schema));
succeeds('sqlalchemy', 'sqlalchemy_schema', $python, qw(-m unittest test_models));
succeeds('sqlalchemy', 'sqlalchemy', $ENV{SQLALCHEMY_2_PYTHON},
	qw(-m unittest test_batches));

local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';
my @django = ($python, qw(-m django));
my $insert = "INSERT INTO shop_order (tenant, item) VALUES (0, 'tea') RETURNING id;";
succeeds('django', 'django', @django, qw(migrate shop 0001));
$server->sql($insert x 3, db => 'django', user => 'app');
succeeds('django', 'django', @django, 'migrate');
is($server->sql($insert, db => 'django', user => 'app'),
	4, 'django: keys go on from those of the sequence');
succeeds('django', 'django', @django, qw(makemigrations --check --dry-run));
succeeds('django', 'django', qw(../copy-schema django django_schema));
succeeds('django', 'django', @django, qw(test --no-input));

$server->sql('CREATE EXTENSION skgen', db => 'spark', user => 'app');
succeeds('spark', 'spark', $ENV{PYSPARK_PYTHON}, qw(-m unittest test_stamping));

done_testing();
