# Each test_NAME.c is a check suite. One called test_mpi_NAME.c runs on 1 and on 3 ranks.
file(GLOB suites CONFIGURE_DEPENDS test_*.c)

add_library(suite_main OBJECT main.c)
target_link_libraries(suite_main PUBLIC critbatch_core PkgConfig::CHECK)

foreach(source ${suites})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} ${leak_checks})
  target_link_libraries(${name} PRIVATE suite_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(name MATCHES "^test_mpi_")
    foreach(ranks 1 3)
      add_test(NAME ${name}_on_${ranks}
               COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../launch ${ranks} $<TARGET_FILE:${name}> --mpi)
      set_tests_properties(${name}_on_${ranks} PROPERTIES TIMEOUT 300)
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

# It has 8-wide vectors without AVX-512, which GCC remarks on, and takes minutes to optimise.
target_compile_options(test_kernels PRIVATE -Wno-psabi -Og)
foreach(name test_mpi_api test_mpi_execute test_mpi_stopping test_option_table)
  target_link_libraries(${name} PRIVATE critbatch)
endforeach()
