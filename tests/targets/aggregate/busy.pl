# Computes a dozen calls deep. For each line of input, says how many rounds it has done.
use strict;
$| = 1;

sub work {
    my ($depth) = @_;
    return work($depth - 1) + 1 if $depth;
    my $total = 0;
    $total += $_ * $_ % 7 for 1 .. 20000;
    return $total;
}

vec(my $input, fileno STDIN, 1) = 1;
for (my $rounds = 0; ; $rounds++) {
    if (select(my $ready = $input, undef, undef, 0) > 0) {
        sysread STDIN, my $byte, 1 or last;
        print "$rounds\n";
    }
    work(12);
}
