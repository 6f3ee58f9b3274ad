# Calls back into Python from inside a sort, with its own account of its stack for the argument.
package Template;
use strict;

sub compare {
    my ($file, $line, @frames) = (__FILE__, __LINE__ + 5);
    for (my $level = 0; my @call = caller $level; $level++) {
        push @frames, qq(["$call[3]","$file",$line]);
        ($file, $line) = @call[1, 2];
    }
    return Billing::price_of('[' . join(',', @frames) . ']');
}

sub render { my @sorted = sort { compare() || 1 } 1, 2; return }
