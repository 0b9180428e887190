cmake_minimum_required(VERSION 3.25)
project(installed_user LANGUAGES CUDA)

find_package(ballast 0.1 REQUIRED)
add_executable(program ../readme.cu)
target_link_libraries(program PRIVATE ballast::ballast)
