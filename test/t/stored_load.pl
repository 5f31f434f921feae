# Keys that clients supply under load are not drawn after a crash, a failover or a
# cutover, even if no offset is published.
use strict;
use warnings FATAL => 'all';

use Skgen::Load;
use Skgen::Oracle;
use Skgen::Server;
use Test::More;

my $LAYOUT = 'partition_size => 1000000000000000';
my $server = Skgen::Server->launch('main', conf => 'fsync = on');
my $subscriber = Skgen::Server->launch('subscriber');
my %oracles;

for my $kind (qw(adopted attached))
{
	my %in = (db => $kind);
	my $address = $server->address(%in);

	for ($subscriber, $server)
	{
		$_->sql("CREATE DATABASE $kind");
		$_->sql('CREATE EXTENSION skgen', %in);
		$oracles{$kind} =
		  Skgen::Oracle->create($_, 'orders', layout => $LAYOUT, kind => $kind, %in);
	}
	$server->sql('CREATE PUBLICATION rows_only FOR TABLE orders', %in);
	$subscriber->sql(
		"CREATE SUBSCRIPTION $kind CONNECTION '$address' PUBLICATION rows_only", %in);
}

for my $round (1 .. $ENV{CRASH_ROUNDS} // 4)
{
	my $kind = $round % 2 ? 'adopted' : 'attached';
	my %in = (db => $kind);
	my $load =
	  Skgen::Load->start($server, $oracles{$kind}, supplied => 1, seed => $round, %in);

	$load->run_for(60);
	$server->crash;
	$load->stop;
	$oracles{$kind}->no_repeats($server, "$kind, a crash", %in);
	Skgen::Load->commit_prepared($server, %in);
}

# The subscriber hears only of rows, and is then cut off without warning.
for my $kind (sort keys %oracles)
{
	my $rows = $server->sql('SELECT count(*) FROM orders', db => $kind);

	$subscriber->wait_for("SELECT count(*) = $rows FROM orders", db => $kind);
	$subscriber->sql("ALTER SUBSCRIPTION $kind DISABLE", db => $kind);
}
$subscriber->crash;
Skgen::Oracle->new('orders')->no_repeats($subscriber, "$_, a cutover", db => $_)
  for sort keys %oracles;

my $standby = $server->launch_standby('standby');

Skgen::Load->start($server, $oracles{adopted}, supplied => 1, db => 'adopted')
  ->run_for(60)->stop;
Skgen::Load->commit_prepared($server, db => 'adopted');
$standby->catch_up_with($server);
$standby->promote;
$oracles{adopted}->no_repeats($standby, 'a failover', db => 'adopted');

done_testing();
