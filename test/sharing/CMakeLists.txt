ballast_add_test(job_scheduler placement.cpp scheduling.cpp readers.cpp)
ballast_add_test(lock_analysis lock_analysis.cpp)
ballast_add_test(lock_memory lock_memory.cpp)

# ThreadSanitizer makes the program fail if it has reported anything.
ballast_add_test(lock_threads lock_threads.cpp)
target_compile_options(test_lock_threads PRIVATE -fsanitize=thread -O1 -g)
target_link_options(test_lock_threads PRIVATE -fsanitize=thread)
