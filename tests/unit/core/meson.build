foreach name : ['test_crew', 'test_merge', 'test_presentation', 'test_target']
  executable(name, name + '.c', dependencies: [core, cmocka])
endforeach
