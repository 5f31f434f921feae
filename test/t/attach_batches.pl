# SQLAlchemy's batched insert gets rising keys or an error.  Each statement has a
# connection of its own, in which the library is not yet loaded.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('batches');
my @app = (user => 'app');

$server->sql('CREATE ROLE app LOGIN; GRANT CREATE ON SCHEMA public TO app');
$server->sql(<<'END', @app);
SELECT skgen_create('k', minimum_value => -1, partitions => 4, partition_size => 1000);
CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN skgen_next('k'); END $$;
CREATE FUNCTION downwards() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN NEW.id := skgen_next('k', NEW.tenant); RETURN NEW; END $$;
CREATE TABLE parents (id int PRIMARY KEY, part int);
INSERT INTO parents SELECT g, g FROM generate_series(0, 3) AS g;
SELECT skgen_attach('parents', 'id', 'k', partition_column => 'part');

SELECT format('CREATE TABLE %I (id bigint PRIMARY KEY, tenant int REFERENCES parents)', name)
FROM unnest('{turns,tenants,children,hashed,by_default,by_partition,by_wrapper,by_trigger}'::text[]) AS name \gexec
ALTER TABLE by_default ALTER id SET DEFAULT skgen_next('k');
ALTER TABLE by_partition ALTER id SET DEFAULT skgen_next('k', skgen_next_partition('k'));
ALTER TABLE by_wrapper ALTER id SET DEFAULT wrapped();
CREATE TRIGGER own BEFORE INSERT ON by_trigger FOR EACH ROW EXECUTE FUNCTION downwards();

CREATE TABLE split_turns (id bigint, tenant int) PARTITION BY LIST (tenant);
CREATE TABLE split_tenants (id bigint, tenant int) PARTITION BY LIST (tenant);
CREATE TABLE routed (id bigint PRIMARY KEY, tenant int) PARTITION BY RANGE (id);
CREATE TABLE listed (id bigint, tenant int, part int) PARTITION BY LIST (part);
SELECT skgen_create_partitions(name, 'k')
FROM unnest('{split_turns,split_tenants,routed,listed}'::regclass[]) AS name;

SELECT skgen_attach(name, 'id', 'k') FROM unnest('{turns,split_turns,routed}'::regclass[]) AS name;
SELECT skgen_attach(name, 'id', 'k', partition_from => 'tenant')
FROM unnest('{tenants,split_tenants}'::regclass[]) AS name;
SELECT skgen_attach('listed', 'id', 'k', partition_column => 'part');
SELECT skgen_attach('children', 'id', 'k', parent => 'parents');
SELECT skgen_attach('hashed', 'id', 'k', key_by => '{tenant}');
CREATE VIEW turns_view AS SELECT tenant, id FROM turns;
CREATE VIEW tenants_view AS SELECT tenant, id FROM tenants;
END

sub batch
{
	my ($table, $ending, @tenants) = @_;
	my $rows = join ', ', map { "($tenants[$_], $_)" } 0 .. $#tenants;

	return "INSERT INTO $table (tenant) SELECT p0::INTEGER
		FROM (VALUES $rows) AS imp_sen(p0, sen_counter) ORDER BY sen_counter $ending";
}

sub rises
{
	my ($sql, $count, $name) = @_;
	my @keys = map { (split /\|/)[-1] } split /\n/, $server->sql($sql, @app);

	is(scalar(@keys) . " @keys", "$count " . join(' ', sort { $a <=> $b } @keys),
		$name);
	return;
}

sub is_refused
{
	my ($sql, $name) = @_;

	like($server->error_of($sql, @app),
		qr/ERROR:  0A000: .*HINT: .*insert_sentinel/s, $name);
	return;
}

my $RETURNING = 'RETURNING id, id AS id__1';
my @mixed = (3, 2, 1, 0) x 2;

rises(batch($_, $RETURNING, @mixed), 8, "$_ takes one turn for a batch")
  for qw(turns turns_view split_turns routed listed by_default by_partition by_wrapper);
$server->sql(
	'BEGIN; TRUNCATE turns;' . (batch('turns', $RETURNING, 0, 0) . ';') x 4 . 'COMMIT',
	@app);
is($server->sql('SELECT count(DISTINCT id / 1000) FROM turns'),
	4, 'and the next batch takes the next turn');

is_refused(batch($_, $RETURNING, @mixed), "$_ is refused keys that fall")
  for qw(tenants tenants_view split_tenants children hashed by_trigger);
is($server->sql('SELECT count(*) FROM tenants'), 0, 'and keeps no row');
is_refused(batch('tenants', 'RETURNING id, tenant * 0', @mixed),
	'wherever the key is returned');
is_refused(batch('tenants', "ON CONFLICT DO NOTHING $RETURNING", @mixed),
	'in an upsert');
is_refused(
	'WITH c AS (INSERT INTO turns DEFAULT VALUES) '
	  . batch('tenants', $RETURNING, @mixed),
	'with a CTE');
is_refused('PREPARE p AS ' . batch('tenants', $RETURNING, @mixed) . '; EXECUTE p',
	'when prepared');
is_refused("SELECT skgen_next('k');" . batch('tenants', $RETURNING, @mixed),
	'with the library loaded');

rises(batch('tenants', $RETURNING, 0, 0, 1, 3), 4, 'a batch in order of tenant rises');
rises(
	'SET work_mem = 64;' . batch('turns', "RETURNING repeat('x', 2000), id", (1) x 100),
	100,
	'rows that spill to disk all reach the client');

is($server->error_of(batch('tenants', '', @mixed), @app),
	'', 'with no RETURNING, nothing is sorted');
is( $server->error_of(
		'INSERT INTO tenants (tenant) VALUES (3), (0) RETURNING id;
		 CREATE TABLE falling (id int GENERATED ALWAYS AS IDENTITY (START 2 INCREMENT -1 MAXVALUE 2), tenant int);'
		  . 'BEGIN; SELECT skgen_next(\'k\', 0), skgen_next(\'k\', 1);'
		  . batch('falling', $RETURNING, 0, 0, 0),
		@app),
	'',
	'other statements, and keys that are not ours, may fall');
is( $server->error_of(
		q{DECLARE held CURSOR WITH HOLD FOR SELECT skgen_next('k'); FETCH held}, @app),
	'',
	'a held cursor is left alone');

done_testing;
