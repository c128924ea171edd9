include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gibbous)
install(TARGETS gibbous EXPORT gibbous INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/gibbous TYPE INCLUDE)
install(EXPORT gibbous NAMESPACE gibbous:: FILE gibbous-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(gibbous-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/gibbous-config.cmake ${PROJECT_BINARY_DIR}/gibbous-config-version.cmake
        DESTINATION ${package_dir})
