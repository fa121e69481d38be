find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK IMPORTED_TARGET check)
if(CHECK_FOUND)
  add_subdirectory(unit)
else()
  message(STATUS "check is not installed, so the C suites are left out")
endif()
add_subdirectory(bench)
add_subdirectory(fuzz)

# The end-to-end tests preload this to count the program's collective calls.
add_library(count_collectives MODULE support/count_collectives.c)
target_link_libraries(count_collectives PRIVATE critbatch_dependencies)
set_target_properties(count_collectives PROPERTIES
  C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
