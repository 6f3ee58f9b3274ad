# A target's own account of its stack. It needs no compiled module, so miniperl can run it.
package Account;
use strict;

sub quoted {
    my ($text) = @_;
    $text =~ s/([^ !#-\[\]-~])/sprintf '\\u%04x', ord $1/ge;
    return qq("$text");
}

# Prints the stack of the calling sub, which is about to block at the given line.
sub report {
    my ($name, $line) = @_;
    my $file = (caller 0)[1];
    my @frames;
    for (my $level = 1; ; $level++) {
        my @call = (caller $level)[1, 2];
        # For a format, caller gives the format itself in place of its name, and copying that dies.
        my $function = !defined $call[0]                     ? '(main)'
                     : ref \((caller $level)[3]) eq 'FORMAT' ? 'main::REPORT'
                     :                                         (caller $level)[3];
        push @frames, sprintf '[%s,%s,%d]', quoted($function), quoted($file), $line;
        last unless defined $call[0];
        ($file, $line) = @call;
    }
    my ($tid) = readlink('/proc/thread-self') =~ /(\d+)$/;
    syswrite STDOUT, sprintf qq({"name":"%s","tid":%d,"frames":[%s]}\n), $name, $tid, join ',', @frames;
}

# Reports, and blocks until the test sends a newline.
sub main::park {
    report($_[0], __LINE__ + 1);
    sysread STDIN, my $byte, 1 or kill KILL => $$;
    return 1;
}

# An embedding program has the subs of callbacks.c built in.
sub load_callbacks {
    return if defined &Callbacks::call;
    require DynaLoader;
    my $library = DynaLoader::dl_load_file($ENV{CALLBACKS}, 0) or die DynaLoader::dl_error();
    DynaLoader::dl_install_xsub('Callbacks::install',
        DynaLoader::dl_find_symbol($library, 'install_callbacks'))->();
}

1;
