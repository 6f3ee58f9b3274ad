package Loaded;
my $loading = 'module';
main::park($main::scenario);
1;
