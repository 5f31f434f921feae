# A server that starts on the previous release, and can be given this tree's files.
#
# Each has a private copy of PostgreSQL, so its files are replaced as a package
# manager would replace them, under running backends.
package Skgen::Previous;

use strict;
use warnings FATAL => 'all';
use parent 'Skgen::Server';

use Carp;
use Fcntl qw(:flock);
use File::Basename qw(dirname);
use File::Copy qw(copy);
use File::Temp qw(tempdir);
use IPC::Run;
use Test::More;

sub _run
{
	my (@command) = @_;
	my $output;

	IPC::Run::run(\@command, '>&' => \$output) or croak "@command failed: $output";
	chomp $output;
	return $output;
}

sub _install_previous
{
	my ($source, $root) = @_;

	# The options of the make that runs the tests are not meant for this one.
	delete local @ENV{qw(MAKEFLAGS MAKELEVEL)};

	# All tests share one build, and may run at once.
	open my $lock, '>', "$source/lock" or croak "could not open $source/lock: $!";
	flock $lock, LOCK_EX or croak "could not lock $source/lock: $!";
	_run(
		qw(make -j2 install COPT=-O0 PG_CONFIG=pg_config),
		-C => $source,
		"DESTDIR=$root");
	close $lock;
	return;
}

# Skips the whole test where the previous release cannot be built.
sub launch
{
	my ($class, $name, %options) = @_;
	my $source = $ENV{PREVIOUS_SOURCE}
	  or plan skip_all =>
	  'the previous release is built from git history, which scripts/sandbox must find';

	# This goes with the sandbox, and is too large to keep among the results.
	my $root = tempdir(DIR => dirname $source);

	_run(qw(scripts/copy-postgres pg_config), $root);
	_install_previous($source, $root);

	my $self = $class->SUPER::launch($name, %options,
		install_path => $root . dirname _run(qw(pg_config --bindir)));

	$self->{root} = $root;
	return $self;
}

sub install_new_files
{
	my ($self) = @_;

	for my $directory (_run(qw(pg_config --pkglibdir)),
		_run(qw(pg_config --sharedir)) . '/extension')
	{
		unlink glob "$self->{root}$directory/skgen*";
		for my $file (glob "$directory/skgen*")
		{
			copy($file, "$self->{root}$file") or croak "could not copy $file: $!";
		}
	}
	return;
}

1;
