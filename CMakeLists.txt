cmake_minimum_required(VERSION 3.25)
project(ballast VERSION 0.2.0 DESCRIPTION "CUDA C++ algorithms for irregular work" LANGUAGES CXX)

include(GNUInstallDirs)

add_library(ballast INTERFACE)
add_library(ballast::ballast ALIAS ballast)
target_include_directories(ballast INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ballast INTERFACE cxx_std_17 cuda_std_17)

# QR alone needs cuBLAS, which its users get from find_package(CUDAToolkit).
add_library(ballast_qr INTERFACE)
add_library(ballast::qr ALIAS ballast_qr)
set_target_properties(ballast_qr PROPERTIES EXPORT_NAME qr)
target_link_libraries(ballast_qr INTERFACE ballast CUDA::cublas)

option(BALLAST_INSTALL "Add Ballast's install rules" ${PROJECT_IS_TOP_LEVEL})
option(BALLAST_BUILD_PROGRAMS "Build the examples, tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(BALLAST_INSTALL)
  include(cmake/install.cmake)
endif()

if(BALLAST_BUILD_PROGRAMS)
  include(cmake/device.cmake)
  enable_language(CUDA)
  include(cmake/programs.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(test)
  add_subdirectory(benchmark)
endif()
