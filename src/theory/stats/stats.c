#include "theory/stats.h"

#include "base/collective.h"
#include "data/scores.h"
#include "theory/formulas.h"
#include "theory/stats/parts.h"

#include <math.h>

static cb_status take_fit(cb_context *context, const cb_system *system, cb_stats *stats) {
    if (system->outputs > 0) {
        stats->solution = CB_TAKE(&stats->pool, double, system->outputs * system->columns);
        stats->residuals = CB_TAKE(&stats->pool, double, system->stored.count * system->outputs);
    }
    return cb_pool_check(context, &stats->pool, "the solution and its residuals");
}

/* Gives every rank the figures of rank 0, and leaves it its own memory. */
static void broadcast_figures(const cb_context *context, cb_stats *stats) {
    const cb_stats mine = *stats;
    cb_broadcast(context, stats, sizeof *stats);
    stats->eigenvalues = mine.eigenvalues;
    stats->basis = mine.basis;
    stats->solution = mine.solution;
    stats->residuals = mine.residuals;
    stats->pool = mine.pool;
}

cb_status cb_stats_norms_only(cb_context *context, const cb_system *system, cb_stats *stats) {
    long double norm2 = 0;
    long double norm4 = 0;
    double largest = 0;
    for (size_t i = 0; i < system->stored.count; i++) {
        norm2 += system->norms2[i];
        norm4 += system->norms2[i] * system->norms2[i];
        largest = fmax(largest, system->norms2[i]);
    }
    double means[2] = {(double)(norm2 / system->rows), (double)(norm4 / system->rows)};
    cb_sum(context, means, 2);
    cb_allreduce(context, &largest, 1, MPI_DOUBLE, MPI_MAX);
    *stats = (cb_stats){
        .mean_norm2 = means[0],
        .mean_norm4 = means[1],
        .trace_h2 = NAN,
        .trace_h2_stderr = NAN,
        .max_norm2 = largest,
        .lambda_max = means[0],
        .radius2 = largest,
        .ridge = system->ridge,
        .directions = (double)system->columns,
        .solved = system->outputs == 0,
        .optimum_loss = NAN,
        .test_loss = NAN,
        .test_accuracy = NAN,
        .b_simple = NAN,
        .b_noise = NAN,
        .b_noise_stderr = NAN,
    };
    CB_TRY(cb_agree(context, take_fit(context, system, stats)));
    for (size_t k = 0; k < system->stored.count * system->outputs; k++) {
        stats->residuals[k] = -system->y[k];
    }
    return CB_OK;
}

typedef struct fit {
    const cb_system *system;
    double *residuals;
    double squares;
} fit;

/* Keeps Xw − y, and leaves y to weigh the rows: their mean is then minus the gradient at w = 0. */
static void keep_residuals(void *user, const cb_products *products) {
    fit *f = user;
    const size_t start = products->first * products->width;
    const size_t count = products->rows * products->width;
    for (size_t k = 0; k < count; k++) {
        f->residuals[start + k] = products->values[k] - f->system->y[start + k];
        products->values[k] = f->system->y[start + k];
    }
    f->squares += cb_dot(f->residuals + start, f->residuals + start, count);
}

