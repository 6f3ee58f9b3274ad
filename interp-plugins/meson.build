plugin_includes = [public_includes, include_directories('.')]
plugin_common_sources = files('common/text.c')

# Each folder adds its sources under the plugin's name.
plugin_sources = {}
subdir('perl')
subdir('python')
subdir('v8')

built_in_plugins = []
if is_static
  sources = plugin_common_sources
  foreach name, own_sources : plugin_sources
    sources += own_sources
  endforeach
  built_in_plugins = static_library('plugins', sources, include_directories: plugin_includes)
  subdir_done()
endif

plugins = []
foreach name, sources : plugin_sources
  plugins += shared_module(
    name,
    sources + plugin_common_sources,
    name_prefix: '',
    include_directories: plugin_includes,
    gnu_symbol_visibility: 'hidden',
    # Every run loads every plugin, and pays for each segment and initializer.
    link_args: cc.get_supported_link_arguments('-nostartfiles', '-Wl,-z,noseparate-code'),
    install: true,
    install_dir: plugin_install_dir,
  )
endforeach
