# Line numbers that the previous release attached get this one's mends.
use strict;
use warnings FATAL => 'all';

use Skgen::Previous;
use Test::More;

my $server = Skgen::Previous->launch('lines');

$server->sql(<<'END');
CREATE TABLE plain (doc bigint, line int);
CREATE TABLE keyed (LIKE plain, PRIMARY KEY (line, doc));
CREATE TABLE by_month (LIKE plain, month int) PARTITION BY LIST (month);
SELECT skgen_attach_line_numbers(tbl, 'line', '{doc}')
FROM unnest('{plain,keyed,by_month}'::regclass[]) AS tbl;
INSERT INTO plain VALUES (4), (4);
END

$server->install_new_files;
like(
	$server->error_of('INSERT INTO plain VALUES (4)'),
	qr/55000.*ALTER EXTENSION skgen UPDATE/s,
	'the new library does not number beside the old, whose locks differ');

my @remedies = $server->error_of('ALTER EXTENSION skgen UPDATE') =~
  /HINT: +Run (CREATE UNIQUE INDEX .*\)), and drop/g;

is( "@remedies",
	'CREATE UNIQUE INDEX CONCURRENTLY ON public.plain (doc, line)',
	'the update names each index that could be unique');
$server->sql("@remedies; DROP INDEX plain_doc_line_idx");
like($server->error_of('INSERT INTO plain VALUES (4, 2)'),
	qr/23505/, 'after which a supplied duplicate is refused');

my ($first, $second) = map { $server->session } 1 .. 2;

is($first->sql('BEGIN; INSERT INTO plain VALUES (4) RETURNING line'),
	3, 'numbering goes on');
ok(!$second->blocks_on('Lock', 'INSERT INTO plain VALUES (8589934598)'),
	'and order 4 does not block order 8589934598');

done_testing;
