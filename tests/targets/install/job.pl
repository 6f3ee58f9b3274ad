# Prints its own stack and blocks.
use strict;
$| = 1;

sub own_stack {
    my @frames;
    for (my $level = 0; my @call = caller $level; $level++) {
        push @frames, sprintf '["%s", %d]', (caller $level + 1)[3] // '(main)', $call[2];
    }
    return '[' . join(', ', @frames) . "]\n";
}

sub inner { print own_stack(); my $line = <STDIN>; }
sub outer { inner(); return; }
outer();
