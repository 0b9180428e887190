ballast_add_benchmark(allocator allocator.cu)
ballast_add_benchmark(fpgrowth miner.cu)
ballast_add_benchmark(fpgrowth_sweeps sweeps.cu)
