# A child hands its work to a thread that only its parent has.
# verdict: stuck
# cause: fork
# says: forked from one with threads
use strict;
use warnings;
use threads;
use Thread::Queue;

# Until then it may have a lock, which the child would wait for instead.
sub worker_sleeps {
    my ($worker) = grep { !m{/$$\z} } glob "/proc/$$/task/*";
    open my $stat, '<', "$worker/stat" or die "open: $!";
    return <$stat> =~ /\) S /;
}

my ($requests, $replies) = map { Thread::Queue->new } 1 .. 2;
threads->create(sub { $replies->enqueue($requests->dequeue) while 1 })->detach;
$requests->enqueue('from the parent');
$replies->dequeue;
threads->yield until worker_sleeps;
my $child = fork // die "fork: $!";
if (!$child) {
    syswrite STDOUT, "{}\n";
    $requests->enqueue('from the child');
    $replies->dequeue;    # <- here
    exit;
}
waitpid $child, 0;
