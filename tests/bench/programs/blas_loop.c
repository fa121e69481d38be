/* blas_loop FILE ALPHA BATCH STEPS: prints the seconds of SGD written over ddot and daxpy.
 * The rows are loaded as critbatch loads them, so they too lie on huge pages. */
#include "base/random.h"
#include "data/system.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double time_steps(const cb_rows *rows, double alpha, long batch, long steps, double *e,
                         double *gradient) {
    const int columns = (int)rows->columns;
    unsigned short state[3] = {1, 2, 3};
    const double start = cb_clock();
    for (long step = 0; step < steps; step++) {
        memset(gradient, 0, rows->columns * sizeof *gradient);
        for (long i = 0; i < batch; i++) {
            const size_t row = (size_t)nrand48(state) % rows->count;
            const double *x = (const double *)rows->values + row * rows->columns;
            cblas_daxpy(columns, cblas_ddot(columns, x, 1, e, 1), x, 1, gradient, 1);
        }
        cblas_daxpy(columns, -alpha / (double)batch, gradient, 1, e, 1);
    }
    return cb_clock() - start;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: blas_loop FILE ALPHA BATCH STEPS\n", stderr);
        return EXIT_FAILURE;
    }
    cb_journal journal = {0};
    cb_context context;
    cb_context_open(&context, MPI_COMM_NULL, &journal);
    const cb_data_options options = {.sources = {(const char *const *)argv + 1, 1}};
    cb_system system = {0};
    const bool loaded = cb_system_load(&context, &options, &system) == CB_OK;
    double *e = CB_TAKE(&system.pool, double, 2 * system.columns);
    const bool ready = loaded && e != NULL && system.stored.type == CB_ROWS_DOUBLE;
    if (ready) {
        cb_random_gaussians(0, 0, e, system.columns);
        printf("%.9g\n",
               time_steps(&system.stored, strtod(argv[2], NULL), strtol(argv[3], NULL, 10),
                          strtol(argv[4], NULL, 10), e, e + system.columns));
    } else {
        fprintf(stderr, "cannot load %s as doubles: %s\n", argv[1], journal.message);
    }
    cb_system_free(&system);
    cb_journal_clear(&journal);
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
