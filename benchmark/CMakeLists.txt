find_package(benchmark REQUIRED)

add_custom_target(benchmarks)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/names.txt "")  # what benchmark/run runs

# ballast_add_benchmark(<name> <sources>...) builds benchmark_<name>.
function(ballast_add_benchmark name)
  ballast_add_program(benchmark_${name} ${ARGN})
  target_link_libraries(benchmark_${name} PRIVATE benchmark::benchmark)
  set_target_properties(benchmark_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmark)
  add_dependencies(benchmarks benchmark_${name})
  file(APPEND ${PROJECT_BINARY_DIR}/benchmark/names.txt "${name}\n")
endfunction()

add_subdirectory(qr)

ballast_add_benchmark(read_graph read_graph.cpp)
ballast_add_benchmark(graph_helpers graph_helpers.cu)
ballast_add_benchmark(tree_grouping tree_grouping.cpp)
ballast_add_benchmark(partition_device partition_device.cu)
ballast_add_benchmark(partition partition.cpp)
ballast_add_benchmark(aggregate aggregate/compare.cu)
target_link_libraries(benchmark_aggregate PRIVATE device_graph CUDA::cusparse)
ballast_add_benchmark(aggregate_sweeps aggregate/sweeps.cu)
target_link_libraries(benchmark_aggregate_sweeps PRIVATE device_graph CUDA::cusparse)
ballast_add_benchmark(bfs bfs/compare.cu)
ballast_add_benchmark(bfs_sweeps bfs/sweeps.cu)
target_link_libraries(benchmark_bfs PRIVATE device_graph)
target_link_libraries(benchmark_bfs_sweeps PRIVATE device_graph)
add_subdirectory(fpgrowth)
add_subdirectory(sharing)
