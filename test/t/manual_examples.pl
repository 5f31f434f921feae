# The worked examples run for an ordinary role, and do what they and the manual say.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('examples');
$server->sql('CREATE ROLE reader LOGIN; GRANT CREATE ON SCHEMA public TO reader');

# Returns the example's lines of output, and its errors.
sub run_example
{
	my ($name) = @_;
	my ($status, $output, $errors) = $server->psql(
		undef,
		"\\i examples/$name.sql",
		connstr => $server->address(user => 'reader'));

	is($status, 0, "$name runs") or diag $errors;
	return ([ grep { $_ ne '' } split /\n/, $output ], $errors);
}

# The rows of the tables of results under a heading of docs/examples.md.
sub rows_shown
{
	my ($heading) = @_;
	my ($section) =
	  slurp_file('docs/examples.md') =~ /^## $heading\n(.*?)(?=^## |\z)/ms;
	my @rows = map { split /\n/ } $section =~ /^-[-+]+\n(.*?)\n(?=\n|```)/msg;

	return map { s/^ +| +$//gr =~ s/ *\| */|/gr } @rows;
}

sub ends_as_shown
{
	my ($output, $heading) = @_;
	my @shown = rows_shown($heading) or die "no results under $heading";

	is_deeply([ @$output[ -@shown .. -1 ] ],
		\@shown, "$heading ends as the manual shows");
	return;
}

my ($output, $errors) = run_example('health_records');
ends_as_shown($output, 'Health records');
is($server->sql('SELECT array_agg(audit_id ORDER BY audit_id) FROM audit'),
	'{1120,1121,1122}', 'keys go on from the imported KEYS table');

($output, $errors) = run_example('multi_tenant');
ends_as_shown($output, 'From bigserial to a range for each tenant');
is( $server->sql(
		'SELECT count(*) FROM payment JOIN invoice ON id = invoice_id AND total = amount'
	),
	100,
	'old keys and references to them stand');

($output, $errors) = run_example('star_schema');
ends_as_shown($output, 'A star schema');
like(
	join('', $errors =~ /^(ERROR:.*)/mg),
	qr/^ERROR:  new row for relation "sale_p2" violates check constraint "\w+"$/,
	'one loader fails, once');
is($server->sql('SELECT count(DISTINCT backend) FROM finished_load'),
	8, 'each loader has a connection of its own');

# A third day, with the four loaders seen to be in the middle of it together.
$server->sql(
	"INSERT INTO staged_sale
	 SELECT n, '2024-05-03', 'sku-' || n * 7 % 401, n * 13 % 901, 1
	 FROM generate_series(20000, 29999) AS n");
my $gate = $server->session;
my @loaders = map { $server->session(user => 'reader') } 0 .. 3;

$gate->sql('BEGIN; LOCK product IN SHARE MODE');
ok($loaders[$_]->blocks_on('Lock', "CALL load_sales('2024-05-03', $_)"),
	"loader $_ has started")
  for 0 .. 3;
$gate->sql('COMMIT');
$_->result for @loaders;

my $loaded = 'SELECT day, sku, account, quantity
	FROM sale JOIN product USING (product_key) JOIN customer USING (customer_key)';
my $staged = 'SELECT day, sku, account, quantity FROM staged_sale';
is( $server->sql("($loaded EXCEPT ALL $staged) UNION ALL ($staged EXCEPT ALL $loaded)"),
	'', 'every receipt is loaded once, under the right dimension rows');

done_testing();
