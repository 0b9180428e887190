ballast_add_test(qr_planner planner.cpp)

if(LAPACK_FOUND)
  ballast_add_test(qr factor.cu batches.cu solve.cu calls.cu)
  target_link_libraries(test_qr PRIVATE device_qr LAPACK::LAPACK)
endif()
