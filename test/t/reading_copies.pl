# Readers go on in a copy of the database, from where they were in that copy.
use strict;
use warnings FATAL => 'all';

use Skgen::Readers;
use Skgen::Server;
use Test::More;

my $primary = Skgen::Server->launch('primary');
my $restored = Skgen::Server->launch('restored');

srand 1;
Skgen::Readers->create($primary);

my $standby = $primary->launch_standby('standby');
my $load = Skgen::Readers->start($primary, new_runs => 1)->write_rows(200)->read_on;
my $dump = $primary->client('pg_dump');

$standby->wait_for('SELECT count(*) > 0 FROM skgen_consumers');

$load->write_rows(100);
$primary->stop('immediate');
$load->stop;
$standby->promote;

Skgen::Readers->commit_prepared($standby, 'reader');
Skgen::Readers->start($standby)->write_rows(200)->stop;
Skgen::Readers->judge($standby, 'a failover');

$restored->sql($dump);
Skgen::Readers->start($restored)->write_rows(200)->stop;
Skgen::Readers->judge($restored, 'a dump taken under load');

done_testing();
