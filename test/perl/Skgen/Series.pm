# A series with two tables, and the judge of their numbers.
#
# NAME is numbered by skgen_number(NAME, scope).  NAME_lines is attached to the series
# NAME_lines.  Methods take the options of Skgen::Server::sql.
package Skgen::Series;

use strict;
use warnings FATAL => 'all';

use Test::More;

sub create
{
	my ($class, $server, $name, %options) = @_;

	$server->sql(<<"END", %options);
SELECT skgen_create_series('$name'), skgen_create_series('${name}_lines');
CREATE TABLE $name (scope int, number bigint);
ALTER TABLE $name REPLICA IDENTITY FULL;
CREATE TABLE ${name}_lines (scope int, number bigint, sku int, UNIQUE (scope, sku));
ALTER TABLE ${name}_lines REPLICA IDENTITY FULL;
CREATE INDEX ON ${name}_lines (scope, number);
SELECT skgen_attach_line_numbers('${name}_lines', 'number', '{scope}', '${name}_lines');
END
	return bless { name => $name }, $class;
}

# Statements that add two rows to each table for each of the scopes 1 to 3.
sub additions
{
	my ($self) = @_;
	my $name = $self->{name};

	return "INSERT INTO $name SELECT n / 2, skgen_number('$name', n / 2)
			FROM generate_series(2, 7) AS n;
			INSERT INTO ${name}_lines SELECT generate_series(2, 7) / 2;";
}

# After more rows are added, each scope must hold 1..N, and the series must say N.
sub is_gapless
{
	my ($self, $server, $description, %options) = @_;
	my $wrong = join ' UNION ALL ', map {
		"SELECT '$_', scope, numbers, highest, last_number
		 FROM (SELECT ARRAY[scope::text] AS scope, count(*) AS rows,
					  count(DISTINCT number) AS numbers, max(number) AS highest
			   FROM $_ GROUP BY 1) AS stored
		 FULL JOIN (SELECT * FROM skgen_numbers WHERE keyspace = '$_') AS n USING (scope)
		 WHERE (rows = numbers AND rows = highest AND rows = last_number) IS NOT TRUE"
	} $self->{name}, "$self->{name}_lines";
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($server->sql($self->additions . $wrong, %options),
		'', "no gap and no repeat $description");
}

1;
