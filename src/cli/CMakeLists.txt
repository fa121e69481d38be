add_library(critbatch_program OBJECT
  address_space.c
  blas.c
  console.c
  guide.c
  help.c
  launch.c
  main.c
  parse.c
  print/diff.c
  print/figures.c
  print/heading.c
  print/json.c
  print/list.c
  print/page.c
  print/plan.c
  print/result.c
  print/runs.c
  print/scaling.c
  print/stats.c
  print/sweeps.c
  print/table.c
  signals.c)
target_link_libraries(critbatch_program PUBLIC
  critbatch_util critbatch_dependencies PkgConfig::POPT)

# The library is linked in, so that the program is one file, as SimGrid needs it to be.
add_executable(critbatch_cli)
set_target_properties(critbatch_cli PROPERTIES OUTPUT_NAME critbatch)
target_link_libraries(critbatch_cli PRIVATE critbatch_program critbatch_api critbatch_core)

# What smpicc links can be run only by the simulator.
if(NOT CRITBATCH_SIMULATED)
  add_executable(write_manual guide.c manual/completion.c manual/main.c manual/man_page.c)
  target_link_libraries(write_manual PRIVATE critbatch_api critbatch_core)
  set_target_properties(write_manual PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  set(man_pages ${PROJECT_BINARY_DIR}/share/man/man1)
  set(completions ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
  add_custom_command(OUTPUT ${man_pages}/critbatch.1 ${completions}/critbatch
    COMMAND ${CMAKE_COMMAND} -E make_directory ${man_pages} ${completions}
    COMMAND write_manual ${man_pages}/critbatch.1 ${completions}/critbatch
    DEPENDS write_manual VERBATIM)
  add_custom_target(critbatch_manual ALL DEPENDS ${man_pages}/critbatch.1)
endif()

# As under an installed prefix, so that a plan's job finds the job scripts beside the program.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/critbatch)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/jobs ${PROJECT_BINARY_DIR}/share/critbatch/jobs SYMBOLIC)
