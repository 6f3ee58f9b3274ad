cpu = host_machine.cpu_family()

# The way from the program to its plugins, so that an installation can be moved.
program_dir = get_option('prefix') / get_option('bindir')
plugins_from_program = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', program_dir,
  get_option('prefix') / plugin_install_dir,
  check: true,
).stdout().strip()

config = configuration_data()
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('INSTALLED_PROGRAM_DIRECTORY', program_dir)
config.set_quoted('PLUGINS_FROM_PROGRAM_DIRECTORY', plugins_from_program)
plugin_list = ''
foreach name : plugin_sources.keys()
  plugin_list += ' X(' + name + ')'
endforeach
config.set('BUILT_IN_PLUGINS(X)', plugin_list)
configure_file(output: 'config.h', configuration: config)

# The flame graph's style sheet and script, as C strings.
svg_page = configuration_data()
foreach macro, file : {'SVG_PAGE_CSS': 'format/svg_page.css', 'SVG_PAGE_JS': 'format/svg_page.js'}
  text = import('fs').read(file).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  svg_page.set(macro, '"' + text + '"')
endforeach
configure_file(output: 'svg_page.h', configuration: svg_page)

core_dependencies = [
  dependency('libelf', static: is_static),
  dependency('libunwind-generic', static: is_static),
  dependency('threads'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('dl', required: false),
  cc.find_library('rt', required: false),
]
# These are loaded on first use (base/library.h), so only their headers are needed here.
foreach name : ['jansson', 'libdw', 'libdebuginfod', 'liblz4', 'liblzma', 'libzstd', 'zlib']
  if not is_static
    core_dependencies += dependency(name).partial_dependency(compile_args: true, includes: true)
  elif name != 'libdebuginfod'
    core_dependencies += dependency(name, static: true)
  endif
endforeach

# Each room adds its sources.
core_sources = []
subdir('aggregate')
subdir('base')
subdir('capture')
subdir('cli')
subdir('death')
subdir('diagnose')
subdir('dump')
subdir('elf')
subdir('format')
subdir('input')
subdir('plugin')
subdir('proc')
subdir('run')
subdir('snapshot')
subdir('syscalls')
subdir('target')
subdir('trace')
subdir('unwind')
subdir('waits')

core_includes = [include_directories('.'), plugin_includes]
core_library = static_library(
  'core',
  core_sources,
  include_directories: core_includes,
  dependencies: core_dependencies,
  link_with: kit, # for its decoder of instructions
)
core = declare_dependency(
  link_with: core_library,
  include_directories: core_includes,
  dependencies: core_dependencies,
)

pyperlstack = executable(
  'pyperlstack',
  'cli/main.c',
  dependencies: core,
  # Whole, so that a name which a plugin defines too is an error.
  link_whole: is_static ? [core_library, built_in_plugins] : [],
  link_args: is_static ? ['-static'] : [],
  install: true,
)
