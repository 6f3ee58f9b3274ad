package Loaded;
main::park($main::scenario);
1;
