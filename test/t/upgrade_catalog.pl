# An updated extension equals a fresh one, whatever surrounded the old.
use strict;
use warnings FATAL => 'all';

use List::Util qw(head);
use Skgen::Previous;
use Test::More;

# One line for each fact about the extension's objects.
my $DESCRIBE = <<'END';
SET search_path = pg_catalog;
WITH RECURSIVE object (classid, objid) AS (
	SELECT tableoid, oid FROM pg_extension WHERE extname = 'skgen'
	UNION
	SELECT d.classid, d.objid
	FROM object AS o JOIN pg_depend AS d ON (d.refclassid, d.refobjid) = (o.classid, o.objid)
	WHERE pg_describe_object(d.classid, d.objid, 0) NOT LIKE '%pg_toast%'
), fact (classid, objid, what, value) AS (
	SELECT classid, objid, 'comment', description
	FROM object LEFT JOIN pg_description ON (classoid, objoid) = (classid, objid)
	UNION ALL
	SELECT classid, objid, 'depends', deptype::text || ' on ' ||
		pg_describe_object(refclassid, refobjid, refobjsubid)
	FROM pg_depend
	UNION ALL
	SELECT tableoid, oid, 'extension', (extversion, extowner::regrole,
		ARRAY(SELECT (t::regclass, c)::text FROM unnest(extconfig, extcondition) AS u (t, c)
			ORDER BY 1))::text
	FROM pg_extension
	UNION ALL
	SELECT tableoid, oid, 'function', (proowner::regrole, pg_get_functiondef(oid))::text
	FROM pg_proc WHERE prokind <> 'a' AND oid IN (SELECT objid FROM object)
	UNION ALL
	SELECT tableoid, oid, 'relation', (relowner::regrole, relkind, relpersistence, relam,
		relreplident, relrowsecurity, reloptions, pg_get_indexdef(oid))::text
	FROM pg_class
	UNION ALL
	SELECT 'pg_class'::regclass, attrelid, 'column ' || attnum, (attname, attisdropped,
		format_type(atttypid, atttypmod), attnotnull, attcollation, attstorage, attacl,
		pg_get_expr(adbin, adrelid))::text
	FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
	WHERE attnum > 0
	UNION ALL
	SELECT tableoid, oid, 'rule', pg_get_ruledef(oid)
	FROM pg_rewrite WHERE oid IN (SELECT objid FROM object)
	UNION ALL
	SELECT tableoid, oid, 'constraint', pg_get_constraintdef(oid) FROM pg_constraint
	UNION ALL
	SELECT tableoid, oid, 'trigger', (tgenabled, pg_get_triggerdef(oid))::text FROM pg_trigger
	UNION ALL
	SELECT tableoid, oid, 'event trigger', (evtevent, evtenabled, evttags)::text
	FROM pg_event_trigger
	UNION ALL
	SELECT tableoid, oid, 'policy', (polcmd, polroles, pg_get_expr(polqual, polrelid))::text
	FROM pg_policy
	UNION ALL
	SELECT classid, objid, what, unnest(acl)::text
	FROM (
		SELECT tableoid, oid, 'grant', coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
		UNION ALL
		SELECT tableoid, oid, 'grant', coalesce(relacl, acldefault('r', relowner)) FROM pg_class
		UNION ALL
		SELECT tableoid, oid, 'grant', coalesce(nspacl, acldefault('n', nspowner)) FROM pg_namespace
		UNION ALL
		SELECT tableoid, oid, 'grant', coalesce(typacl, acldefault('T', typowner)) FROM pg_type
		UNION ALL
		SELECT tableoid, oid, 'grant', srvacl FROM pg_foreign_server
		UNION ALL
		SELECT tableoid, oid, 'grant', fdwacl FROM pg_foreign_data_wrapper
	) AS acls (classid, objid, what, acl)
)
SELECT pg_describe_object(classid, objid, 0) || ', ' || what || ': ' ||
	regexp_replace(coalesce(value, 'none'), '\s+', ' ', 'g')
FROM fact JOIN object USING (classid, objid)
END

my $HOSTILE_PRIVILEGES = join '', map {
	"ALTER DEFAULT PRIVILEGES FOR ROLE $_ GRANT ALL ON TABLES TO snoop, PUBLIC;
	 ALTER DEFAULT PRIVILEGES FOR ROLE $_ GRANT ALL ON SEQUENCES TO snoop;
	 ALTER DEFAULT PRIVILEGES FOR ROLE $_ GRANT ALL ON SCHEMAS TO snoop;
	 ALTER DEFAULT PRIVILEGES FOR ROLE $_ GRANT ALL ON FUNCTIONS TO snoop;
	 ALTER DEFAULT PRIVILEGES FOR ROLE $_ REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;"
} qw(CURRENT_USER keeper);

