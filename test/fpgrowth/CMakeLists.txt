ballast_add_test(read_baskets read_baskets.cpp)
ballast_add_test(fpgrowth_calls calls.cu)
ballast_add_test(fpgrowth_properties properties.cu)
ballast_add_test(fpgrowth_real real.cu)
