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

# The Python that has Django, SQLAlchemy and Spark.
my $python = $ENV{PYSPARK_PYTHON};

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
	ok($succeeded, $database) ? note($output) : diag($output);
	return;
}

$server->sql("CREATE DATABASE $_ OWNER app")
  for qw(rails django sqlalchemy batches spark);

# These three have migrations, and run their tests before and after adopting.
succeeds('rails', 'rails', qw(ruby orders_test.rb));
succeeds('django', 'django', $python,
	qw(-m django test --settings=settings --no-input));
succeeds('sqlalchemy', 'sqlalchemy', $python, qw(-m unittest test_models));

$server->sql('CREATE EXTENSION skgen', db => $_, user => 'app') for qw(batches spark);
succeeds('sqlalchemy', 'batches', $python, qw(-m unittest test_batches));
succeeds('spark', 'spark', $python, qw(-m unittest test_stamping));

my %drivers = (
	pdo => [qw(php orders.php)],
	jdbc => [qw(java -cp /usr/share/java/postgresql.jar Orders.java)]);
my %migrations = (
	bigserial => '',
	adopted => "CREATE EXTENSION skgen; SELECT skgen_adopt('orders')");

for my $driver (sort keys %drivers)
{
	for my $keys (sort keys %migrations)
	{
		my $database = "${driver}_$keys";

		$server->sql("CREATE DATABASE $database OWNER app");
		$server->sql(
			"CREATE TABLE orders (id bigserial PRIMARY KEY, item text NOT NULL);
			 CREATE TABLE notes (id bigint GENERATED ALWAYS AS IDENTITY (START 7000));
			 $migrations{$keys}",
			db => $database,
			user => 'app');
		succeeds($driver, $database, @{ $drivers{$driver} });
	}
}

done_testing();
