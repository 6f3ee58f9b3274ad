foreach name : ['test_deadlocks', 'test_graph']
  executable(name, name + '.c', dependencies: [core, cmocka])
endforeach
