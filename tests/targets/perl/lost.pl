# Parks above a native frame whose return address is overwritten; on a thread, if asked to.
use strict;
use threads;
use Account;
Account::load_callbacks();

sub inner { park('lost'); return }
sub outer { Callbacks::call_lost(\&inner); return }

$ARGV[0] ? threads->create(\&outer)->join : outer();
