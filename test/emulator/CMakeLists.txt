# The emulator: a library that is preloaded in front of the CUDA runtime. See docs/emulator.md.

include(CheckCXXSourceRuns)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Gives each function that the toolkit declares a weak stand-in.
function(write_fallbacks file)
  find_file(runtime_header cuda_runtime_api.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH
            NO_CACHE REQUIRED)
  file(READ ${runtime_header} declarations)
  string(REGEX MATCHALL "cudaError_t CUDARTAPI cuda[A-Za-z0-9_]+" functions "${declarations}")
  list(TRANSFORM functions REPLACE ".* " "")
  list(REMOVE_DUPLICATES functions)
  list(REMOVE_ITEM functions cudaRuntimeGetVersion) # The real one needs no driver.
  set(advice cudaMemAdvise cudaMemPrefetchAsync cudaMemPrefetchAsync_ptsz cudaStreamAttachMemAsync
             cudaDeviceSetCacheConfig cudaDeviceSetLimit cudaSetDeviceFlags cudaProfilerStart
             cudaProfilerStop)
  list(REMOVE_ITEM functions ${advice})
  list(TRANSFORM functions REPLACE ".+" "BALLAST_MISSING(\\0)\n")
  list(TRANSFORM advice REPLACE ".+" "BALLAST_ADVICE(\\0)\n")
  string(CONCAT fallbacks ${advice} ${functions})
  configure_file(api/fallback.cpp.in ${file} @ONLY)
endfunction()
write_fallbacks(${CMAKE_CURRENT_BINARY_DIR}/fallback.cpp)

# Each group is compiled as one file, which halves the time of a cold build.
set(front_end
  support.cpp ptx/fat_binary.cpp ptx/parser.cpp compiler/control_flow.cpp compiler/decoder.cpp
  compiler/linker.cpp compiler/module.cpp compiler/register_allocation.cpp)
set(machine
  machine/block.cpp machine/global_memory.cpp machine/grid.cpp machine/memory_port.cpp
  machine/race_checker.cpp machine/traffic.cpp machine/warp.cpp)
set(instructions
  instructions/async_copy.cpp instructions/bit_manipulation.cpp instructions/collective.cpp
  instructions/comparison.cpp instructions/control.cpp instructions/conversion.cpp
  instructions/double_product.cpp
  instructions/floating_point.cpp instructions/integer.cpp instructions/memory.cpp
  instructions/move.cpp instructions/real_formats.cpp instructions/system_call.cpp
  instructions/tensor_core.cpp)
set(runtime
  api/copy.cpp api/device.cpp api/graph.cpp api/launch.cpp api/memory.cpp api/per_thread.cpp
  api/stream.cpp runtime/ledger.cpp runtime/runtime.cpp runtime/settings.cpp runtime/streams.cpp)

add_library(ballast_emulator SHARED ${front_end} ${machine} ${instructions} ${runtime}
            ${CMAKE_CURRENT_BINARY_DIR}/fallback.cpp)
foreach(group front_end machine instructions runtime)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(ballast_emulator PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(ballast_emulator PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(ballast_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(ballast_emulator PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

if(LAPACK_FOUND)
  target_sources(ballast_emulator PRIVATE api/cublas.cpp)
  target_link_libraries(ballast_emulator PRIVATE BLAS::BLAS)
endif()

# Optimised in every build type, since all tests run on it. Arithmetic must round as PTX says, so
# nothing is fused, and registers are read as several types.
target_compile_options(ballast_emulator PRIVATE
  -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-strict-aliasing)

check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"x86-64-v3\"); }"
                      BALLAST_HOST_HAS_AVX2)
if(BALLAST_HOST_HAS_AVX2)
  target_compile_options(ballast_emulator PRIVATE -march=x86-64-v3)
  target_sources(ballast_emulator PRIVATE processor_check.cpp)
  set_source_files_properties(processor_check.cpp PROPERTIES COMPILE_OPTIONS -march=x86-64)
endif()

add_subdirectory(tests)
