plugin_includes = [public_includes, include_directories('.')]
plugin_common_sources = files('common/text.c')

# Each folder adds its sources under the plugin's name.
plugin_sources = {}
subdir('perl')
subdir('python')
subdir('v8')

plugins = []
foreach name, sources : plugin_sources
  plugins += shared_module(
    name,
    sources + plugin_common_sources,
    name_prefix: '',
    include_directories: plugin_includes,
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: plugin_install_dir,
  )
endforeach
