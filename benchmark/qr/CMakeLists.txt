ballast_add_benchmark(qr_planner planner.cpp)

ballast_add_benchmark(qr compare.cu)
target_link_libraries(benchmark_qr PRIVATE device_qr CUDA::cusolver)
if(LAPACK_FOUND)
  target_link_libraries(benchmark_qr PRIVATE LAPACK::LAPACK)
  target_compile_definitions(benchmark_qr PRIVATE BALLAST_HAS_LAPACK)
endif()
