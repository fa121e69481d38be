# shellcheck shell=bash
# Site settings: the one file to edit for a cluster. Every job script reads it, and so do
# jobs/quickstart and tests/run, so that the program runs with the modules it was built with.
# To keep your own copy elsewhere, give its path in CRITBATCH_SITE.

# The compiler and the libraries, for example:
#   module load gcc openmpi openblas hdf5 cmake python

# What CMake needs to find them, if the modules do not say:
#   CRITBATCH_CMAKE_OPTIONS="-DHDF5_ROOT=/opt/hdf5 -DBLA_VENDOR=OpenBLAS"

# The program, where it is not on PATH:
#   CRITBATCH=$HOME/opt/critbatch/bin/critbatch

# What starts the ranks inside a job, with any options of your own. The default is srun with the
# plugin that the program's MPI needs, if `srun --mpi=list` offers it, and otherwise mpirun.
#   CRITBATCH_LAUNCHER="srun --mpi=pmix --cpu-bind=cores"

# How often a job may go back to the queue before it gives up.
: "${CRITBATCH_MAX_REQUEUES:=10}"
