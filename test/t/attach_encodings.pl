# A value has the same partition in every encoding, and in UTF8 the one it always had.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('encodings');

# Made of a string s.  The keys s and 'abcde' sort differently by length in UTF-8.
my %values = (
	'text' => 's',
	'citext' => 's::citext',
	'jsonb' => q{jsonb_build_object(s, ARRAY[s, 'a"\\'], 'abcde', 1.50, 'n', NULL)},
	'jsonb string' => 'to_jsonb(s)',
	'hstore' => q{hstore(ARRAY[s, s, 'abcde', NULL])},
	'text[]' => 'ARRAY[[s, NULL], [s, s]]',
	'varchar[]' => 'ARRAY[s::varchar]',
	'char[]' => 'ARRAY[s::char(9)]',
	'name[]' => 'ARRAY[s::name]',
	'citext[]' => 'ARRAY[s::citext]',
	'jsonb[]' => 'ARRAY[to_jsonb(s)]',
	'domain' => 'ARRAY[s]::words',
	'composite' => 'ROW(7, s, NULL, ARRAY[s])::entry',
	'composite[]' => 'ARRAY[ROW(7, s, s, NULL)::entry]',
	'range' => q{span('A', s, '(]')},
	'open range' => 'span(s, NULL)',
	'multirange' => q{spans(span('A', 'AB'), span(s, NULL))});

sub partitions_in
{
	my ($encoding) = @_;
	my @db = (db => lc $encoding);
	my $columns = join ', ', map { "skgen_key_by('k', $values{$_})" } sort keys %values;
	my %partitions;

	$server->sql("CREATE DATABASE $encoding ENCODING '$encoding' TEMPLATE template0");
	$server->sql(<<'END', @db);
CREATE EXTENSION skgen; CREATE EXTENSION citext; CREATE EXTENSION hstore;
SELECT skgen_create('k', partitions => 1000000);
CREATE DOMAIN words AS text[];
CREATE TYPE entry AS (junk text, n int, name text, label citext, words words);
ALTER TYPE entry DROP ATTRIBUTE junk;
CREATE TYPE span AS RANGE (subtype = text, collation = "C", multirange_type_name = spans);
END
	@partitions{ sort keys %values } = split /\|/,
	  $server->sql("SELECT $columns FROM (VALUES (U&'Z\\00E9\\00E9')) AS v (s)", @db);
	return \%partitions;
}

my $utf8 = partitions_in('UTF8');

is( join(' ', @$utf8{qw(citext jsonb text[])}),
	'993892 757989 791472',
	'UTF8 gives the partitions that 1.0.0 gave');
is_deeply(partitions_in($_), $utf8, "$_ agrees for every type")
  for qw(LATIN1 WIN1250 EUC_JP);

done_testing;
