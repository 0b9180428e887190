# Short programs that see only the public headers. Each checks its result, and takes no arguments.

function(ballast_add_composition name)
  ballast_add_program(example_${name} ${name}.cu)
  set_target_properties(example_${name} PROPERTIES
    INCLUDE_DIRECTORIES "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_test(NAME example_${name} COMMAND ${launch} $<TARGET_FILE:example_${name}>)
endfunction()

ballast_add_composition(shortest_paths)
ballast_add_composition(components)
ballast_add_composition(tree_batches)
