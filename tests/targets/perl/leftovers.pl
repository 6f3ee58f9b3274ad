# Calls the named sub over and over. Most leave a context behind, call getppid for a debugger to
# stop at, and push another context in the same place on their way to arrive().
use strict;
use Account;
BEGIN { Account::load_callbacks() }

sub arrive { return 1 }
sub Guard::DESTROY { return 1 }
sub destroy { my $guard = bless [], 'Guard'; undef $guard; return }

format STDERR =
.

sub after_eval { eval { 1 + @_ }; getppid; arrive(); return }
sub after_format { write STDERR; getppid; arrive(); return }

sub again { $_[0] or return; getppid; arrive(); return }
sub after_same_sub { for my $once (1) { again(0) } again(1); return }

sub multicall { getppid; Callbacks::multicall(\&arrive); return }
sub after_destructor { destroy(); multicall(); return }
sub after_inner_destructor { Callbacks::call_trapped(\&destroy); multicall(); return }
sub after_outer_destructor { destroy(); Callbacks::call_trapped(\&multicall); return }

sub compiles { getppid; eval '1'; return }

sub slow_pattern { qr/^(?{ 1 + @_ })a*a*a*a*a*[bc]/ }
sub matches { ('a' x 10_000) =~ slow_pattern(); return }

sub throw { getppid; die [] }
sub pass_on { throw(); return }
sub exception { eval { pass_on() }; arrive(); return }

eval <<'PERL';
use feature 'defer';
no warnings;
sub defer_after_eval { { defer { arrive() } eval { 1 + @_ }; getppid } return }
PERL

my ($scene, $ready) = main->can(shift);
$scene->() while $ready ||= syswrite STDOUT, "{}\n";
