ballast_add_test(io text.cpp read_graph.cpp matrix.cpp read_weights.cpp read_trees.cpp output_file.cpp)

# Not through `launch`: AddressSanitizer must be the first library to load.
add_executable(fuzz_readers fuzz.cpp)
target_link_libraries(fuzz_readers PRIVATE ballast::ballast test_main)
target_include_directories(fuzz_readers PRIVATE ${PROJECT_SOURCE_DIR})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_readers PRIVATE ${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzz_readers PRIVATE ${sanitizers})
add_dependencies(tests fuzz_readers)
add_test(NAME fuzz_readers COMMAND fuzz_readers)
