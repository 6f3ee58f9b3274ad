# For embed.c: three interpreters, two of them on one thread.
use strict;
use Account;

sub on_thread { Account::report("on_thread", __LINE__); sleep }
sub callback { park('nested'); return }
sub nested { Callbacks::call(\&callback); return }
sub enter { Embed::guest('nested'); return }

Embed::guest_thread('on_thread');
# Perl's start-up is not safe to run on two threads at once.
sysread STDIN, my $byte, 1;
enter();
