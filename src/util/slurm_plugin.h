/* Slurm's plugin for this MPI, and the variable in which that gives a task its rank. */
#ifndef CB_UTIL_SLURM_PLUGIN_H
#define CB_UTIL_SLURM_PLUGIN_H

#include <mpi.h>

#if defined(OPEN_MPI)
#define CB_SLURM_PLUGIN "pmix"
#define CB_PLUGIN_RANK "PMIX_RANK"
#elif defined(CRAY_MPICH_VERSION)
#define CB_SLURM_PLUGIN "cray_shasta"
#define CB_PLUGIN_RANK "PALS_RANKID"
#else /* MPICH, Intel MPI and their kin */
#define CB_SLURM_PLUGIN "pmi2"
#define CB_PLUGIN_RANK "PMI_RANK"
#endif

#define CB_SRUN "srun --mpi=" CB_SLURM_PLUGIN

#endif
