# Starman's workers take turns at a file lock, for more clients than there are workers.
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

sub begin {
    for (1 .. 4) {
        next if fork;
        readline request() while 1;
    }
    syswrite STDOUT, "{}\n";
    return;
}

sub respond {
    open my $sessions, '>>', 'sessions.lock' or die "open: $!";
    flock $sessions, LOCK_EX;
    select undef, undef, undef, 0.005;
    return [200, [], ['hello']];
}

Plack::Loader->load('Starman', listen => ["127.0.0.1:$port"], workers => 3, server_ready => \&begin)
    ->run(\&respond);
