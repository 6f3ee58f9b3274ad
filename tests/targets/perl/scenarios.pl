# Parks in each of the scenarios that are named on the command line, one after the other.
use strict;
use utf8;
use Account;
BEGIN { Account::load_callbacks() }

our $scenario;
sub stop { park($scenario); return 0 }

package Tied {
    sub TIESCALAR { bless [$_[1]] }
    sub FETCH { $_[0][0]->(); return 1 }
}

package Number {
    use overload '+' => \&add, fallback => 1;
    sub add { $_[0][0]->(); return 1 }
}

package Guard {
    sub DESTROY { $_[0][0]->(); return }
}

package Child {
    our @ISA = 'Parent';
    sub Parent::inherited { main::stop(); return }
    sub AUTOLOAD { main::stop(); return }
}

sub plain {
    for my $round (1) {
        while (1) { stop(); last }
    }
}

sub anonymous { my $closure = sub { stop($_[0]); return }; $closure->(); return }
sub renamed { sub { local *__ANON__ = 'given_name'; stop(); return }->(); return }
sub method { Child->inherited; return }
sub autoload { Child->missing; return }
sub größe { stop(); return }
sub 名前 { größe(); return }
sub unicode { 名前(); return }
sub recursion { my $depth = shift || 0; $depth < 2 ? recursion($depth + 1) : stop(); return }
sub jump { goto &stop }
sub goto_sub { jump(); return }
sub lexical { eval 'use feature "lexical_subs"; no warnings; my sub inner { stop(); 1 } inner(); 1' }

sub optimised_statement {
    if ($scenario eq '') {
        die;
    }
    elsif ($scenario) {

        stop();
    }
    return;
}

sub line_directive { eval qq(#line 700 "template.tt"\nstop(); 1) }
sub eval_block { eval { stop(); 1 }; return }
sub eval_string { eval "\n\nstop(); 1"; return }
sub require_file { delete $INC{'Loaded.pm'}; require Loaded; return }
sub do_file { do 'Loaded.pm'; return }
sub use_module { delete $INC{'Loaded.pm'}; eval 'use Loaded; 1'; return }
sub try_block { eval 'use feature "try"; no warnings; try { stop() } catch ($e) { } 1' }
sub defer_block { eval 'use feature "defer"; no warnings; { defer { stop(); 1 } 1 } 1' }
sub class_method { eval 'use feature "class"; no warnings; class P { method m { main::stop(); 1 } } P->new->m; 1' }

format REPORT =
@<<
stop()
.
sub write_format { open REPORT, '>', '/dev/null'; write REPORT; return }

sub sort_block { my @sorted = sort { stop() || 1 } 1, 2; return }
sub sort_last_call { my @sorted = sort { stop() } 1, 2; return }
sub sort_last_eval { my @sorted = sort { eval { stop() } } 1, 2; return }
sub compare { stop(); return 0 }
sub sort_sub { my @sorted = sort compare 1, 2; return }
sub sort_then_tie { my @sorted = sort { tied_scalar() } 1, 2; return }
sub regex_block { 'a' =~ /a(?{ stop(); 1 })/; return }
sub substitution { (my $text = 'a') =~ s/a/stop()/e; return }

sub tied_scalar { tie my $value, 'Tied', $_[0] || \&stop; my $copy = $value; return 0 }
sub overloaded { my $sum = bless([$_[0] || \&stop], 'Number') + 1; return }
sub destructor { { my $guard = bless [$_[0] || \&stop], 'Guard' } return }
sub guarded { my $guard = bless [\&stop], 'Guard'; return }
sub destructor_on_return { guarded(); return }
sub thrower { my $guard = bless [\&stop], 'Guard'; die "expected\n" }
sub destructor_in_die { eval { Callbacks::call(\&thrower) }; return }
sub throw { die "expected\n" }
sub holds_guard {
    my $guard = bless [\&stop], 'Guard';
    throw();
}
sub destructor_after_throw { eval { holds_guard() }; return }
sub handler { stop(); return }
sub signal { local $SIG{USR1} = \&handler; kill USR1 => $$; my $next = 1; return }
sub die_hook { local $SIG{__DIE__} = \&handler; eval { die }; return }
sub warn_hook { local $SIG{__WARN__} = \&handler; warn; return }
sub catcher { eval { stop(); 1 }; return }
sub eval_in_tie { tied_scalar(\&catcher); return }
sub after_catch { eval { die }; overloaded(); return }
sub tie_after_eval { tied_scalar(\&after_catch); return }

sub immediate_signal {
    require POSIX;
    POSIX::sigaction(POSIX::SIGUSR2(), POSIX::SigAction->new(\&handler));
    kill USR2 => $$;
    return;
}

sub xs_call { Callbacks::call(\&stop); return }
sub xs_trapped { Callbacks::call_trapped(\&stop); return }
sub xs_method { Callbacks::call_method('inherited', 'Child'); return }
sub xs_eval { Callbacks::evaluate('stop(); 1'); return }
sub xs_calls_xs { Callbacks::call(\&Callbacks::call, \&stop); return }
sub xs_method_is_xs { Callbacks::call_method('call', bless sub { stop(); 1 }, 'Callbacks'); return }
sub xs_trapped_xs { Callbacks::call_trapped(\&Callbacks::call, \&stop); return }
sub to_xs { @_ = \&stop; goto &Callbacks::call }
sub goto_xs { Callbacks::call(\&to_xs); return }
sub multicall { Callbacks::multicall(\&handler); return }
sub idle_block { 1 }
sub multicall_between { Callbacks::multicall(\&idle_block, \&stop); return }
sub list_util { require List::Util; List::Util::first(\&handler, 1); return }

sub own_loop { Callbacks::replace_loop(); Callbacks::call(\&tied_scalar); return }

sub xs_blocks {
    Account::report($scenario, __LINE__ + 1);
    Callbacks::block();
    return;
}

sub blocks_in_last_eval {
    my @sorted = sort { eval { Account::report($scenario, __LINE__); Callbacks::block(); 1 } } 1, 2;
    return;
}

sub in_sort { my @sorted = sort { tied_scalar(\&in_tie) || 1 } 1, 2; return }
sub in_tie { overloaded(\&in_overload); return }
sub in_overload { destructor(\&signal); return }
sub everything { Callbacks::multicall(\&in_sort); return }

my $callbacks_left = 3000;
sub deep_callbacks { --$callbacks_left ? Callbacks::call(\&deep_callbacks) : stop(); return }

our $survivor;
my $ending;
sub end_block { $ending = 1 }
END { stop($scenario = 'end_block') if $ending }
sub last_stop { $scenario = 'global_destruction'; stop(); return }
sub global_destruction { $survivor = bless [], 'Survivor' }
sub Survivor::DESTROY { last_stop(); return }

BEGIN { stop($scenario = shift @ARGV) if $ARGV[0] eq 'begin_block' }
for my $name (@ARGV) {
    $scenario = $name;
    main->can($name)->();
}
