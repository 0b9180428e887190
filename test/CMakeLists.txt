# By its header, since Debian's package config names /usr wherever it is unpacked.
find_path(doctest_folder doctest/doctest.h REQUIRED NO_CACHE)

find_package(Threads REQUIRED)

add_library(test_main OBJECT support/main.cpp support/profiler.cpp)
target_include_directories(test_main PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(test_main SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(test_main PUBLIC Threads::Threads)
target_include_directories(test_main SYSTEM PUBLIC ${doctest_folder})

add_custom_target(tests)
add_dependencies(tests compositions)

# ballast_add_test(<name> <sources>...) builds test_<name> and runs it on the chosen device.
function(ballast_add_test name)
  ballast_add_program(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_main)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_dependencies(tests test_${name})
  add_test(NAME ${name} COMMAND ${launch} $<TARGET_FILE:test_${name}>)
  # doctest exits 0 when it ran nothing.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
endfunction()

add_subdirectory(emulator)
add_subdirectory(io)

ballast_add_test(core core/env.cu core/graph_helpers.cu)
ballast_add_test(frontier_queue frontier/queue.cu)
ballast_add_test(bfs_graphs bfs/graphs.cu)
ballast_add_test(bfs_calls bfs/calls.cu)
ballast_add_test(bfs_policies bfs/policies.cu)
ballast_add_test(partition_device partition/device.cu)
add_subdirectory(partition)
add_subdirectory(qr)
add_subdirectory(allocator)
add_subdirectory(fpgrowth)
add_subdirectory(aggregate)
add_subdirectory(sharing)

# ballast_add_example_test(<name>) runs examples/<name>.sh on the example of that name.
function(ballast_add_example_test name)
  add_dependencies(tests example_${name})
  add_test(NAME example_${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/examples/${name}.sh
                                        ${launch} $<TARGET_FILE:example_${name}>)
endfunction()

foreach(name aggregate bfs fpgrowth group_trees partition place_job qr schedule_jobs share_accelerator)
  ballast_add_example_test(${name})
endforeach()

add_subdirectory(adoption)