/* The residuals, the optimum loss and the noise scales of McCandlish and others. */
static cb_status measure_fit(cb_context *context, const cb_system *system,
                             const cb_curved_noise *noise, cb_pool *pool, cb_stats *stats) {
    const size_t outputs = system->outputs;
    const size_t n = system->columns;
    const cb_pass pass = cb_pass_take(pool, system, outputs);
    double *gradient = CB_TAKE(pool, double, (outputs * n));
    CB_TRY(cb_pool_agree(context, pool, "the noise scales"));

    fit f = {.system = system, .residuals = stats->residuals};
    cb_pass_run(&pass, stats->solution, outputs, keep_residuals, &f, gradient);
    cb_sum(context, gradient, outputs * n);
    CB_TRY(cb_stop_if_signalled(context));
    double sums[3] = {f.squares, 0, 0}; /* of r², of ‖x‖²‖y‖² and of (xᵀg)² */
    for (size_t i = 0; i < system->stored.count; i++) {
        sums[1] += system->norms2[i] * cb_y_norm2(system, i);
    }
    cb_pass_run(&pass, gradient, outputs, cb_add_squares, &sums[2], NULL);
    cb_sum(context, sums, 3);

    double gradient2 = 0;
    double penalty = 0;
    for (size_t k = 0; k < outputs; k++) {
        gradient2 += cb_dot(gradient + k * n, gradient + k * n, n);
        const double norm = cblas_dnrm2((int)n, stats->solution + k * n, 1);
        penalty += system->ridge * norm * norm;
    }
    const double rows = (double)system->rows;
    stats->optimum_loss = stats->solved ? (sums[0] / rows + penalty) / 2 : NAN;
    if (gradient2 > 0) {
        stats->b_simple = fdim(sums[1] / rows / gradient2, 1);
        const double curvature = sums[2] / rows + system->ridge * gradient2;
        stats->b_noise = fdim((noise->value + system->ridge * sums[1] / rows) / curvature, 1);
        stats->b_noise_stderr = noise->stderr_of_value / curvature;
    }
    return CB_OK;
}

static cb_status score_solution(cb_context *context, const cb_system *test, cb_stats *stats) {
    cb_pool pool = {0};
    const cb_scorer scorer = cb_scorer_take(&pool, test, 1);
    const cb_status status = cb_pool_agree(context, &pool, "a tile of held-out rows");
    if (status == CB_OK) {
        double sums[2] = {0};
        cb_add_scores(&scorer, stats->solution, 1, test->columns, &sums[0], &sums[1]);
        cb_sum(context, sums, 2);
        stats->test_loss = sums[0];
        stats->test_accuracy = test->is_one_hot ? sums[1] / (double)test->rows : NAN;
    }
    cb_pool_release(&pool);
    return status;
}

static cb_status compute(cb_context *context, const cb_system *system, bool solves_wide,
                         cb_stats *stats) {
    if (system->bins.count > 0) {
        *stats = cb_stats_endless(system);
        broadcast_figures(context, stats);
        return CB_OK;
    }
    CB_TRY(cb_stats_norms_only(context, system, stats));
    cb_curved_noise noise = {0};
    stats->exact = system->columns <= CB_MOST_EXACT_COLUMNS;
    CB_TRY(!stats->exact && solves_wide ? cb_check_wide_solution(context, system) : CB_OK);
    CB_TRY((stats->exact ? cb_stats_exact : cb_stats_matrix_free)(context, system, stats, &noise));
    if (system->outputs > 0) {
        stats->solved = stats->exact || solves_wide;
        if (!stats->exact && solves_wide) {
            CB_TRY(cb_solve_wide(context, system, stats));
        }
        cb_pool pool = {0};
        const cb_status status = measure_fit(context, system, &noise, &pool, stats);
        cb_pool_release(&pool);
        CB_TRY(status);
    }
    if (system->test != NULL && stats->solved) {
        CB_TRY(score_solution(context, system->test, stats));
    }
    broadcast_figures(context, stats);
    return cb_warn_of_units(context, system, stats);
}

cb_status cb_stats_compute(cb_context *context, const cb_system *system, cb_stats *stats) {
    return compute(context, system, true, stats);
}

cb_status cb_stats_compute_unsolved(cb_context *context, const cb_system *system, cb_stats *stats) {
    return compute(context, system, false, stats);
}

