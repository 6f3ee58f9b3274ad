# Every thread reports its stack and then blocks in a way of its own.
use strict;
use threads;
use threads::shared;
use Thread::Queue;
use Thread::Semaphore;
use Account;

my ($first, $second, $flag, $later, $retaken, $steps) :shared = (0) x 6;
my %registry :shared = (jobs => 3);
my $queue = Thread::Queue->new;
my $semaphore = Thread::Semaphore->new(0);
my $object = shared_clone({});

sub step { lock $steps; $steps++; cond_broadcast $steps }
sub await_steps { lock $steps; cond_wait $steps until $steps >= $_[0] }

sub takes_first {
    lock $first;
    step();
    await_steps(3);
    Account::report('takes_first', __LINE__ + 1);
    lock $second;
}

sub takes_second {
    lock $second;
    step();
    await_steps(3);
    Account::report('takes_second', __LINE__ + 1);
    lock $first;
}

sub holder {
    lock %registry;
    lock $object;
    step();
    my $seen = \%registry;
    my @sorted = sort { park('holder') } 1, 2;
}

sub wants_hash {
    await_steps(3);
    Account::report('wants_hash', __LINE__ + 1);
    lock %registry;
}

sub wants_object {
    await_steps(3);
    Account::report('wants_object', __LINE__ + 1);
    lock $object;
}

sub condition {
    lock $flag;
    Account::report('condition', __LINE__ + 1);
    cond_wait $flag;
}

sub timed_condition {
    lock $later;
    Account::report('timed_condition', __LINE__ + 1);
    cond_timedwait $later, time + 86400;
}

sub signalled {
    lock $retaken;
    $retaken = 1;
    Account::report('signalled', __LINE__ + 1);
    cond_wait $retaken;
}

sub signaller {
    while (1) {
        threads->yield;
        lock $retaken;
        next unless $retaken;
        cond_signal $retaken;
        park('signaller');
    }
}

sub consumer { Account::report('consumer', __LINE__); $queue->dequeue }
sub limited { Account::report('limited', __LINE__); $semaphore->down }

my @threads = map { threads->create($_) } qw(takes_first takes_second holder wants_hash
    wants_object condition timed_condition signalled signaller consumer limited);
Account::report('main', __LINE__ + 1);
$threads[0]->join;
