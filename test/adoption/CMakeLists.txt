# ballast_add_script_test(<name> <script> <arguments>...), with this build's compilers.
function(ballast_add_script_test name script)
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} CUDACXX=${CMAKE_CUDA_COMPILER}
            CMAKE_GENERATOR=${CMAKE_GENERATOR} bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  # They compile as they run, so they are the longest and start first.
  set_tests_properties(${name} PROPERTIES COST 1000 LABELS adoption)
endfunction()

list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
ballast_add_script_test(packages packages.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${architecture})
find_path(dlpack_folder dlpack/dlpack.h REQUIRED NO_CACHE)
ballast_add_script_test(manual ../docs/compile.sh ${PROJECT_SOURCE_DIR}
  -arch=sm_90 -c -fdevice-syntax-only -Xcompiler=-idirafter,${dlpack_folder})
ballast_add_script_test(symbols symbols.sh ${PROJECT_SOURCE_DIR}/include)
ballast_add_script_test(host_headers headers.sh ${PROJECT_SOURCE_DIR}/include host)
ballast_add_script_test(device_headers headers.sh ${PROJECT_SOURCE_DIR}/include device)

foreach(age old new)
  add_library(library_${age} SHARED shared_library.cu)
  target_compile_definitions(library_${age} PRIVATE ENTRY_POINT=runs_own_${age}_kernel)
  target_include_directories(library_${age} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(library_${age} PRIVATE ballast::ballast)
  # Unoptimised, so that inlining hides no function that the two could share.
  target_compile_options(library_${age} PRIVATE -Xcompiler=-O0)
endforeach()
set_target_properties(library_old PROPERTIES CUDA_ARCHITECTURES 75)
ballast_add_test(shared_libraries shared_libraries.cpp)
target_link_libraries(test_shared_libraries PRIVATE library_old library_new)
