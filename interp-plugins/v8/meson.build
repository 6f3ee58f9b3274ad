cc.has_header('jsmn.h', required: true)

plugin_sources += {
  'v8': files(
    'builtins.c',
    'calls.c',
    'code.c',
    'cpu_' + host_machine.cpu_family() + '.c',
    'cursor.c',
    'deno.c',
    'hangs.c',
    'heap.c',
    'layout.c',
    'lines.c',
    'map_files.c',
    'names.c',
    'natives.c',
    'optimized.c',
    'plugin.c',
    'releases.c',
    'scripts.c',
    'source_map.c',
    'stack.c',
    'strings.c',
    'tables.c',
    'translation.c',
    'walk.c',
  ),
}
