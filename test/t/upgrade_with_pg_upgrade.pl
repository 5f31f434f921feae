# pg_upgrade takes a database on 1.0.0 to a server that has only this version's files.
use strict;
use warnings FATAL => 'all';

use Skgen::Legacy;
use Skgen::Load;
use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $old = Skgen::Previous->launch('old', @Skgen::Legacy::OPTIONS);
my $legacy = Skgen::Legacy->create($old);

Skgen::Load->start($old, $legacy->oracle, @keeper)->run_for(100)->stop;
Skgen::Load->commit_prepared($old);

my $new = Skgen::Server->upgrade_from($old, 'new', @Skgen::Legacy::OPTIONS);
my $UPDATE = 'ALTER EXTENSION skgen UPDATE';

like(
	$new->error_of("SELECT skgen_next('orders', 0)", @keeper),
	qr/HINT: .*$UPDATE/,
	'a draw asks for the update');

# pg_upgrade gives every extension to the superuser.
$new->sql("SET client_min_messages = error; $UPDATE");
$legacy->is_whole($new, 'upgraded and updated');
$legacy->goes_on($new, 'upgraded and updated');

done_testing();
