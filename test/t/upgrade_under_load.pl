# Update a publisher and its subscriber while clients and an apply worker that have the old
# library are at work.
use strict;
use warnings FATAL => 'all';

use Skgen::Legacy;
use Skgen::Previous;
use Test::More;

my @keeper = (user => 'keeper');
my $UPDATE = 'SET client_min_messages = error; ALTER EXTENSION skgen UPDATE';
my $DRAW = "INSERT INTO orders SELECT skgen_stamp('orders', 0, 5000)";

my $publisher = Skgen::Previous->launch('publisher', @Skgen::Legacy::OPTIONS);
my $subscriber = Skgen::Previous->launch('subscriber', @Skgen::Legacy::OPTIONS);
my $oracle = Skgen::Legacy->create($publisher)->oracle;

Skgen::Legacy->prepare($subscriber);
$subscriber->sql($publisher->client(qw(pg_dump --schema-only)), @keeper);
$subscriber->subscribe_to($publisher);
$subscriber->catch_up_with($publisher);
$publisher->sql($DRAW);
$subscriber->catch_up_with($publisher);

# This loads a counter of the new library's, which arriving offsets must go on raising.
$subscriber->install_new_files;
$subscriber->sql($UPDATE, @keeper);
$subscriber->sql("BEGIN; SELECT skgen_next('orders', 0); ROLLBACK");

$publisher->sql($DRAW) for 1 .. 3;
$subscriber->catch_up_with($publisher);
$oracle->read_rows($publisher);
$subscriber->sql('DROP SUBSCRIPTION subscriber');
$oracle->branch->no_repeats($subscriber,
	'a subscriber that was updated while it applied');

# The update locks attached tables, then views, then the catalog.  Hold it at a view, while
# a client that has the catalog asks for an attached table.
my ($client, $reader, $updater) = map { $publisher->session } 1 .. 3;

$client->sql("SET deadlock_timeout = '1h'; BEGIN; $DRAW");
$reader->sql('BEGIN; LOCK skgen_keyspaces IN ACCESS SHARE MODE');
$publisher->install_new_files;
ok($updater->blocks_on('Lock', "SET deadlock_timeout = '10ms'; $UPDATE"),
	'the update waits');
ok($client->blocks_on('Lock', 'INSERT INTO turns DEFAULT VALUES; COMMIT'),
	'a client waits for it');
$reader->sql('COMMIT');
$_->result for $client, $updater;

is($publisher->sql('SELECT count(*) FROM turns'),
	5, 'the update gives way to the client');
isnt($publisher->sql("SELECT extversion FROM pg_extension WHERE extname = 'skgen'"),
	'1.0.0', 'and then goes through');
$oracle->no_repeats($publisher, 'an update after a deadlock');

done_testing();
