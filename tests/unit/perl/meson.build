plugin_unit_tests += {
  'test_perl_align': files('test_align.c', '../../../interp-plugins/perl/align.c'),
}
