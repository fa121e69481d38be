#include "cli/launch.h"

#include "cli/address_space.h"
#include "cli/blas.h"
#include "cli/console.h"
#include "util/sizes.h"
#include "util/slurm_plugin.h"

#include <malloc.h>
#include <mpi.h>
#include <stdlib.h>

/* Ample for Open MPI and MPICH to start a few ranks of a node. */
enum {
    STARTUP_MEBIBYTES = 96,
    STARTUP_THREADS = 3
};

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value != NULL && value[0] != '\0';
}

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value == NULL ? 0 : strtol(value, NULL, 10);
}

static bool is_slurm_task(void) {
    return is_set("SLURM_STEP_ID");
}

static bool is_only_task(void) {
    static const long shell_of_salloc = 0xFFFFFFFA;
    return number_in("SLURM_STEP_NUM_TASKS") == 1 || number_in("SLURM_STEP_ID") == shell_of_salloc;
}

bool cb_is_first_task(void) {
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        CB_PLUGIN_RANK};
    for (size_t i = 0; i < CB_LENGTH(ranks); i++) {
        if (is_set(ranks[i])) {
            return number_in(ranks[i]) == 0;
        }
    }
    return !is_slurm_task() || number_in("SLURM_PROCID") == 0;
}

bool cb_has_mpi_launcher(void) {
#ifndef OPEN_MPI /* which is seldom built for Slurm's PMI-2, as the others are */
    if (is_set("PMI_RANK")) {
        return true;
    }
#endif
    return is_set("OMPI_COMM_WORLD_RANK") || is_set("PMIX_RANK") || is_set(CB_PLUGIN_RANK);
}

/* Short of room, MPI_Init crashes, or aborts without naming the cause. */
static void require_room_for_mpi(void) {
    if (cb_is_address_space_limited()) {
        mallopt(M_ARENA_MAX, 1); /* or each of MPI's threads would reserve 64 MB for a heap */
        cb_require_address_space(STARTUP_MEBIBYTES, STARTUP_THREADS, "starting MPI");
    }
}

void cb_start_mpi(int *argc, char ***argv) {
    cb_start_blas_threads();
    require_room_for_mpi();
    if (!cb_has_mpi_launcher() && is_only_task()) {
        /* Open MPI would look for the other tasks and abort, as in every `srun --pty bash`. */
        unsetenv("SLURM_STEP_ID");
    }
    if (!cb_has_mpi_launcher() && !is_slurm_task()) {
        /* A lone process needs no daemon and no search for networks, which take 0.4 s. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
        setenv("OMPI_MCA_pml", "ob1", false);
        /* All such processes would share one folder, and the first to end removes it. */
        setenv("OMPI_MCA_orte_create_session_dirs", "0", false);
    } else if (is_slurm_task() && !is_set(CB_PLUGIN_RANK) && cb_is_first_task()) {
        cb_say("hint: ",
               "srun started this task without the usual plugin for its MPI. If MPI_Init now "
               "aborts, or each task runs alone, use `" CB_SRUN "` or `mpirun`. "
               "`srun --mpi=list` shows the plugins that this cluster has");
    }
    MPI_Init(argc, argv);
}
