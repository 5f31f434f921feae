# The examples of docs/reading.md give the rows that their comments show, for an
# ordinary role, and stay right beside a writer that commits late.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('main');
$server->sql('CREATE ROLE app LOGIN; GRANT CREATE ON SCHEMA public TO app');

my ($reader, $slow) = map { $server->session(user => 'app') } 1 .. 2;
my $examples = join '', slurp_file('docs/reading.md') =~ /^```sql\n(.*?)^```/msg;

while ($examples =~ /\G\s*([^;]+);(?: +-- (.*))?/g)
{
	my ($statement, $shown) = ($1, $2);
	my $rows = $reader->sql($statement) =~ tr/|/ /r =~ s/\n/, /gr;

	is($rows, $shown, $statement) if defined $shown;
}

$slow->sql(
	"BEGIN;
	 INSERT INTO outbox (message) VALUES ('slow');
	 INSERT INTO events (day) VALUES ('2027-03-04')");
$reader->sql(
	"TRUNCATE totals;
	 INSERT INTO outbox (message) VALUES ('quick');
	 INSERT INTO events (day) SELECT '2027-03-04' FROM generate_series(1, 8);
	 EXECUTE roll_up");
is($reader->sql('EXECUTE poll(4)'), '', 'the outbox stops before a late writer');

$slow->sql('COMMIT');
is($reader->sql('EXECUTE poll(4)'), "5|slow\n6|quick", 'and then gives both in order');
is( $reader->sql('EXECUTE roll_up; TABLE totals ORDER BY day'),
	$reader->sql('SELECT day, count(*) FROM events GROUP BY day ORDER BY day'),
	'the rollup counts each event once');

done_testing();
