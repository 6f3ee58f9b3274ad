kit = static_library(
  'pyperlstack-kit',
  files('cursor.c', 'layout.c', 'strings.c', 'text.c', 'threads.c', 'values.c', 'x86.c'),
  include_directories: plugin_includes,
  gnu_symbol_visibility: 'hidden',
  implicit_include_directories: false, # strings.h would hide the C library's
  pic: true,
  install: not is_static,
)

if not is_static
  install_headers(
    'cursor.h', 'layout.h', 'layout_table.h', 'lists.h', 'memory.h', 'strings.h', 'text.h',
    'threads.h', 'values.h', 'x86.h',
    subdir: 'pyperlstack' / 'kit',
  )
  import('pkgconfig').generate(
    kit,
    description: 'What every runtime plugin of pyperlstack needs',
    subdirs: ['.', 'pyperlstack'],
  )
endif
