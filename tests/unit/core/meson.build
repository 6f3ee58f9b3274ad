foreach name : [
  'test_core_file', 'test_merge', 'test_parallel', 'test_presentation', 'test_procfs',
  'test_roster', 'test_sampling', 'test_services', 'test_target',
]
  executable(name, name + '.c', dependencies: [core, cmocka])
endforeach
