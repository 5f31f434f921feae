# The pages on gapless numbers and line numbers give the numbers that they show.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('manual');
$server->sql('CREATE ROLE reader LOGIN; GRANT CREATE ON SCHEMA public TO reader');

for my $page (qw(docs/gapless-numbers.md docs/line-numbers.md))
{
	my $text = slurp_file($page);
	my $sql = join '', $text =~ /^```sql\n(.*?)^```/msg;

	# A comment that starts with numbers is a result, and so is a table's row.
	my @shown = map { split /, / } $sql =~ /-- (\d+(?:, \d+)*)/g;
	push @shown, map { s/ //gr } map { split /\n/ } $text =~ /^-[-+]+\n(.*?)^```/msg;

	is_deeply([ grep { /\d/ } split /\n/, $server->sql($sql, user => 'reader') ],
		\@shown, $page);
}

done_testing;
