configure_file(input: '../../data/unread_runtimes.inc', output: 'unread_runtimes.inc', copy: true)

core_sources += files(
  'build_snapshot.c',
  'build_threads.c',
  'build_waits.c',
  'capture.c',
  'kept_stacks.c',
  'kernel_frames.c',
  'libc_frames.c',
  'native_frames.c',
  'sampled_stacks.c',
  'script_frames.c',
  'supervisor.c',
  'time_limit.c',
  'unread_runtimes.c',
  'worker.c',
)
