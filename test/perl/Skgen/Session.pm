# A connection that stays open between statements; see Skgen::Server::session.
package Skgen::Session;

use strict;
use warnings FATAL => 'all';

use Carp;

sub new
{
	my ($class, $server, $psql) = @_;
	my $self = bless { server => $server, psql => $psql }, $class;

	$psql->set_query_timer_restart;
	$self->{pid} =
	  $self->sql('SET client_min_messages = warning; SELECT pg_backend_pid()');
	return $self;
}

sub pid
{
	my ($self) = @_;

	return $self->{pid};
}

sub _output_and_error
{
	my ($self, $sql) = @_;
	my $output = $self->{psql}->query($sql);
	my $error = $self->{psql}{stderr};

	$self->{psql}{stderr} = '';
	return ($output, $error);
}

# Run statements and return their output.  Dies on an error or a warning.
sub sql
{
	my ($self, $sql) = @_;
	my ($output, $error) = $self->_output_and_error($sql);

	croak "$error\nwhile running $sql" if $error;
	return $output;
}

# The errors that the statements raise, as "ERROR:  SQLSTATE: message ...".
sub error_of
{
	my ($self, $sql) = @_;

	return ($self->_output_and_error($sql))[1];
}

# Start statements, and return once they wait for this event (or type of event)
# or have ended.  Tells whether they wait; result() collects their output.
sub blocks_on
{
	my ($self, $event, $sql) = @_;
	my $psql = $self->{psql};
	my $is_waiting = "SELECT '$event' IN (wait_event, wait_event_type)
		FROM pg_stat_activity WHERE pid = $self->{pid}";

	$psql->{stdin} .= "$sql;\n\\echo ended\n";
	Skgen::Server::wait_until(
		"$event or the end of $sql",
		sub {
			$psql->{run}->pump_nb;
			$psql->{stdout} =~ /ended/ || $self->{server}->sql($is_waiting) eq 't';
		});
	return $psql->{stdout} !~ /ended/;
}

sub result
{
	my ($self) = @_;

	return $self->sql('') =~ s/\n?ended\z//r;
}

# The connection closes with its last reference, even if the server has gone.
sub DESTROY
{
	my ($self) = @_;

	local ($?, $@, $!);
	eval { $self->{psql}{run}->kill_kill } if ${^GLOBAL_PHASE} ne 'DESTRUCT';
	return;
}

1;
