plugin_sources += {
  'perl': files(
    'align.c',
    'contexts.c',
    'interpreter.c',
    'layout.c',
    'op.c',
    'pad.c',
    'place.c',
    'plugin.c',
    'report.c',
    'runtime.c',
    'sv.c',
    'thread.c',
    'values.c',
    'waits.c',
    'xs.c',
  ),
}
