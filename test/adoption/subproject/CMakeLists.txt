# A project with no CUDA in it, which uses only host headers.

cmake_minimum_required(VERSION 3.25)
project(subproject_user LANGUAGES CXX)

add_subdirectory(${BALLAST_DIR} ballast)
add_executable(program ../host_program.cpp)
target_link_libraries(program PRIVATE ballast::ballast)

get_property(targets DIRECTORY ${BALLAST_DIR} PROPERTY BUILDSYSTEM_TARGETS)
get_property(folders DIRECTORY ${BALLAST_DIR} PROPERTY SUBDIRECTORIES)
get_property(flags TARGET ballast PROPERTY INTERFACE_COMPILE_OPTIONS)
if(NOT targets STREQUAL "ballast;ballast_qr" OR folders OR flags OR CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR "Ballast brought more than its headers: ${targets} ${folders} ${flags}")
endif()
