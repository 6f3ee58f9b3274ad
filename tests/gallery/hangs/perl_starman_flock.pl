# One worker of Starman keeps a file lock while it retries, and the others queue for it.
# verdict: waiting
# cause: holder
# says: 2 processes .* exclusive flock on .*sessions.lock
# says: is in main::charge
use strict;
use warnings;
use Fcntl 'LOCK_EX';
use IO::Socket::INET;
use Plack::Loader;

# The server can bind to it beside this socket, but the kernel gives it to nobody else.
my $reservation = IO::Socket::INET->new(LocalAddr => '127.0.0.1', ReuseAddr => 1);
my $port = $reservation->sockport;

sub request {
    my $connection = IO::Socket::INET->new("127.0.0.1:$port") or die "connect: $!";
    print {$connection} "GET / HTTP/1.0\r\n\r\n";
    return $connection;
}

sub begin { close request() for 1 .. 3; syswrite STDOUT, "{}\n"; return }

sub charge { sleep 2 until -e 'gateway.up'; return }

sub respond {
    open my $sessions, '>>', 'sessions.lock' or die "open: $!";
    flock $sessions, LOCK_EX;    # <- here
    charge();
    return [200, [], ['paid']];
}

Plack::Loader->load('Starman', listen => ["127.0.0.1:$port"], workers => 3, server_ready => \&begin)
    ->run(\&respond);
