sources = files(
  'plugin.c',
  'runtime.c',
  'symbols.c',
  'tables.c',
  'threads.c',
)
