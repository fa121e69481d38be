# What `cmake --install` gives. The installed tree holds no path to itself, so it may be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# All that is installed, without the tests.
add_custom_target(product)
add_dependencies(product critbatch_cli critbatch critbatch_manual)

install(TARGETS critbatch_cli)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man/ TYPE MAN)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/bash-completion TYPE DATA)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# Where the manual's links lead.
install(DIRECTORY tests/example DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests)

# Less the scripts that build, since they need the sources.
install(DIRECTORY jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/critbatch USE_SOURCE_PERMISSIONS
        REGEX "/jobs/(quickstart|simulate|site\\.sh|lib/(setup|convert)\\.sh)$" EXCLUDE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/install_site.cmake.in install_site.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_site.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/critbatch)
install(TARGETS critbatch EXPORT critbatchTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/critbatch TYPE INCLUDE)
install(EXPORT critbatchTargets NAMESPACE critbatch:: DESTINATION ${package_dir})
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/critbatchConfig.cmake.in critbatchConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(critbatchConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/critbatchConfig.cmake
              ${PROJECT_BINARY_DIR}/critbatchConfigVersion.cmake DESTINATION ${package_dir})

# MPI's flags are written out, since implementations name their pkg-config files differently.
find_package(MPI QUIET REQUIRED COMPONENTS C)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE pc_mpi_cflags)
list(JOIN pc_mpi_cflags " " pc_mpi_cflags)
string(JOIN " " pc_mpi_libs ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
foreach(library ${MPI_C_LIBRARIES})
  get_filename_component(folder ${library} DIRECTORY)
  string(APPEND pc_mpi_libs " -Wl,-rpath,${folder}")
endforeach()
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/critbatch.pc.in critbatch.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/critbatch.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
