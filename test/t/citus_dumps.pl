# A dump of a Citus coordinator goes into a new cluster, whose nodes have the same groups.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Citus;
use Test::More;

my $old = Skgen::Citus->launch('old');
my $oracle = $old->create_oracle('orders');
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
my $SPREAD = 'INSERT INTO orders (tenant) SELECT tenant FROM tenants';
my $ADOPTED = q{SELECT skgen_next('public.items_id_seq')};

$old->coordinator->sql(
	qq{CREATE TABLE items (tenant integer, id bigserial);
	   SELECT skgen_adopt('items'), create_distributed_table('items', 'tenant');
	   $SPREAD});

# One worker leaves, and the other draws keys that no row holds.
my ($stayed, $left) = $old->workers;
$old->remove_worker($left);
$left->stop;
$oracle->saw(
	$old->on_each(q{SELECT skgen_stamp('orders', skgen_next_partition('orders'), 100)})
);
$oracle->read_rows($old->coordinator);
my $adopted_key = $stayed->sql($ADOPTED);

$old->coordinator->client(qw(pg_dump --format=custom), "--file=$dump", 'postgres');
$old->stop;

my $new = Skgen::Citus->launch('new', empty => 1);
my ($coordinator, $worker) = $new->nodes;
my $DISTRIBUTE =
  q{SELECT create_distributed_table(t, 'tenant') FROM unnest('{orders, tenants, items}'::regclass[]) AS t};

sub restore
{
	my (@options) = @_;

	return $coordinator->client(qw(pg_restore --dbname=postgres), @options, $dump);
}

sub judge
{
	my ($name) = @_;

	$new->no_repeats($oracle->branch, $name);
	cmp_ok($worker->sql($ADOPTED), '>', $adopted_key, '... nor by an adopted column');
	return;
}

sub empty_cluster
{
	return $coordinator->sql(
		'SET client_min_messages = warning; DROP TABLE orders, tenants, items; DROP EXTENSION skgen'
	);
}

for my $option (qw(--jobs=1 --jobs=3 --single-transaction))
{
	restore($option);
	$coordinator->sql($DISTRIBUTE);
	judge("restored with $option");
	empty_cluster();
}

restore('--section=pre-data');
$coordinator->sql($DISTRIBUTE);
restore('--section=data', '--section=post-data');
judge('distributed between schema and data');

# Citus itself cannot be dropped, and is left out.
append_to_file("$dump.list",
	$coordinator->client(qw(pg_restore --list), $dump) =~
	  s/^.*EXTENSION (- )?citus.*$//mgr);
restore('--clean', "--use-list=$dump.list");
$coordinator->sql($DISTRIBUTE);
judge('restored with --clean');
empty_cluster();

# The target's own migrations have made the keyspaces.
my $MIGRATION = qq{
	CREATE EXTENSION skgen;
	SELECT skgen_create('orders'), skgen_distribute('orders');
	CREATE TABLE orders (tenant integer, key bigint DEFAULT skgen_next('orders'), tag uuid);
	CREATE TABLE tenants (tenant integer);
	CREATE TABLE items (tenant integer, id bigserial);
	SELECT skgen_adopt('items');
	$DISTRIBUTE};

$coordinator->sql($MIGRATION);
$worker->sql(q{SELECT skgen_next('orders')});
eval { restore(qw(--data-only --single-transaction)) };
like(
	$@,
	qr/keyspace "orders" already exists and has been drawn from/,
	'a keyspace that a worker has drawn from is not replaced');
$coordinator->sql(q{SELECT skgen_reset('orders')});
restore('--data-only');
judge('data restored after migrations');
$new->stop;

# By way of a server that has no Citus yet.
my $late = Skgen::Citus->launch('late', workers => 0, empty => 1, unlisted => 1);
($coordinator) = $late->nodes;
$coordinator->sql('DROP EXTENSION citus');
restore("--use-list=$dump.list");
like(
	$coordinator->error_of(q{SELECT skgen_distribute('orders')}),
	qr/55000: .* without Citus/,
	'skgen_distribute takes Citus');
$coordinator->sql(
	q{CREATE TABLE more (tenant integer, id bigserial); SELECT skgen_adopt('more');
	  CREATE EXTENSION citus});
($new, $worker) = ($late, $late->add_worker);
$coordinator->sql($DISTRIBUTE);
judge('Citus installed after the restore');
is($worker->sql(q{SELECT skgen_next('public.more_id_seq')}),
	1_000_000_000_000_001, '... or after an adoption');

$late->stop;
done_testing;
