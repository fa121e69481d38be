# The target `package` builds a .deb, and `package_source` an archive of the sources.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_CONTACT "The critbatch authors" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
"critbatch predicts and runs sharded mini-batch SGD on a least-squares system,
and finds the batch size, step size and number of ranks that reach a target
soonest. This package has the program, the Slurm scripts and the C library.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Open MPI needs its programs even to start a single rank.
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, slurm-client, bash-completion")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION})
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" root "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" build "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES
  "^${build}(/|$)"
  "^${root}/(\\.git|build[^/]*|analysis/build|dist|report|critbatch-[^/]*)(/|$)"
  "^${root}/[^/]*\\.(h5|out|deb)$"
  "^${root}/(.*/)?(__pycache__|[^/]*\\.egg-info|\\.[a-z]*_cache)(/|$)")

include(CPack)
