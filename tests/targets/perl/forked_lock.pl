# The child of a fork() waits for a lock whose holder was not copied.
use strict;
use threads;
use threads::shared;
use Account;

my $resource :shared;
pipe my $taken, my $announce or die;
threads->create(sub { lock $resource; syswrite $announce, 'x'; sleep });
sysread $taken, my $byte, 1;
sleep if fork;
Account::report('child', __LINE__ + 1);
lock $resource;
