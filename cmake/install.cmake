# The headers, a package config for find_package(ballast), and an archive of both.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ballast)
set(version_file ${PROJECT_BINARY_DIR}/ballast-config-version.cmake)

install(DIRECTORY include/ballast TYPE INCLUDE)
install(TARGETS ballast ballast_qr EXPORT ballast)
install(EXPORT ballast FILE ballast-config.cmake NAMESPACE ballast:: DESTINATION ${package_dir})

write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${version_file} DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME ballast-${PROJECT_VERSION})
  include(CPack)
endif()
