# The manual cannot rot: each page's SQL runs, and its links lead somewhere.
#
# A page's "sql" blocks run in order, in one superuser session on a new server.
# A block fenced as "postgresql" is only shown.
use strict;
use warnings;

use File::Basename qw(basename dirname);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

# Splits a page into its SQL and its prose.  The SQL keeps its line numbers, so
# psql's messages point into the page.
sub read_page
{
	my ($page) = @_;
	my ($sql, $prose, $language) = ('', '', undef);

	for my $line (split /\n/, slurp_file($page))
	{
		if ($line =~ /^\s*```\s*(\w*)/)
		{
			$language = defined $language ? undef : $1;
		}
		elsif (!defined $language)
		{
			$prose .= "$line\n";
		}
		elsif ($language eq 'sql')
		{
			$sql .= $line;
		}
		$sql .= "\n";
	}
	die "$page ends inside a code block" if defined $language;
	return ($sql, $prose);
}

# Whether a relative link names a file and, after any "#", one of its headings.
sub link_resolves
{
	my ($page, $link) = @_;
	my ($path, $anchor) = split /#/, $link;
	my $target = $path eq '' ? $page : dirname($page) . "/$path";

	return 0 unless -e $target;
	return 1 unless defined $anchor;

	my (undef, $prose) = read_page($target);
	my @anchors = map { lc =~ s/[^\w -]//gr =~ tr/ /-/r } $prose =~ /^#+ (.*)/mg;
	return scalar grep { $_ eq $anchor } @anchors;
}

# Roles and settings outlive a database, so no two pages share a server.
my $pristine = PostgreSQL::Test::Cluster->new('pristine');
$pristine->init(allows_streaming => 'logical');
$pristine->backup_fs_cold('empty');

for my $page (glob '*.md docs/*.md')
{
	my ($sql, $prose) = read_page($page);

	my @broken = grep { !link_resolves($page, $_) } $prose =~ /\]\(([^):\s]+)\)/g;
	is("@broken", '', "links of $page");
	next unless $sql =~ /\S/;

	my $node = PostgreSQL::Test::Cluster->new(basename($page, '.md'));
	$node->init_from_backup($pristine, 'empty');
	$node->start;

	# The README shows this step itself.
	$node->safe_psql('postgres', 'CREATE EXTENSION skgen') if $page ne 'README.md';

	my ($status, undef, $messages) = $node->psql('postgres', $sql);
	is($status, 0, "SQL of $page") or diag($messages =~ s/psql:<stdin>/$page/gr);
	$node->stop;
}

done_testing();
