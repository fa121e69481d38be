cmake_minimum_required(VERSION 3.18)
project(critbatch VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Critical batch size, step size and MPI rank count for least-squares SGD")

option(CRITBATCH_TESTS "Build the tests and benchmarks, where check is installed" ON)
option(CRITBATCH_WERROR "Treat compiler warnings as errors" OFF)
option(CRITBATCH_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Libraries from modules or conda are then found after installation too, with nothing loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# With SimGrid's smpicc as the compiler (jobs/simulate), the program becomes a library whose main the
# simulator looks up, and it labels its timings as simulated.
include(CheckSymbolExists)
check_symbol_exists(SMPI_H mpi.h CRITBATCH_SIMULATED)
if(CRITBATCH_SIMULATED)
  add_compile_definitions(CB_SIMULATED SMPI_NO_OVERRIDE_MALLOC)
else()
  set(CMAKE_C_VISIBILITY_PRESET hidden)
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wformat=2 -Wvla)
# NaN marks what is unknown, so fast math is off, whatever CFLAGS or the compiler's default say.
# Linking with it would flush subnormals to zero, and only a later -O undoes -Ofast there.
if(CMAKE_C_COMPILER_ID MATCHES "^Intel")
  add_compile_options(-fp-model=precise)
  add_link_options(-fp-model=precise)
else()
  add_compile_options(-fno-fast-math)
  add_link_options(-fno-fast-math -fno-unsafe-math-optimizations -O3)
endif()
# Only the kernels may fuse a multiply and an add, so that all else rounds alike on every node.
add_compile_options(-ffp-contract=off)
if(CRITBATCH_WERROR)
  add_compile_options(-Werror)
endif()
if(CRITBATCH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(CB_SANITIZE)
endif()

add_subdirectory(src)
if(NOT CRITBATCH_SIMULATED)
  include(src/packaging/install.cmake)
  include(src/packaging/package.cmake)
endif()
if(CRITBATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
