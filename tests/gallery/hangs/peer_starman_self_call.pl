# Each request to Starman makes another to it, until no worker is left to accept one.
# verdict: deadlock|starved
# cause: pool
# says: not yet accepted by the server on 127.0.0.1
use strict;
use warnings;
use IO::Socket::INET;
use Plack::Loader;

# The server can bind to it beside this socket, but the kernel gives it to nobody else.
my $reservation = IO::Socket::INET->new(LocalAddr => '127.0.0.1', ReuseAddr => 1);
my $port = $reservation->sockport;

sub ask {
    my $connection = IO::Socket::INET->new("127.0.0.1:$port");
    print {$connection} "GET / HTTP/1.0\r\n\r\n";
    return $connection;
}

sub begin { close ask(); syswrite STDOUT, "{}\n"; return }

Plack::Loader->load('Starman', listen => ["127.0.0.1:$port"], workers => 3, server_ready => \&begin)
    ->run(sub { [200, [], [scalar readline ask()]] });    # <- here
