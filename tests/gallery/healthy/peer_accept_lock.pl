# Net::Server's workers take turns to accept, and the others rest on a file lock.
use strict;
use warnings;
use IO::Socket::INET;
use parent 'Net::Server::PreFork';

sub run_n_children_hook { syswrite STDOUT, "{}\n"; return }

# The server can bind to it beside this socket, but the kernel gives it to nobody else.
my $reservation = IO::Socket::INET->new(LocalAddr => '127.0.0.1', ReuseAddr => 1);
my $port = $reservation->sockport;
main->run(host => '127.0.0.1', port => $port, ipv => 4, min_servers => 4, serialize => 'flock',
    lock_file => 'accept.lock', log_level => 0, no_client_stdout => 1);
