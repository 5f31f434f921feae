# A dump of 1.0.0 restores whole into this version, for an owner who is no superuser.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Skgen::Legacy;
use Skgen::Load;
use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $archive = PostgreSQL::Test::Utils::tempdir . '/archive';

my $old = Skgen::Previous->launch('old', @Skgen::Legacy::OPTIONS);
my $new = Skgen::Server->launch('new', @Skgen::Legacy::OPTIONS);
my $legacy = Skgen::Legacy->create($old);

Skgen::Legacy->prepare($new);
Skgen::Load->start($old, $legacy->oracle, @keeper)->run_for(100)->stop;
Skgen::Load->commit_prepared($old);

$old->client(qw(pg_dump --username=keeper --format=custom), "--file=$archive");
my $plain = $old->client(qw(pg_dump --username=keeper));
my $ddl = $old->sql('SELECT skgen_ddl()', @keeper);

sub restore
{
	my ($database, @options) = @_;

	$new->client('pg_restore', '--username=keeper', "--dbname=$database", @options,
		$archive);
	return;
}

my %WAYS = (
	plain => sub { $new->sql($plain, db => $_[0], @keeper) },
	parallel => sub { restore($_[0], '--jobs=3') },
	one_transaction => sub { restore($_[0], '--single-transaction') },
	superuser => sub { $new->client('pg_restore', "--dbname=$_[0]", $archive) },

	# As 1.0.0 had a test database made, with the data following.
	after_migrations => sub {
		restore($_[0], '--section=pre-data');
		$new->sql($ddl, db => $_[0], @keeper);
		restore($_[0], '--section=data', '--section=post-data');
	},);

for my $way (sort keys %WAYS)
{
	$new->sql("CREATE DATABASE $way OWNER keeper");
	$WAYS{$way}->($way);
	$legacy->is_whole($new, $way, db => $way);
}

# The restored database must in turn dump as one of this version does.
$new->sql('CREATE DATABASE again OWNER keeper; CREATE DATABASE empty OWNER keeper');
$new->sql($new->client(qw(pg_dump plain)), db => 'again');
$legacy->is_whole($new, 'dumped again', db => 'again');
$new->sql($new->client(qw(pg_dump --schema-only plain)), db => 'empty');
$legacy->is_whole(
	$new, 'its schema alone',
	db => 'empty',
	except => qr/^(keyspaces$|runs|partitions|rows)/);

$legacy->goes_on($new, $_, db => $_) for sort keys %WAYS;

done_testing();
