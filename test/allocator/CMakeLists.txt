ballast_add_test(allocator arena.cu)
