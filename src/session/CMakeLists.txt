target_sources(critbatch_core PRIVATE
  attempts.c
  machine.c
  outputs.c
  resume.c
  same_experiment.c
  session.c
  workers.c)

# Once now, so that a linter finds the header before any build.
set(revision_header ${CMAKE_CURRENT_BINARY_DIR}/revision.h)
set(write_revision ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${revision_header}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/revision.cmake)
execute_process(COMMAND ${write_revision})
add_custom_target(critbatch_revision COMMAND ${write_revision} BYPRODUCTS ${revision_header} VERBATIM)
add_dependencies(critbatch_core critbatch_revision)
target_include_directories(critbatch_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
