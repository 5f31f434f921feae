# Under Citus the coordinator numbers, and commits the count together with the row.
use strict;
use warnings FATAL => 'all';

use Skgen::Citus;
use Skgen::Series;
use Test::More;

my $cluster = Skgen::Citus->launch('series', workers => 1);
my ($coordinator, $worker) = $cluster->nodes;
my $series = Skgen::Series->create($coordinator, 'docs');
my $add = "INSERT INTO docs VALUES (1, skgen_number('docs', 1))";

$coordinator->sql("SELECT create_distributed_table('docs', 'scope')");
$series->is_gapless($coordinator, 'in a distributed table');

# Each of Citus's two-phase commits leaves a record.
my $records = 'SELECT count(*) FROM pg_dist_transaction';
my $before = $coordinator->sql($records);

$coordinator->sql($add);
is( $coordinator->sql($records),
	$before + 1,
	'one row on one worker commits in two phases');

$coordinator->bench("$add;\nBEGIN;\n$add;\nROLLBACK;\n",
	qw(--client=4 --transactions=25 postgres));
$coordinator->crash;
$series->is_gapless($coordinator, 'after rollbacks and a crash');

like($worker->error_of($add), qr/55000/, 'a worker refuses');

# Citus would like the workers to run these.
$coordinator->error_of($_)
  for "INSERT INTO docs SELECT scope, skgen_number('docs', scope) FROM docs",
  "UPDATE docs SET number = skgen_number('docs', scope) WHERE scope = 0";
$series->is_gapless($coordinator, 'after statements that work or are refused');

done_testing;
