project(
  'pyperlstack',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
    '-fstack-protector-strong',
  ),
  language: 'c',
)

# Binding at start costs less than binding once in the program and again in its worker.
add_project_link_arguments('-Wl,-z,now', language: 'c')

public_includes = include_directories('include')
plugin_install_dir = get_option('libdir') / 'pyperlstack'
is_static = get_option('static')
if is_static
  add_project_arguments('-DPPS_BUILT_IN', language: 'c')
endif

subdir('interp-plugins')
subdir('src')
subdir('data')
install_man('man/pyperlstack.1', 'man/pyperlstack-json.5')
if not is_static
  install_man('man/pyperlstack-plugin.3')
  install_headers('include/pyperlstack/plugin.h', subdir: 'pyperlstack')
  import('pkgconfig').generate(
    name: 'pyperlstack',
    description: 'The interface for runtime plugins of pyperlstack',
    variables: {'plugindir': '${prefix}' / plugin_install_dir},
  )
  subdir('tests/unit')
  subdir('tests/fuzz')
endif
