# Each fuzz_NAME.c is a libFuzzer target. The script `run` builds and runs them.
option(CRITBATCH_FUZZ "Build the libFuzzer targets; needs clang and CRITBATCH_SANITIZE" OFF)
if(NOT CRITBATCH_FUZZ)
  return()
endif()
if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang" OR NOT CRITBATCH_SANITIZE)
  message(FATAL_ERROR "CRITBATCH_FUZZ needs CC=clang and -DCRITBATCH_SANITIZE=ON")
endif()

target_compile_options(critbatch_core PUBLIC -fsanitize=fuzzer-no-link)

add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PUBLIC critbatch_core)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_harness)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
