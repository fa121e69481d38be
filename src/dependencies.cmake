# The libraries that critbatch builds on. A site points at its own through the usual variables:
# MPI_C_COMPILER, BLA_VENDOR, HDF5_ROOT, CMAKE_PREFIX_PATH.

find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 MODULE REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)
find_package(LAPACK REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# The C interfaces of BLAS and LAPACK are packaged apart from the libraries themselves.
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)

add_library(critbatch_dependencies INTERFACE)
target_include_directories(critbatch_dependencies SYSTEM INTERFACE
  ${HDF5_C_INCLUDE_DIRS} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})
target_link_libraries(critbatch_dependencies INTERFACE
  MPI::MPI_C ${HDF5_C_LIBRARIES} ${LAPACKE_LIBRARY} LAPACK::LAPACK ZLIB::ZLIB
  LibArchive::LibArchive PkgConfig::XXHASH PkgConfig::JANSSON m)
