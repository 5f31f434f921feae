# A LATERAL draw gives each row on its left its own keys, or is refused: under any
# plan, and whether or not the connection has loaded the library yet.
use strict;
use warnings FATAL => 'all';

use Skgen::Server;
use Test::More;

my $server = Skgen::Server->launch('lateral');

# Few distinct arguments tempt the planner to use Memoize.
$server->sql(<<'END');
SELECT skgen_create('k');
CREATE TABLE tenant (t int PRIMARY KEY, part int);
INSERT INTO tenant VALUES (0, 0), (1, 1);
CREATE TABLE staged AS SELECT g % 2 AS t, 1 AS n FROM generate_series(1, 500) AS g;
CREATE TABLE split (LIKE staged) PARTITION BY LIST (t);
CREATE TABLE rest PARTITION OF split DEFAULT;
INSERT INTO split TABLE staged;
CREATE TABLE stored (key bigint);
ANALYZE;

CREATE FUNCTION own_key(part int) RETURNS bigint LANGUAGE plpgsql
AS $$ BEGIN RETURN skgen_next('k', part); END $$;
CREATE FUNCTION own_keys(part int) RETURNS SETOF bigint LANGUAGE sql
AS $$ SELECT own_key(part) $$;
CREATE FUNCTION atomic_key(part int) RETURNS bigint LANGUAGE sql
BEGIN ATOMIC SELECT 1; SELECT skgen_next('k', part); END;
CREATE FUNCTION hidden_key(part int, OUT key bigint) LANGUAGE plpgsql
AS $$ BEGIN EXECUTE format('SELECT skgen_next(''k'', %s)', part) INTO key; END $$;
CREATE VIEW two_keys AS SELECT skgen_stamp('k', 0, 2) AS key;
CREATE VIEW keyed AS SELECT key FROM tenant, LATERAL skgen_next('k', part) AS key;
END

# FROM lists that give 500 rows, each of which must have its own key.
my @working = split /\n/, <<'END';
staged, skgen_next('k', t) AS key
staged, skgen_stamp('k', t, n) AS key
staged, skgen_reserve('k', t, n) AS item (key)
staged LEFT JOIN LATERAL skgen_stamp('k', 0, n) AS key ON true
staged, LATERAL (SELECT skgen_next('k', t)) AS item (key)
staged, LATERAL (SELECT * FROM skgen_stamp('k', t, 1)) AS item (key)
staged, LATERAL (SELECT skgen_next('k') FROM generate_series(1, n)) AS item (key)
staged, LATERAL (WITH keys AS (SELECT skgen_stamp('k', t, n)) TABLE keys) AS item (key)
staged, LATERAL (SELECT skgen_next('k', t) WHERE t = 0 UNION ALL SELECT skgen_next('k', t) WHERE t = 1) AS item (key)
staged, unnest(array(SELECT skgen_stamp('k', t, n))) AS key
staged JOIN tenant USING (t), skgen_stamp('k', part, n) AS key
staged JOIN tenant USING (t), skgen_stamp('k', 0, n) AS key
staged, LATERAL (SELECT part FROM tenant WHERE t = staged.t LIMIT 1) AS one, skgen_next('k', one.part) AS key
staged, skgen_next('k', t) AS key WHERE EXISTS (SELECT FROM staged AS s WHERE s.t = staged.t)
staged, skgen_next('k', t) AS key, tenant WHERE tenant.t = staged.t
(SELECT count(*) FROM tenant) AS one, LATERAL skgen_stamp('k', 0, 500) AS key
LATERAL skgen_stamp('k', 0, 500) AS key
staged, own_key(t) AS key
staged, own_keys(t) AS key
staged, atomic_key(t) AS key
staged, hidden_key(t)
staged, LATERAL (SELECT own_key(t)) AS item (key)
staged, unnest(array(SELECT own_keys(t))) AS key
staged JOIN tenant USING (t), own_key(part * n) AS key
(SELECT skgen_stamp('k', part, 1) AS key FROM staged JOIN tenant USING (t)) AS hinted
END

