/* The route that forms H. */
#include "base/capacity.h"
#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/gram.h"
#include "theory/stats/parts.h"

#include <math.h>
#include <string.h>

/* Weights this close differ only by rounding. */
static const double ALIKE = 1e-12;

typedef struct matrices {
    cb_pool pool;
    double *gram;
    double *moment;
    double *direction;
    cb_factor factor;
} matrices;

/* The two eigenproblems run side by side on the first rank and the last. */
static cb_status find_spectrum_and_radius(cb_context *context, const cb_system *system, matrices *m,
                                          cb_stats *stats) {
    const size_t n = system->columns;
    const size_t d = m->factor.dimension;
    const int last = context->ranks - 1;
    stats->dimension = d;
    stats->directions = (double)d;
    stats->eigenvalues = CB_TAKE(&stats->pool, double, d);
    stats->basis = CB_TAKE(&stats->pool, double, (d * n));
    CB_TRY(cb_pool_agree(context, &stats->pool, "the eigenvectors"));
    bool found = false;
    CB_TRY(cb_radius_search(context, system, &m->factor, m->direction, &found));
    if (!found) {
        CB_TRY(cb_radius_moment(context, system, &m->factor, m->moment));
    }

    cb_progress(context, "finding the eigenvalues", NAN);
    cb_status mine = context->rank == 0 ? cb_spectrum(context, m->gram, &m->factor, stats) : CB_OK;
    if (mine == CB_OK && !found && context->rank == last && !cb_is_signalled(context)) {
        mine = cb_radius_direction(context, &m->factor, m->moment, m->direction);
    }
    CB_TRY(cb_agree(context, mine));
    CB_TRY(cb_stop_if_signalled(context));
    cb_broadcast(context, stats->eigenvalues, d * sizeof *stats->eigenvalues);
    cb_broadcast(context, stats->basis, d * n * sizeof *stats->basis);
    cb_broadcast_from(context, last, m->direction, n * sizeof *m->direction);
    stats->lambda_max = stats->eigenvalues[0];

    CB_TRY(cb_radius_along(context, system, m->direction, &stats->radius2));
    stats->radius2 = fmin(stats->radius2, stats->max_norm2);
    return cb_stop_if_signalled(context);
}

static cb_status find_curved_noise(cb_context *context, const cb_system *system, matrices *m,
                                   double trace_h2, cb_curved_noise *noise) {
    const size_t n = system->columns;
    double *weights = CB_TAKE(&m->pool, double, system->stored.count);
    CB_TRY(cb_pool_agree(context, &m->pool, "the noise scales"));
    double extremes[2] = {0, -INFINITY}; /* the largest weight, and the least negated */
    for (size_t i = 0; i < system->stored.count; i++) {
        weights[i] = cb_y_norm2(system, i);
        extremes[0] = fmax(extremes[0], weights[i]);
        extremes[1] = fmax(extremes[1], -weights[i]);
    }
    cb_allreduce(context, extremes, 2, MPI_DOUBLE, MPI_MAX);
    noise->stderr_of_value = NAN;
    /* Signs or one-hot classes need no pass, nor do centred classes of one size. */
    if (extremes[0] + extremes[1] <= ALIKE * extremes[0]) {
        noise->value = extremes[0] * trace_h2;
        return CB_OK;
    }
    memset(m->moment, 0, n * n * sizeof *m->moment);
    CB_TRY(cb_gram(context, system, weights, "measuring the gradient noise", m->moment));
    noise->value = cb_trace_of_product(m->gram, m->moment, n);
    return CB_OK;
}

static cb_status compute(cb_context *context, const cb_system *system, matrices *m, cb_stats *stats,
                         cb_curved_noise *noise) {
    const size_t n = system->columns;
    const size_t squares = context->rank == 0 ? 8 : 5; /* rank 0 also holds LAPACK's work */
    CB_TRY(cb_check_capacity(context, (double)(squares * n * n * sizeof(double)),
                             "H and its factors"));
    m->gram = CB_TAKE(&m->pool, double, (n * n));
    m->moment = CB_TAKE(&m->pool, double, (n * n));
    m->direction = CB_TAKE(&m->pool, double, n);
    CB_TRY(cb_pool_agree(context, &m->pool, "H"));
    CB_TRY(cb_gram(context, system, NULL, "forming H", m->gram));
    stats->trace_h2 = cb_trace_of_product(m->gram, m->gram, n);
    CB_TRY(cb_factor_compute(context, system, m->gram, &m->pool, &m->factor));
    CB_TRY(find_spectrum_and_radius(context, system, m, stats));
    if (system->outputs == 0) {
        return CB_OK;
    }
    CB_TRY(cb_solve_factored(context, system, &m->factor, stats));
    return find_curved_noise(context, system, m, stats->trace_h2, noise);
}

cb_status cb_stats_exact(cb_context *context, const cb_system *system, cb_stats *stats,
                         cb_curved_noise *noise) {
    matrices m = {0};
    const cb_status status = compute(context, system, &m, stats, noise);
    cb_pool_release(&m.pool);
    return status;
}
