/* The solution of a system too wide for H: by LSQR where that converges soon, or else from a Gram
 * matrix, or else by LSQR with a sketch of H to precondition it.
 *
 * LSQR resolves no more than about 1e-14 of the largest
 * column, so columns far from the median size are scaled to it. The rest stay as they are, since
 * scaling a column that depends on others changes which solution has the least norm. */
#include "base/capacity.h"
#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/direct.h"
#include "theory/stats/lsqr.h"
#include "theory/stats/parts.h"

#include <math.h>
#include <string.h>

static const double FAR = 1e4;
static const double UNEVEN = 100;       /* enough to be why LSQR is slow */
static const double GOOD_ENOUGH = 1e-8; /* to go without a warning once the steps run out */

/* A column is fitted once its part in the residual is this far below y. */
static const double FITTED = 1e-10;

/* Costs are in flops of a matrix product. */
static const double TRIFLE = 1e10;    /* for which LSQR is never given up */
static const double CAUTION = 2;      /* how far off a forecast of its steps may be */
static const double MOST_DIRECT = 32; /* times the cost of all the steps that LSQR may take */

enum {
    EXPONENTS = 2 * DBL_MAX_EXP
};

typedef struct solver {
    const cb_system *system;
    cb_lsqr lsqr;
    double *sizes; /* the root mean square of each column, with the ridge's row */
    double *scales;
    double median;
    bool has_small;
    cb_direct_fit direct;
    double *direct_solution; /* where it was not accurate */
    cb_pool pool;
} solver;

/* Of the columns that are not zero, to within a factor of 2. */
static double median_size(const double *squares, size_t columns) {
    uint32_t counts[EXPONENTS] = {0};
    size_t total = 0;
    for (size_t j = 0; j < columns; j++) {
        if (squares[j] >= DBL_MIN) {
            counts[ilogb(squares[j]) + DBL_MAX_EXP]++;
            total++;
        }
    }
    int exponent = 0;
    for (size_t below = counts[0]; 2 * below < total; below += counts[exponent]) {
        exponent++;
    }
    return sqrt(ldexp(1, exponent - DBL_MAX_EXP));
}

static cb_status measure_columns(cb_context *context, solver *s) {
    const size_t n = s->system->columns;
    s->sizes = CB_TAKE(&s->pool, double, n);
    s->scales = CB_TAKE(&s->pool, double, n);
    CB_TRY(cb_pool_agree(context, &s->pool, "the sizes of the columns"));
    CB_TRY(cb_mean_squares(context, s->system, NULL, s->scales, s->sizes));
    const double median = median_size(s->sizes, n);
    s->median = sqrt(median * median + s->system->ridge);
    for (size_t j = 0; j < n; j++) {
        s->sizes[j] = sqrt(fmax(s->sizes[j], 0) + s->system->ridge);
        s->scales[j] = 1;
    }
    return CB_OK;
}

static void scale_column(solver *s, size_t j) {
    s->scales[j] = s->median / s->sizes[j];
    s->lsqr.scales = s->scales;
}

static bool is_small(const solver *s, size_t j) {
    return s->sizes[j] > 0 && s->sizes[j] < s->median / FAR;
}

static void unscale(const solver *s) {
    const size_t n = s->system->columns;
    for (size_t k = 0; k < s->system->outputs; k++) {
        for (size_t j = 0; j < n; j++) {
            s->lsqr.solution[k * n + j] *= s->scales[j];
        }
    }
}

/* Scales the small columns that the solution has left unfitted. One that is fitted already may
 * depend on the others, and then belongs at nearly 0, where it is. */
