# Counts repeated keys of one keyspace, across crashes and copies.
#
# The oracle learns of a key from a client that saw its draw committed, or from
# a row that holds it.  Rows are in a table named like the keyspace, and have a
# random tag, so one row met twice differs from two rows with one key.  A client
# reports only the keys that it does not store.
package Skgen::Oracle;

use strict;
use warnings FATAL => 'all';

use Carp;
use List::Util qw(head);
use Test::More;

my %CONVERSIONS = (
	adopted => q{SELECT skgen_adopt('%s', 'key')},
	attached => q{
		ALTER TABLE %1$s ALTER key DROP DEFAULT;
		SELECT skgen_attach('%1$s', 'key', '%1$s')});

sub new
{
	my ($class, $keyspace) = @_;

	return bless { keyspace => $keyspace, holder => {}, repeated => {} }, $class;
}

# Create a keyspace and its table.  The option "layout" holds further arguments
# of skgen_create, and "kind" may be adopted or attached; the others say where to
# connect.  No index starts with the key, or a probe would hide a lost offset.
sub create
{
	my ($class, $server, $keyspace, %options) = @_;
	my $arguments = join ', ', "'$keyspace'", $options{layout} // ();

	$server->sql(
		"SELECT skgen_create($arguments);
		 CREATE TABLE $keyspace (
			 key bigint NOT NULL DEFAULT skgen_next('$keyspace', 0),
			 tag uuid PRIMARY KEY DEFAULT gen_random_uuid())", %options);
	$server->sql(sprintf($CONVERSIONS{ $options{kind} }, $keyspace), %options)
	  if $options{kind};
	return $class->new($keyspace);
}

# An oracle for a copy of the database that goes its own way from here.
sub branch
{
	my ($self) = @_;
	my $branch = ref($self)->new($self->{keyspace});

	$branch->{$_} = { %{ $self->{$_} } } for qw(holder repeated);
	return $branch;
}

sub key_count
{
	my ($self) = @_;

	return scalar keys %{ $self->{holder} };
}

sub _record
{
	my ($self, $key, $holder) = @_;

	croak "\"$key\" is not a key" if $key !~ /^-?\d+$/;
	$self->{repeated}{$key} = 1 if ($self->{holder}{$key} //= $holder) ne $holder;
	return;
}

# Record keys that a client saw committed, as numbers or as psql's output.
sub saw
{
	my ($self, @output) = @_;

	$self->_record($_, 'draw ' . ++$self->{draws}) for map { split ' ' } @output;
	return;
}

sub read_rows
{
	my ($self, $server, %options) = @_;

	$self->_record(split /\|/)
	  for split /\n/, $server->sql("SELECT key, tag FROM $self->{keyspace}", %options);
	return;
}

# Draw from each partition that holds a known key.  A known key that is not
# below the one drawn has come back or is about to.
sub _probe
{
	my ($self, $server, %options) = @_;
	my ($start, $size) = split /\|/, $server->sql(
		"SELECT starting_value, partition_size
		 FROM skgen_keyspaces WHERE keyspace = '$self->{keyspace}'", %options);
	my %keys_of;

	croak "keyspace $self->{keyspace} is missing" if !defined $start;
	for my $key (grep { $_ > $start } keys %{ $self->{holder} })
	{
		use integer;
		push @{ $keys_of{ ($key - $start - 1) / $size } }, $key;
	}

	my $partitions = join ',', @{ $options{partitions} // [ keys %keys_of ] };
	my %next_key = split /[|\n]/, $server->sql(
		"SELECT p, skgen_next('$self->{keyspace}', p)
		 FROM unnest('{$partitions}'::bigint[]) p", %options);

	while (my ($partition, $next) = each %next_key)
	{
		$self->{repeated}{$_} = 1 for grep { $_ >= $next } @{ $keys_of{$partition} };
		$self->saw($next);
	}
	return;
}

# Test that no key has been drawn twice, nor would be if this server went on.
# The option "partitions" lists those to draw from, where not all are allowed.
sub no_repeats
{
	my ($self, $server, $name, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$self->read_rows($server, %options);
	croak "no keys to judge in \"$name\"" if !$self->key_count;
	$self->_probe($server, %options);

	my @repeated = sort { $a <=> $b } keys %{ $self->{repeated} };

	note $self->key_count . ' keys known';
	return is(scalar @repeated, 0, "no repeated key: $name")
	  || diag 'the first are ' . join ', ', head 5, @repeated;
}

1;
