/* The solution by the corrected seminormal equations: R solves for a correction, and the
 * rows say what is left, until only rounding is. That is as accurate as a QR with y in it. */
#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/parts.h"

#include <float.h>
#include <math.h>

enum {
    MOST_CORRECTIONS = 12,
    USUAL_CORRECTIONS = 4
};

typedef struct solver {
    const cb_system *system;
    cb_factor factor;    /* on rank 0 with the ridge in it */
    bool has_null_space; /* beyond the zero columns */
    cb_pass pass;
    double *gradients; /* outputs × columns */
    double *white;
    double *first_sizes; /* of each output's first correction */
} solver;

/* Corrects one output's solution. Returns by how much the fit moved, against the first time. */
static double correct(const solver *s, size_t output, cb_stats *stats) {
    const int n = (int)s->factor.columns;
    const int d = (int)stats->dimension;
    double *vector = s->gradients + output * s->factor.columns;
    double *solution = stats->solution + output * s->factor.columns;

    cblas_daxpy(n, s->system->ridge, solution, 1, vector, 1);
    cb_factor_whiten(&s->factor, vector, s->white);
    const double size = cblas_dnrm2((int)s->factor.dimension, s->white, 1);
    cb_factor_unwhiten(&s->factor, s->white, vector);
    if (s->has_null_space) {
        /* Of all the corrections with this fit, the one in the row space has the least norm. */
        cblas_dgemv(CblasRowMajor, CblasNoTrans, d, n, 1, stats->basis, n, vector, 1, 0, s->white,
                    1);
        cblas_dgemv(CblasRowMajor, CblasTrans, d, n, 1, stats->basis, n, s->white, 1, 0, vector, 1);
    }
    cblas_daxpy(n, -1, vector, 1, solution, 1);
    if (s->first_sizes[output] == 0) {
        s->first_sizes[output] = size;
    }
    return size > 0 ? size / s->first_sizes[output] : 0;
}

static cb_status refine(cb_context *context, solver *s, cb_stats *stats) {
    const size_t outputs = s->system->outputs;
    const size_t values = outputs * s->system->columns;
    double before = INFINITY;
    for (int round = 0; round < MOST_CORRECTIONS; round++) {
        cb_progress(context, "solving", round / fmax(USUAL_CORRECTIONS, round + 1));
        cb_pass_run(&s->pass, stats->solution, outputs, cb_subtract_y, (void *)s->system,
                    s->gradients);
        cb_sum(context, s->gradients, values);
        double moved = 0;
        for (size_t k = 0; context->rank == 0 && k < outputs; k++) {
            moved = fmax(moved, correct(s, k, stats));
        }
        cb_broadcast(context, &moved, sizeof moved);
        cb_broadcast(context, stats->solution, values * sizeof *stats->solution);
        CB_TRY(cb_stop_if_signalled(context));
        if (moved <= 64 * DBL_EPSILON || moved > before / 2) {
            break;
        }
        before = moved;
    }
    return CB_OK;
}

cb_status cb_solve_factored(cb_context *context, const cb_system *system, const cb_factor *factor,
                            cb_stats *stats) {
    cb_pool pool = {0};
    solver s = {.system = system,
                .factor = *factor,
                .has_null_space = factor->dimension < factor->non_zero};
    s.pass = cb_pass_take(&pool, system, system->outputs);
    s.gradients = CB_TAKE(&pool, double, system->outputs * system->columns);
    s.white = CB_TAKE(&pool, double, system->columns);
    s.first_sizes = CB_TAKE(&pool, double, system->outputs);
    cb_status status = cb_pool_check(context, &pool, "the solution");
    if (status == CB_OK && context->rank == 0 && system->ridge > 0) {
        status = cb_factor_add_ridge(context, factor, system->ridge, &pool, &s.factor);
    }
    status = cb_agree(context, status);
    if (status == CB_OK) {
        status = refine(context, &s, stats);
    }
    cb_pool_release(&pool);
    return status;
}
