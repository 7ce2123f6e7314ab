include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/effclust)
install(TARGETS effclust EXPORT effclust-targets)
install(DIRECTORY cpp/include/effclust DESTINATION include)
install(FILES LICENSE third_party/NOTICE third_party/eigen/COPYING.MPL2
  third_party/licenses/Apache-2.0.txt TYPE DOC)
install(EXPORT effclust-targets NAMESPACE effclust:: DESTINATION ${package_dir})
write_basic_package_version_file(effclust-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/effclust-config.cmake ${PROJECT_BINARY_DIR}/effclust-config-version.cmake
  DESTINATION ${package_dir})
