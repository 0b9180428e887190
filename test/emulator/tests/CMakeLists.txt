find_package(Threads REQUIRED)

# These hold on hardware too, where they check what the emulator takes a GPU to do.
ballast_add_test(emulator_instructions instructions.cu)
target_compile_options(test_emulator_instructions PRIVATE --extended-lambda)
ballast_add_test(emulator_threads threads.cu tensor_cores.cu)
ballast_add_test(emulator_libraries libraries.cu)
if(LAPACK_FOUND OR NOT emulate)
  ballast_add_test(emulator_blas blas.cu)
  target_link_libraries(test_emulator_blas PRIVATE ballast::qr)
endif()
ballast_add_test(emulator_runtime runtime.cu)
target_link_libraries(test_emulator_runtime PRIVATE Threads::Threads)

# add_emulated_program(<name> <architecture> <source>) builds a program for the emulator, whether
# or not there is a GPU.
function(add_emulated_program name architecture source)
  ballast_add_program(${name} ${source})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${architecture})
  add_dependencies(${name} ballast_emulator)
endfunction()

set(library $<TARGET_FILE:ballast_emulator>)

add_emulated_program(test_emulator_counts 90 counts.cu)
target_link_libraries(test_emulator_counts PRIVATE test_main)
add_test(NAME emulator_counts COMMAND env LD_PRELOAD=${library} $<TARGET_FILE:test_emulator_counts>)

add_emulated_program(emulator_faults 90 faults.cu)
target_compile_options(emulator_faults PRIVATE -lineinfo -UNDEBUG --default-stream=per-thread)
add_emulated_program(emulator_no_ptx 90-real no_ptx.cu)
add_test(NAME emulator_faults
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh ${library} $<TARGET_FILE:emulator_faults>
          $<TARGET_FILE:emulator_no_ptx>)

add_dependencies(tests test_emulator_counts emulator_faults emulator_no_ptx)

# Built only on request; docs/emulator.md has the command and the results.
add_emulated_program(emulator_speed 90 speed.cu)
set_target_properties(emulator_speed PROPERTIES EXCLUDE_FROM_ALL ON)
