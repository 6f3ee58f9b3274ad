use strict;
use warnings;
use IPC::Open3;
use Symbol;
use Test::More tests => 1;

my $child = open3(my $in, my $out, my $errors = gensym, 'sh', '-c', 'echo $$ >ready; exec seq 99999 >&2');
my $answer = <$out>;    # <- here
ok $answer;
