use strict;
use warnings;
use IPC::Open3;
use Symbol;
use Test::More tests => 1;

my $command = 'echo $PPID >ready; seq 999999 >&2; echo done';
open3(my $in, my $out, my $errors = gensym, 'sh', '-c', $command);
my $answer = <$out>;    # <- here
ok $answer;