static cb_status raise_unfitted(cb_context *context, solver *s, bool *raised) {
    const cb_system *system = s->system;
    const size_t n = system->columns;
    const size_t outputs = system->outputs;
    const cb_pass pass = cb_pass_take(&s->pool, system, outputs);
    double *gradients = CB_TAKE(&s->pool, double, (n + 1) * outputs);
    double *w = CB_TAKE(&s->pool, double, (n * outputs));
    CB_TRY(cb_pool_agree(context, &s->pool, "the gradient"));
    double *y_squares = gradients + n * outputs;
    for (size_t at = 0; at < n * outputs; at++) {
        w[at] = s->scales[at % n] * s->lsqr.solution[at];
    }
    cb_pass_run(&pass, w, outputs, cb_subtract_y, (void *)system, gradients);
    for (size_t at = 0; at < system->stored.count * outputs; at++) {
        y_squares[at % outputs] += system->y[at] * system->y[at] / (double)system->rows;
    }
    cb_sum(context, gradients, (n + 1) * outputs);
    cb_broadcast(context, gradients, (n + 1) * outputs * sizeof *gradients);
    for (size_t at = 0; at < n * outputs; at++) {
        const size_t j = at % n;
        const double part = fabs(gradients[at] + system->ridge * w[at]);
        if (is_small(s, j) && part > FITTED * s->sizes[j] * sqrt(y_squares[at / n])) {
            scale_column(s, j);
            *raised = true;
        }
    }
    return CB_OK;
}

/* Where the sizes are spread over all the columns, only scaling each of them lets LSQR converge.
 * If that fails too, the first attempt stands. */
static cb_status try_scaling_all(cb_context *context, solver *s) {
    const size_t n = s->system->columns;
    cb_lsqr again = s->lsqr;
    double *scales = CB_TAKE(&s->pool, double, n);
    again.scales = scales;
    again.solution = CB_TAKE(&s->pool, double, (n * s->system->outputs));
    CB_TRY(cb_pool_agree(context, &s->pool, "the solution"));
    bool is_new = false;
    for (size_t j = 0; j < n; j++) {
        scales[j] = s->sizes[j] > 0 ? s->median / s->sizes[j] : 1;
        is_new |= scales[j] > UNEVEN * s->scales[j] || s->scales[j] > UNEVEN * scales[j];
    }
    CB_TRY(is_new ? cb_lsqr_solve(context, &again) : CB_OK);
    if (again.misfit <= GOOD_ENOUGH) {
        memcpy(s->lsqr.solution, again.solution, n * s->system->outputs * sizeof *again.solution);
        s->lsqr.scales = s->scales = scales;
        s->lsqr.misfit = again.misfit;
    }
    return CB_OK;
}

static double step_cost(const cb_system *system, double entries) {
    const double outputs = (double)system->outputs;
    const double of_entry =
        system->stored.type == CB_ROWS_SPARSE ? 60 + 30 * outputs : 16 + 6 * outputs;
    return of_entry * entries + 150 * outputs * (double)system->columns;
}

static cb_status try_directly(cb_context *context, solver *s) {
    s->direct_solution = CB_TAKE(&s->pool, double, s->system->outputs * s->system->columns);
    CB_TRY(cb_pool_agree(context, &s->pool, "the solution"));
    return cb_solve_directly(context, s->system, s->sizes, s->direct_solution, &s->direct);
}

static cb_status solve_sketched(cb_context *context, solver *s, size_t size) {
    cb_pool pool = {0};
    cb_sketch sketch;
    cb_status status = cb_sketch_create(context, s->system, size, &pool, &sketch);
    s->lsqr.sketch = &sketch;
    if (status == CB_OK) {
        status = cb_lsqr_solve(context, &s->lsqr);
    }
    if (status == CB_OK) {
        cb_sketch_apply(context, &sketch, s->lsqr.solution, s->lsqr.solution);
    }
    s->lsqr.sketch = NULL;
    cb_pool_release(&pool);
    return status;
}

