# Starman's workers wait for connections.
use strict;
use warnings;
use IO::Socket::INET;
use Plack::Loader;

# The server can bind to it beside this socket, but the kernel gives it to nobody else.
my $reservation = IO::Socket::INET->new(LocalAddr => '127.0.0.1', ReuseAddr => 1);
my $port = $reservation->sockport;

sub begin { syswrite STDOUT, "{}\n"; return }

sub respond { return [200, [], ['hello']] }

Plack::Loader->load('Starman', listen => ["127.0.0.1:$port"], workers => 3, server_ready => \&begin)
    ->run(\&respond);
