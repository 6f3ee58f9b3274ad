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

core_sources = files(
  'aggregate/groups.c',
  'aggregate/profile.c',
  'aggregate/schedule.c',
  'aggregate/stacks.c',
  'base/arena.c',
  'base/compression.c',
  'base/crew.c',
  'base/error.c',
  'base/file.c',
  'base/library.c',
  'base/progress.c',
  'base/table.c',
  'base/utf8.c',
  'capture/assemble.c',
  'capture/assemble_threads.c',
  'capture/capture.c',
  'capture/kernel_frames.c',
  'capture/native_frames.c',
  'capture/script_frames.c',
  'capture/supervisor.c',
  'capture/watchdog.c',
  'capture/worker.c',
  'cli/destination.c',
  'cli/inspect.c',
  'cli/operand.c',
  'cli/options.c',
  'cli/report.c',
  'cli/sample.c',
  'cli/saved.c',
  'cli/selection.c',
  'cli/targets.c',
  'elf/binary_file.c',
  'elf/build_id_store.c',
  'elf/debug_file.c',
  'elf/demangle.c',
  'elf/elf_file.c',
  'elf/export_filter.c',
  'elf/exports.c',
  'elf/libdw.c',
  'elf/modules.c',
  'elf/source_lines.c',
  'elf/symbols.c',
  'explain/calls.c',
  'explain/census.c',
  'explain/channels.c',
  'explain/children.c',
  'explain/deadlocks.c',
  'explain/descriptors.c',
  'explain/explain.c',
  'explain/family.c',
  'explain/file_locks.c',
  'explain/futexes.c',
  'explain/graph.c',
  'explain/inquiry.c',
  'explain/locks.c',
  'explain/multiplexers.c',
  'explain/sightings.c',
  'explain/sockets.c',
  'explain/sockets_inet.c',
  'explain/sockets_unix.c',
  'format/flame.c',
  'format/json.c',
  'format/json_fields.c',
  'format/json_groups.c',
  'format/json_read.c',
  'format/json_writer.c',
  'format/pen.c',
  'format/svg.c',
  'format/text.c',
  'format/text_frames.c',
  'format/text_groups.c',
  'format/text_hangs.c',
  'format/text_samples.c',
  'format/text_waits.c',
  'input/codec.c',
  'input/input.c',
  'input/lines.c',
  'input/records.c',
  'input/scratch.c',
  'input/tags.c',
  'plugin/host.c',
  'plugin/loader.c',
  'plugin/services_reading.c',
  'plugin/services_reporting.c',
  'snapshot/copy.c',
  'snapshot/merge.c',
  'snapshot/shortfalls.c',
  'snapshot/snapshot.c',
  'snapshot/view.c',
  'target/core.c',
  'target/core_command.c',
  'target/core_notes.c',
  'target/cpu_' + cpu + '.c',
  'target/denial.c',
  'target/kernel_stack.c',
  'target/live.c',
  'target/live_roll_call.c',
  'target/live_runners.c',
  'target/live_threads.c',
  'target/mapping.c',
  'target/page_cache.c',
  'target/prefetch.c',
  'target/procfs.c',
  'target/rank.c',
  'target/root.c',
  'target/signals.c',
  'target/stop_effect.c',
  'target/target.c',
  'target/tracer.c',
  'unwind/cpu_' + cpu + '.c',
  'unwind/debug_frame.c',
  'unwind/eh_frame.c',
  'unwind/stack_search.c',
  'unwind/stepper.c',
  'unwind/unwind.c',
)
if cpu == 'x86_64'
  core_sources += files('unwind/epilogue_x86_64.c', 'unwind/instruction_x86_64.c')
endif

core_includes = [public_includes, include_directories('.')]
core_library = static_library(
  'core',
  core_sources,
  include_directories: core_includes,
  dependencies: core_dependencies,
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
