# Never rests, and is always in some callback or on its way to one.
use strict;
use Account;
BEGIN { Account::load_callbacks() }

sub Tied::TIESCALAR { bless [], 'Tied' }
sub Tied::FETCH { leaf(); return 1 }
sub Guard::DESTROY { leaf(); return }
sub leaf { my $sum = 1 + @_; return $sum }
sub in_call { tie my $value, 'Tied'; my $copy = $value; return }
sub in_block { Callbacks::call(\&in_call); return }
sub in_sort { my $guard = bless [], 'Guard'; return 0 }
sub round { Callbacks::multicall(\&in_block); my @sorted = sort { in_sort() } 1, 2; return }

my $ready;
round() while $ready ||= syswrite STDOUT, "{}\n";
