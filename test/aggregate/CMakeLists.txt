# CUB's sorts are slow to compile, so the default plans are compiled once.
add_library(aggregate_plans STATIC plans.cu)
target_link_libraries(aggregate_plans PUBLIC ballast::ballast)
target_include_directories(aggregate_plans PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(aggregate_plans SYSTEM PUBLIC ${doctest_folder})

foreach(name reductions calls policies backward)
  ballast_add_test(aggregate_${name} ${name}.cu)
  target_link_libraries(test_aggregate_${name} PRIVATE aggregate_plans)
endforeach()
