find_package(CLI11 REQUIRED)

add_library(device_graph STATIC support/device_graph.cu)
target_link_libraries(device_graph PUBLIC ballast::ballast)
target_include_directories(device_graph PUBLIC ${PROJECT_SOURCE_DIR})

foreach(name aggregate bfs)
  ballast_add_program(example_${name} ${name}.cu)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11 device_graph)
endforeach()

add_library(device_qr STATIC support/device_qr.cu)
target_link_libraries(device_qr PUBLIC ballast::qr)
target_include_directories(device_qr PUBLIC ${PROJECT_SOURCE_DIR})

ballast_add_program(example_qr qr.cu)
target_link_libraries(example_qr PRIVATE CLI11::CLI11 device_qr)

foreach(name fpgrowth share_accelerator)
  ballast_add_program(example_${name} ${name}.cu)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11)
endforeach()

foreach(name partition group_trees place_job schedule_jobs)
  ballast_add_program(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE CLI11::CLI11)
endforeach()

add_subdirectory(composition)
