python_sources = meson.project_source_root() / 'interp-plugins' / 'python'
foreach part : ['layout', 'numbers', 'tables', 'version']
  plugin_unit_tests += {
    'test_python_' + part: files('test_' + part + '.c', python_sources / part + '.c'),
  }
endforeach
