# By its header, since Debian's package config names /usr wherever it is unpacked.
find_path(doctest_folder doctest/doctest.h REQUIRED NO_CACHE)

add_library(test_main OBJECT support/main.cpp)
target_include_directories(test_main SYSTEM PUBLIC ${doctest_folder})

add_custom_target(tests)

# ballast_add_test(<name> <sources>...) builds test_<name> and runs it on the chosen device.
function(ballast_add_test name)
  ballast_add_program(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_main)
  add_dependencies(tests test_${name})
  add_test(NAME ${name} COMMAND ${launch} $<TARGET_FILE:test_${name}>)
  # doctest exits 0 when it ran nothing.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
endfunction()

# Ballast's kernels must not spill on sm_90. CUB's do, so this is for targets that hold none of them.
function(ballast_forbid_spills)
  if(emulate)
    foreach(target ${ARGN})
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills>)
    endforeach()
  endif()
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

ballast_forbid_spills(test_frontier_queue test_bfs_graphs test_bfs_policies)
add_subdirectory(aggregate)

# ballast_add_example_test(<name>) runs examples/<name>.sh on the example of that name.
function(ballast_add_example_test name)
  add_dependencies(tests example_${name})
  add_test(NAME example_${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/examples/${name}.sh
                                        ${launch} $<TARGET_FILE:example_${name}>)
endfunction()

ballast_add_example_test(aggregate)
ballast_add_example_test(bfs)
ballast_add_example_test(partition)
ballast_add_example_test(group_trees)
add_subdirectory(sharing)

add_test(NAME package
  COMMAND ${CMAKE_COMMAND} -E env CUDACXX=${CMAKE_CUDA_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR}
          bash ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${PROJECT_SOURCE_DIR}
          ${PROJECT_BINARY_DIR} "${CMAKE_CUDA_ARCHITECTURES}")
set_tests_properties(package PROPERTIES COST 1000)  # the longest, so it starts first