static cb_status find_residuals(cb_context *context, const cb_system *system, cb_stats *stats) {
    cb_pool pool = {0};
    const cb_pass pass = cb_pass_take(&pool, system, system->outputs);
    const cb_status status = cb_pool_check(context, &pool, "a tile of rows");
    if (status == CB_OK) {
        fit f = {.system = system, .residuals = stats->residuals};
        cb_pass_run(&pass, stats->solution, system->outputs, keep_residuals, &f, NULL);
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_stats_share(cb_context *context, const cb_system *system, cb_stats *stats) {
    const bool receiving = stats->mean_norm2 == 0;
    broadcast_figures(context, stats);
    if (system->bins.count > 0) {
        return CB_OK;
    }
    const size_t n = system->columns;
    const size_t d = stats->dimension;
    if (receiving && stats->exact) {
        stats->eigenvalues = CB_TAKE(&stats->pool, double, d);
        stats->basis = CB_TAKE(&stats->pool, double, (d * n));
    }
    CB_TRY(cb_agree(context, receiving ? take_fit(context, system, stats) : CB_OK));
    cb_broadcast(context, stats->eigenvalues, d * sizeof *stats->eigenvalues);
    cb_broadcast(context, stats->basis, d * n * sizeof *stats->basis);
    cb_broadcast(context, stats->solution, system->outputs * n * sizeof *stats->solution);
    const bool lacks_residuals = receiving && system->outputs > 0;
    return cb_agree(context, lacks_residuals ? find_residuals(context, system, stats) : CB_OK);
}

static void describe_fit(const cb_system *system, const cb_stats *stats, cb_node *object) {
    const char *description = system->ridge > 0
                                  ? "The ridge solution, for each column"
                                  : "The least-squares solution of least norm, for each column";
    const size_t n = system->columns;
    const size_t outputs = system->outputs;
    cb_node *solution = outputs == 1
                            ? cb_put_reals(object, "solution", NULL, n, description)
                            : cb_put_matrix(object, "solution", NULL, n, outputs, description);
    for (size_t k = 0; solution != NULL && k < outputs; k++) {
        for (size_t j = 0; j < n; j++) {
            solution->reals[j * outputs + k] = stats->solution[k * n + j];
        }
    }
}

void cb_stats_describe(const cb_system *system, const cb_stats *stats, cb_node *object) {
    const bool measured = !isnan(stats->trace_h2); /* not just the norms */
    cb_moments moments = cb_moments_under(stats, CB_SAMPLING_IID);
    moments.lambda_max = measured ? stats->lambda_max : NAN;

    cb_put_null(object, "dimension");
    cb_put_real(object, "mean_norm2", stats->mean_norm2);
    cb_put_real(object, "mean_norm4", stats->mean_norm4);
    cb_put_real(object, "trace_h2", stats->trace_h2);
    cb_put_real(object, "trace_h2_stderr", stats->trace_h2_stderr);
    cb_put_real(object, "max_norm2", stats->max_norm2);
    cb_put_real(object, "lambda_max", moments.lambda_max);
    cb_put_real(object, "radius2", stats->radius2);
    cb_put_bool(object, "exact", stats->exact);
    cb_describe_critical_batches(&moments, object);
    cb_put_null(object, "eigenvalues");
    if (stats->exact) {
        cb_put_int(object, "dimension", (int64_t)stats->dimension);
    }
    if (stats->eigenvalues != NULL) {
        cb_put_reals(object, "eigenvalues", stats->eigenvalues, stats->dimension,
                     "The non-zero eigenvalues of H, largest first");
    }
    cb_put_null(object, "solution");
    if (stats->solution != NULL && stats->solved) {
        describe_fit(system, stats, object);
    }
    cb_put_real(object, "optimum_loss", stats->optimum_loss);
    cb_put_real(object, "test_loss", stats->test_loss);
    cb_put_real(object, "test_accuracy", stats->test_accuracy);
    cb_put_real(object, "b_simple", stats->b_simple);
    cb_put_real(object, "b_noise", stats->b_noise);
    cb_put_real(object, "b_noise_stderr", stats->b_noise_stderr);
}

void cb_stats_free(cb_stats *stats) {
    cb_pool_release(&stats->pool);
    *stats = (cb_stats){0};
}
