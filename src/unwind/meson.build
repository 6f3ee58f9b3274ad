core_sources += files(
  'cpu_' + cpu + '.c',
  'debug_frame.c',
  'eh_frame.c',
  'go_frame.c',
  'stack_search.c',
  'stepper.c',
  'unwind.c',
)
if cpu == 'x86_64'
  core_sources += files('epilogue_x86_64.c')
endif
