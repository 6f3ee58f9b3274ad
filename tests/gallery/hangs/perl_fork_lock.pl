# A child needs a lock that another thread held at the fork.
# verdict: stuck
# cause: fork
# says: the lock on %cache held by a thread that fork\(\) left behind
use strict;
use warnings;
use threads;
use threads::shared;

my %cache : shared;
pipe my $taken, my $tell or die "pipe: $!";
threads->create(sub { lock %cache; syswrite $tell, '.'; sleep 3600 })->detach;
sysread $taken, my $byte, 1;
my $child = fork // die "fork: $!";
if (!$child) {
    syswrite STDOUT, "{}\n";
    lock %cache;    # <- here
    exit;
}
waitpid $child, 0;
