# Short programs that see only the public headers. Each checks its result, and takes no arguments.

add_custom_target(compositions)

# ballast_add_composition(<name> <libraries>...) builds and tests example_<name>.
function(ballast_add_composition name)
  ballast_add_program(example_${name} ${name}.cu)
  set_target_properties(example_${name} PROPERTIES
    INCLUDE_DIRECTORIES "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_dependencies(compositions example_${name})
  add_test(NAME example_${name} COMMAND ${launch} $<TARGET_FILE:example_${name}>)
endfunction()

ballast_add_composition(shortest_paths)
ballast_add_composition(components)
ballast_add_composition(queue_and_allocator)
ballast_add_composition(tree_batches)
ballast_add_composition(own_partitioner ballast::qr)
ballast_add_composition(pipeline ballast::qr)

option(BALLAST_MPI "Build the example that mines on MPI ranks" OFF)
if(BALLAST_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  ballast_add_composition(mpi_shards MPI::MPI_CXX)
  foreach(ranks 2 3)
    add_test(NAME example_mpi_shards_on_${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} ${launch}
              $<TARGET_FILE:example_mpi_shards>)
    set_tests_properties(example_mpi_shards_on_${ranks} PROPERTIES
      FAIL_REGULAR_EXPRESSION "ranks: 1")
  endforeach()
endif()
