# For each line of input, frees its sub and waits in a new one: gen_N, at gen_N.pl:N+1.
use strict;
$| = 1;

sub await_line { print "{}\n"; return scalar <STDIN> }

for (my $number = 1; ; $number++) {
    my $line = $number + 1;
    eval qq{#line $line "gen_$number.pl"\nsub gen_$number { my \$got = await_line(); \$got }};
    last unless main->can("gen_$number")->();
    delete $main::{"gen_$number"};
}
