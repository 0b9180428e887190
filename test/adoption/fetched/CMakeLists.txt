cmake_minimum_required(VERSION 3.25)
project(fetching_user LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(ballast GIT_REPOSITORY ${BALLAST_URL} GIT_TAG main)
FetchContent_MakeAvailable(ballast)

add_executable(program ../host_program.cpp)
target_link_libraries(program PRIVATE ballast::ballast)