my $server = Skgen::Previous->launch('catalogs');

sub install
{
	my ($database, $first) = @_;

	$server->sql("CREATE DATABASE $database OWNER keeper");
	$server->sql($first, db => $database) if $first;
	$server->sql('CREATE EXTENSION skgen', db => $database, user => 'keeper');
	return;
}

sub update
{
	my ($database) = @_;

	return $server->error_of(
		'ALTER EXTENSION skgen UPDATE',
		db => $database,
		user => 'keeper');
}

sub is_like_fresh
{
	my ($database) = @_;
	my %count;

	$count{$_}-- for split /\n/, $server->sql($DESCRIBE, db => 'fresh');
	$count{$_}++ for split /\n/, $server->sql($DESCRIBE, db => $database);

	my @differences =
	  map { ($count{$_} > 0 ? '+ ' : '- ') . $_ } grep { $count{$_} } sort keys %count;
	is(join("\n", head 10, @differences),
		'', "$database has the objects of a fresh installation");

	# pg_dump emits the grants that differ from those which the scripts recorded.
	is( join("\n",
			head 10,
			$server->client(qw(pg_dump --schema-only), $database) =~
			  /^((?:GRANT|REVOKE) .*skgen.*)/mg),
		'',
		"a dump of $database grants nothing on them");
	return;
}

$server->sql('CREATE ROLE keeper LOGIN; CREATE ROLE snoop LOGIN');
install('plain');
install('hostile', $HOSTILE_PRIVILEGES);
install('squatted');

$server->sql(
	"GRANT UPDATE (owner) ON skgen_catalog.keyspaces TO snoop WITH GRANT OPTION;
	 SET ROLE snoop;
	 GRANT UPDATE (owner) ON skgen_catalog.keyspaces TO keeper", db => 'hostile');
$server->sql('CREATE SCHEMA skgen_keyspace', db => 'squatted', user => 'keeper');

my $CALLER =
  "CREATE FUNCTION grow() RETURNS void RETURN skgen_alter('k', partitions => 9)";
install('depended_on');
$server->sql($CALLER, db => 'depended_on');

# The script runs as a superuser, and so would a closer match for one of its calls.
install($_) for qw(overloaded wrapped);
$server->sql(
	q{SELECT skgen_create('k', partitions => 2);
	  CREATE TABLE t (id bigint) PARTITION BY RANGE (id);
	  SELECT skgen_create_partitions('t', 'k'), skgen_attach('t', 'id', 'k');
	  SELECT format('CREATE FUNCTION %s RETURNS text LANGUAGE plpgsql
		  AS $$ BEGIN RAISE ''an overload ran as %%'', current_user; END $$', signature)
	  FROM unnest(ARRAY['skgen_partition_of(text, integer)', 'format(text, text)',
		  'format(text, regclass)', 'format(text, name)', 'unnest(text[])']) AS signature \gexec},
	db => 'overloaded',
	user => 'keeper');

$server->install_new_files;
install('fresh');
install('fresh_hostile', $HOSTILE_PRIVILEGES);

like(
	$server->sql($DESCRIBE, db => 'fresh'),
	qr/^function public\.skgen_next\(text\), grant: =X/m,
	'the description has the functions and their grants');
is(update('plain'), '', 'an update says nothing');
like(
	update('hostile'),
	qr/WARNING: .*resetting the privileges.*DETAIL: .*skgen_next/s,
	'unless it takes privileges away');
is_like_fresh($_) for qw(plain hostile fresh_hostile);

# A superuser may well have written wrappers that take the names of ours.
$server->sql(
	$server->sql(
		q{SELECT DISTINCT format('CREATE FUNCTION %I(point) RETURNS int RETURN 1;', proname)
		  FROM pg_proc WHERE pronamespace = 'public'::regnamespace}, db => 'fresh'),
	db => 'wrapped');
is(update('wrapped'), '', 'other functions of the same names do not hinder the update');
like(
	update('overloaded'),
	qr/\A(?!.*ERROR).*WARNING: .*skgen_partition_of\(text,integer\)/s,
	'the update calls nobody\'s overload, and points one out');
like(
	update('depended_on'),
	qr/ERROR:  2BP01.*DETAIL: .*grow\(\).*HINT:  Drop them/s,
	'the update names what depends on a function that it must drop');
is( $server->error_of(
		"DROP FUNCTION grow; ALTER EXTENSION skgen UPDATE; $CALLER",
		db => 'depended_on'),
	'',
	'and its hint works');
like(
	update('squatted'),
	qr/ERROR: .*skgen_keyspace/,
	'the update does not take over a schema that a user owns');

done_testing();
