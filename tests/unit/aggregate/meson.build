executable(
  'test_aggregate',
  'test_aggregate.c',
  include_directories: '../core',
  dependencies: [core, cmocka],
)
