#include "cli/blas.h"

#include "cli/address_space.h"
#include "util/sizes.h"

#include <cblas.h>
#include <lapacke.h>
#include <sched.h>
#include <stdlib.h>

/* Weak, so that the program links against any other BLAS too. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern void openblas_set_num_threads(int threads) __attribute__((weak));

enum {
    BUFFER_MEBIBYTES = 128 + 4, /* with room for what is allocated beside it */
    SHARED_LENGTH = 1 << 16     /* of a vector that OpenBLAS shares among all its threads */
};

/* All that this process may run on, if OpenBLAS was shown only one of them; otherwise none. */
static cpu_set_t own_cores;

/* OpenBLAS keeps a buffer once it has mapped it, so the data cannot take that room later. */
static void take_callers_buffer(void) {
    double one = 1;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', 1, &one, 1);
}

#ifndef CB_SIMULATED /* where the program is a library, which cannot run before others */
/* As it loads, OpenBLAS starts a thread for each core that it sees. A variable that is set this
 * early would be lost when the C library starts. */
static void before_libraries_start(void) {
    if (openblas_set_num_threads == NULL || !cb_is_address_space_limited()) {
        return;
    }
    cb_require_address_space(BUFFER_MEBIBYTES, 0, "OpenBLAS");
    const int core = sched_getcpu();
    if (core >= 0 && sched_getaffinity(0, sizeof own_cores, &own_cores) == 0) {
        cpu_set_t one = {0};
        CPU_SET((size_t)core, &one);
        sched_setaffinity(0, sizeof one, &one);
    }
}

__attribute__((section(".preinit_array"),
               used)) static void (*const PREINIT)(void) = before_libraries_start;

__attribute__((constructor)) static void after_libraries_start(void) {
    if (CPU_COUNT(&own_cores) > 0) {
        sched_setaffinity(0, sizeof own_cores, &own_cores);
        cb_require_address_space(BUFFER_MEBIBYTES, 0, "OpenBLAS");
        take_callers_buffer();
    }
}
#endif

/* 0 if the user did not say. */
static long threads_asked_for(void) {
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                            "OMP_NUM_THREADS"};
    long threads = 0;
    for (size_t i = 0; threads <= 0 && i < CB_LENGTH(variables); i++) {
        const char *value = getenv(variables[i]);
        threads = value == NULL ? 0 : strtol(value, NULL, 10);
    }
    return threads > 0 ? threads : 0;
}

static void add_threads(size_t added) {
    cb_require_address_space(added * BUFFER_MEBIBYTES, added,
                             "more than one OpenBLAS thread (OPENBLAS_NUM_THREADS)");
    openblas_set_num_threads((int)added + 1);
    double *vectors = calloc(2, SHARED_LENGTH * sizeof(double));
    if (vectors != NULL) {
        cblas_daxpy(SHARED_LENGTH, 1, vectors, 1, vectors + SHARED_LENGTH, 1);
    }
    free(vectors);
    take_callers_buffer(); /* a new thread has taken over the first */
}

void cb_start_blas_threads(void) {
    const long asked = threads_asked_for();
    const long cores = CPU_COUNT(&own_cores);
    if (asked > 1 && cores > 1) {
        add_threads((size_t)(asked < cores ? asked : cores) - 1);
    } else if (asked == 0 && openblas_set_num_threads != NULL) {
        openblas_set_num_threads(1); /* or every rank would have one for each core */
    }
}
