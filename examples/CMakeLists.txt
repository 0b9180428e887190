find_package(CLI11 REQUIRED)

add_library(device_graph STATIC support/device_graph.cu)
target_link_libraries(device_graph PUBLIC ballast::ballast)
target_include_directories(device_graph PUBLIC ${PROJECT_SOURCE_DIR})

foreach(name aggregate bfs)
  ballast_add_program(example_${name} ${name}.cu)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11 device_graph)
endforeach()

foreach(name partition group_trees)
  ballast_add_program(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11)
endforeach()

ballast_add_program(example_place_job place_job.cpp)
ballast_add_program(example_schedule_jobs schedule_jobs.cpp)
ballast_add_program(example_share_accelerator share_accelerator.cu)
foreach(name place_job schedule_jobs share_accelerator)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11)
endforeach()