my @refused = split /\n/, <<'END';
staged CROSS JOIN LATERAL skgen_stamp('k', 0, 2) AS key
staged LEFT JOIN LATERAL skgen_next('k') AS key ON true
staged, LATERAL skgen_reserve('k', 0, 2) AS item (key)
staged, LATERAL (SELECT skgen_next('k', 0)) AS item (key)
staged, LATERAL (SELECT * FROM skgen_stamp('k', 0, 2)) AS item (key)
staged, LATERAL (SELECT key + n FROM skgen_next('k', 0) AS key OFFSET 0) AS item (key)
staged, LATERAL (SELECT skgen_next('k', 0), n) AS item (key)
staged, LATERAL (VALUES (skgen_next('k', 0)), (skgen_next('k', 0))) AS item (key)
staged, LATERAL (SELECT skgen_next('k', 0) UNION ALL SELECT n) AS item (key)
staged, LATERAL (TABLE two_keys) AS item
staged, ROWS FROM (skgen_next('k', 0), abs(n)) AS item (key)
staged JOIN tenant USING (t), LATERAL skgen_next('k', tenant.part) AS key
staged JOIN tenant USING (t), skgen_next('k', tenant.part) AS key
tenant, staged, LATERAL skgen_next('k', staged.t) AS key
staged CROSS JOIN LATERAL own_key(0) AS key
split CROSS JOIN LATERAL own_keys(0) AS key
staged CROSS JOIN LATERAL atomic_key(0) AS key
staged, LATERAL (SELECT own_key(0)) AS item (key)
staged LEFT JOIN LATERAL (SELECT key + coalesce(n, 0) FROM own_key(0) AS key) AS item (key) ON true
END

my @plans = (
	'RESET ALL',
	'SET enable_nestloop = off',
	'SET enable_hashjoin = off',
	'SET enable_hashjoin = off; SET enable_mergejoin = off',
	'RESET ALL; SET join_collapse_limit = 1; SET from_collapse_limit = 1');
my $REFUSAL = qr/0A000: LATERAL call of .*HINT:  Call it in the select list/s;
my $count = 'SELECT count(*), count(DISTINCT key) FROM';
my $loaded = $server->session;

$loaded->sql("SELECT skgen_next('k', 0)");
for my $from (@working)
{
	is_deeply(
		[
			$server->sql("$count $from"),
			map { $loaded->sql("$_; $count $from") } @plans
		],
		[ ('500|500') x (1 + @plans) ],
		"own keys: $from");
}
for my $from (@refused)
{
	my @errors = (
		$server->error_of("$count $from"),
		map { $loaded->error_of("$_; $count $from") } @plans);

	is(join('', map { /$REFUSAL/ ? 1 : 0 } @errors), 1 x @errors, "refused: $from");
}

# In a new connection, this function's plan may be running before it can be refused.
my $joined = "$count staged JOIN tenant USING (t), own_key(tenant.part) AS key";
like($loaded->error_of($joined), $REFUSAL, "a user's function is refused too");
for my $plan (@plans)
{
	like(
		$server->error_of("$plan; SELECT 1 / (a = b)::int FROM ($joined) AS c (a, b)"),
		qr/^\z|$REFUSAL/, "at first it has its own keys or is refused: $plan");
}

# Each way in which a plan can be older than the library.
my $drawing = 'SELECT key FROM staged, own_keys(t) AS key';
like($server->sql("EXPLAIN $drawing"), qr/Memoize/, 'a new connection plans Memoize');
for my $statements (
	"INSERT INTO stored $drawing",
	"CREATE TEMP TABLE stored AS $drawing",
	"DO \$\$ BEGIN INSERT INTO stored $drawing; END \$\$",
	"DO \$\$ DECLARE k bigint; BEGIN FOR k IN $drawing LOOP INSERT INTO stored VALUES (k); END LOOP; END \$\$",
	"PREPARE p AS INSERT INTO stored $drawing; EXPLAIN EXECUTE p; SELECT skgen_next('k'); EXECUTE p"
  )
{
	like($server->sql("TRUNCATE stored; $statements; $count stored"),
		qr/^500\|500\z/m, $statements);
}

$loaded->sql('RESET ALL');
like($loaded->sql('EXPLAIN SELECT g FROM staged, generate_series(1, n) AS g'),
	qr/Memoize/, 'an item that is not volatile may still use Memoize');
is($loaded->sql("$count staged, LATERAL (SELECT random() < 2) AS item (key)"),
	'500|1', 'a volatile item that draws nothing is not refused');
is($loaded->sql("$count staged, skgen_stamp('k', 0, 2) AS key"),
	'1000|2', 'without LATERAL or a reference, it is a plain cross join');
is($loaded->sql("$count staged, keyed") =~ s/\|.*//r,
	1000, 'what is on the left of a view does not count');
is( $loaded->sql(
		"TRUNCATE stored; INSERT INTO stored VALUES (0), (1);
		 UPDATE stored SET key = -drawn FROM tenant, skgen_next('k', part) AS drawn WHERE key = t;
		 $count stored WHERE key < 0"),
	'2|2',
	'nor does the target of an UPDATE');

done_testing();
