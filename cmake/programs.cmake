# How the project's own programs are compiled. None of this reaches a user's targets.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)

# The emulator stands in for the shared runtime, and reads the PTX that --no-compress leaves as text.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CUDA>:--no-compress;-Xcompiler=-Wall,-Wextra>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")

if(emulate AND CMAKE_COMPILE_WARNING_AS_ERROR)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/nvcc-without-spills)
endif()

find_package(CUDAToolkit 12.4 REQUIRED)

find_package(LAPACK QUIET)
if(NOT LAPACK_FOUND)
  message(WARNING "LAPACK was not found. QR's tests against it, the benchmark of its host panel and "
                  "the emulator's cuBLAS are left out.")
endif()

# ballast_add_program(<target> <sources>...)
function(ballast_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE ballast::ballast)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(emulate)
    add_dependencies(${target} ballast_emulator)
  endif()
endfunction()
