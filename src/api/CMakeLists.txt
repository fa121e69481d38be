add_library(critbatch SHARED critbatch.c)
target_include_directories(critbatch PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(critbatch PUBLIC MPI::MPI_C PRIVATE critbatch_core)
# The API is only ever added to, so the soname stays.
set_target_properties(critbatch PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
