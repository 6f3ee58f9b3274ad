v8_unit_sources = plugin_sources['v8'] + files('fake_host.c')
plugin_unit_tests += {
  'test_v8_tables': files('test_tables.c') + v8_unit_sources,
  'test_v8_text': files('test_text.c') + v8_unit_sources,
}
