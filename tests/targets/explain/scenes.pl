# Perl programs that hang, or only look it.
use strict;
use warnings;
use threads;
use threads::shared;
use Fcntl qw(LOCK_EX);
use IPC::Open2;

sub announce { syswrite STDOUT, sprintf qq(["%s", "%s"]\n), shift, readlink '/proc/thread-self' }

my $arrived :shared = 0;

sub meet {
    lock $arrived;
    $arrived++;
    cond_broadcast $arrived;
    cond_wait $arrived while $arrived < 2;
}

sub transfer {
    my ($role, $first, $second) = @_;
    lock $$first;
    meet();
    announce($role);
    lock $$second;
}

sub shared_locks {
    my ($one, $other) :shared;
    my $debit = threads->create(\&transfer, 'debit', \$one, \$other);
    threads->create(\&transfer, 'credit', \$other, \$one);
    announce('main');
    $debit->join;
}

sub join_holding {
    my $ledger :shared;
    lock $ledger;
    my $worker = threads->create(sub { announce('worker'); lock $ledger; return });
    announce('main');
    $worker->join;
}

sub slow_thread {
    my $worker = threads->create(sub { announce('worker'); sleep 3000 });
    announce('main');
    $worker->join;
}

# Writes all of its input before it reads any output, so both pipes fill up.
sub filter {
    my $child = open2(my $from, my $to, 'cat');
    syswrite STDOUT, qq(["cat", "$child/task/$child"]\n);
    announce('main');
    print {$to} 'x' x 1_000_000;
}

sub flood {
    announce('child');
    print STDERR "warning: something is wrong\n" while 1;
}

sub want_flock {
    open my $file, '<', 'app.lock' or die $!;
    announce('child');
    flock $file, LOCK_EX;
}

sub doze {
    announce('child');
    sleep 3000;
}

main->can(shift)->();