/* The costs follow from the shape and the entries, and so are the same on any number of ranks. */
static cb_status solve_cheapest(cb_context *context, solver *s) {
    const cb_system *system = s->system;
    const double entries = cb_count_all_entries(context, system);
    const double step = step_cost(system, entries);
    const double limit = (double)cb_lsqr_step_limit(context, system);
    const double direct_steps = cb_direct_cost(system, entries) / step;
    const bool can_factor = direct_steps <= MOST_DIRECT * limit;
    const size_t sketch_size = s->lsqr.scales == NULL ? cb_sketch_size(system, entries) : 0;
    /* A sketch leaves steps to take, so it pays only where it saves a good many. */
    const double sketch_steps = limit / 8 + 6 * (double)sketch_size * entries / step;
    if (can_factor || sketch_size > 0) {
        s->lsqr.patience = CAUTION * fmax(can_factor ? direct_steps : sketch_steps, TRIFLE / step);
    }
    CB_TRY(cb_lsqr_solve(context, &s->lsqr));
    s->lsqr.patience = 0;
    if (!s->lsqr.gave_up && s->lsqr.misfit <= GOOD_ENOUGH) {
        return CB_OK;
    }
    CB_TRY(can_factor ? try_directly(context, s) : CB_OK);
    if (s->direct.is_accurate) {
        return CB_OK;
    }
    if (sketch_size > 0) {
        return solve_sketched(context, s, sketch_size);
    }
    return s->lsqr.gave_up ? cb_lsqr_solve(context, &s->lsqr) : CB_OK;
}

static cb_status rescale_if_needed(cb_context *context, solver *s) {
    const bool may_be_unique =
        s->system->ridge > 0 || s->system->rows >= (int64_t)s->system->columns;
    if (s->lsqr.misfit > GOOD_ENOUGH && may_be_unique) {
        return try_scaling_all(context, s);
    }
    bool raised = false;
    CB_TRY(s->has_small ? raise_unfitted(context, s, &raised) : CB_OK);
    return raised ? cb_lsqr_solve(context, &s->lsqr) : CB_OK;
}

static void take_direct_solution(const solver *s) {
    memcpy(s->lsqr.solution, s->direct_solution,
           s->system->outputs * s->system->columns * sizeof *s->direct_solution);
}

static cb_status solve(cb_context *context, solver *s) {
    CB_TRY(measure_columns(context, s));
    for (size_t j = 0; j < s->system->columns; j++) {
        s->has_small |= is_small(s, j);
        if (s->sizes[j] > FAR * s->median) {
            scale_column(s, j);
        }
    }
    CB_TRY(solve_cheapest(context, s));
    if (s->direct.is_accurate) {
        take_direct_solution(s);
        return CB_OK;
    }
    CB_TRY(rescale_if_needed(context, s));
    /* A ridge that LSQR can feel leaves only one solution. */
    bool is_least =
        s->lsqr.scales == NULL || s->system->ridge > GOOD_ENOUGH * s->median * s->median;
    if (s->lsqr.misfit > GOOD_ENOUGH) {
        cb_warn(context, "solution_unconverged",
                "LSQR had not converged after %s steps (its relative residual was %.1e), so "
                "solution, optimum_loss and the errors measured from them are approximate; "
                "--standardize may help it, and --planted needs no solution",
                cb_phrase_count((double)cb_lsqr_step_limit(context, s->system)).text,
                s->lsqr.misfit);
    } else if (!is_least) {
        CB_TRY(cb_restore_least_norm(context, &s->lsqr, &is_least));
        if (!is_least) {
            cb_warn(context, "solution_not_least_norm",
                    "columns in units far from the rest had to be rescaled, and may depend on "
                    "others: optimum_loss is right, but solution may not be the one of least norm, "
                    "which SGD tends to, so its error and test scores are in doubt; try "
                    "--standardize");
        }
    }
    unscale(s);
    if (s->lsqr.misfit > GOOD_ENOUGH && s->direct.loss < s->lsqr.loss) {
        take_direct_solution(s);
    }
    return CB_OK;
}

cb_status cb_check_wide_solution(cb_context *context, const cb_system *system) {
    /* The solution and the three or four vectors of LSQR, for each output. */
    const double vectors = (double)system->outputs * (system->ridge > 0 ? 5 : 4);
    return cb_check_capacity(context, vectors * (double)(system->columns * sizeof(double)),
                             "the solution");
}

cb_status cb_solve_wide(cb_context *context, const cb_system *system, cb_stats *stats) {
    solver s = {.system = system,
                .direct.loss = INFINITY,
                .lsqr = {.system = system,
                         .ridge = system->ridge,
                         .work = stats->residuals, /* which are found afresh afterwards */
                         .solution = stats->solution}};
    const cb_status status = solve(context, &s);
    cb_pool_release(&s.pool);
    return status;
}
