use strict;
use utf8;
use Account;

my $file_scope = 'outer';

package Tied { sub TIESCALAR { bless [] } sub TIEHASH { bless [] } sub FETCH { 1 } }

sub values_of_each_kind {
    my ($undefined, $negative, $largest) = (undef, -42, ~0);
    my ($fraction, $infinite) = (1 / 3, 9**9**9);
    my $printed_fraction = "" . (1 / 3);
    my ($true, $false) = (!!1, !!0);
    my ($empty, $escapes, $bytes) = ('', qq(a"\$\n\0\e), "\xff\xe9");
    my $größe = 'snow ☃';
    my $long = 'x' x 1_000_000;
    my @list = (1, 'two', [3]);
    my @sparse;
    $sparse[2] = 1;
    my @many = 1 .. 100_000;
    my %table = (b => 2, a => {c => undef}, 'x y' => \1);
    my %large = map { $_ => 1 } 1 .. 50_000;
    my $cycle = [];
    push @$cycle, $cycle;
    my $loop;
    $loop = \$loop;
    my $object = bless {name => 'db', peer => bless({deep => 1}, 'Peer')}, 'My::Handle';
    my ($code, $glob, $pattern) = (\&values_of_each_kind, \*STDOUT, qr/a+b/i); my $route = bless qr/x/, 'Route';
    tie my $tied, 'Tied';
    tie my %tied, 'Tied';
    my $instance = $] < 5.038 ? undef : eval q{
        use feature 'class';
        no warnings;
        class Base { field $id = 7; }
        class Point :isa(Base) { field $x :param; field @tags = ('a'); }
        Point->new(x => 1);
    };
    our $global = 1;
    my $shadowed = 'hidden';
    { my $gone = 1 }
    {
        my $shadowed = 'visible';
        park('locals');
    }
    my $later = 1;
}

sub recurse {
    my ($level) = @_;
    return recurse($level + 1, 'again') if $level < 2;
    my $captured = 'cell';
    my $closure = sub {
        my $before = $captured;
        eval {
            my $inside = 'block';
            eval 'my $compiled = 5; values_of_each_kind(); 1';
        };
        return;
    };
    $closure->();
    return;
}

recurse(1);
