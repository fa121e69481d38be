/* A Gram matrix squares the condition number, so its factor only solves for corrections to what the
 * rows themselves leave. With fewer rows than columns the solution is Xᵀa/m, where
 * (XXᵀ/m + ridge)·a = y. */
#include "theory/stats/direct.h"

#include "base/capacity.h"
#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/parts.h"
#include "theory/stats/pseudoinverse.h"
#include "theory/stats/smaller_gram.h"

#include <math.h>
#include <string.h>

enum {
    LARGEST_ORDER = 12288, /* 1.2 GB */
    MOST_CORRECTIONS = 20
};

/* A correction, against what it corrects. */
static const double SETTLED = 1e-12;
static const double ACCURATE = 1e-7;

/* What X may leave of a null vector, with unit columns or rows. */
static const double DEPENDENT = 1e-11;

/* With columns further apart in size, the rounding of a null vector can spoil the least norm. */
static const double MOST_SPREAD = 1e6;

/* Every array has a vector for each output. */
typedef struct solver {
    cb_context *context;
    const cb_system *system;
    const double *sizes;
    bool by_rows;
    cb_pass pass;
    cb_pseudoinverse inverse;
    double *solution;
    double *by_column;
    double *by_row;  /* of the whole system; only `by_rows`, like the next */
    double *dual;    /* a */
    double *null;    /* of the Gram matrix */
    double *squares; /* one value each: the mean squared residual */
} solver;

double cb_direct_cost(const cb_system *system, double entries) {
    const double order = (double)cb_gram_order(system);
    return order > LARGEST_ORDER
               ? INFINITY
               : cb_smaller_gram_cost(system, entries) + order * order * order / 2;
}

static double *by_row_at(const solver *s, const cb_products *products, size_t at) {
    const size_t row = (size_t)s->system->first_row + products->first + at / products->width;
    return s->by_row + at % products->width * (size_t)s->system->rows + row;
}

static void keep_products(void *user, const cb_products *products) {
    const solver *s = user;
    for (size_t at = 0; at < products->rows * products->width; at++) {
        const double value = products->values[at];
        s->squares[at % products->width] += value * value / (double)s->system->rows;
        if (s->by_rows) {
            *by_row_at(s, products, at) = value;
        }
    }
}

static void keep_residuals(void *user, const cb_products *products) {
    cb_subtract_y((void *)((const solver *)user)->system, products);
    keep_products(user, products);
}

static void replace_products(void *user, const cb_products *products) {
    for (size_t at = 0; at < products->rows * products->width; at++) {
        products->values[at] = *by_row_at(user, products, at);
    }
}

/* Sets `squares` from what `keep` keeps. Returns those values by row, or else Xᵀ/m times them. */
static double *multiply(solver *s, const double *vectors, cb_visitor *keep) {
    const size_t outputs = s->system->outputs;
    double *result = s->by_rows ? s->by_row : s->by_column;
    memset(s->squares, 0, outputs * sizeof *s->squares);
    memset(result, 0, outputs * s->inverse.order * sizeof *result);
    cb_pass_run(&s->pass, vectors, outputs, keep, s, s->by_rows ? NULL : result);
    cb_sum(s->context, result, outputs * s->inverse.order);
    cb_sum(s->context, s->squares, outputs);
    return result;
}

/* Sets `by_column` to Xᵀ/m times `by_row`. */
static void multiply_transposed(solver *s) {
    const size_t values = s->system->outputs * s->system->columns;
    cb_pass_run(&s->pass, s->solution, s->system->outputs, replace_products, s, s->by_column);
    cb_sum(s->context, s->by_column, values);
    cb_broadcast(s->context, s->by_column, values * sizeof *s->by_column);
}

static void add(double *to, double factor, const double *from, size_t count) {
    for (size_t at = 0; at < count; at++) {
        to[at] += factor * from[at];
    }
}

/* Leaves of `null` its part in the null space of the factor, and sets `image` to the norm of what X
 * or Xᵀ still makes of the first vector, over √m. */
static cb_status keep_null_part(solver *s, double *image) {
    const size_t values = s->system->outputs * s->inverse.order;
    const double norm = cblas_dnrm2((int)values, s->null, 1);
    double last = INFINITY;
    for (int step = 0; step < MOST_CORRECTIONS; step++) {
        cb_progress(s->context, "checking the null space", NAN);
        CB_TRY(cb_stop_if_signalled(s->context));
        if (s->by_rows) {
            memcpy(s->by_row, s->null, values * sizeof *s->by_row);
            multiply_transposed(s);
        }
        double *excess = multiply(s, s->by_rows ? s->by_column : s->null, keep_products);
        *image = s->by_rows ? sqrt((double)s->system->rows) *
                                  cblas_dnrm2((int)s->system->columns, s->by_column, 1)
                            : sqrt(s->squares[0]);
        add(excess, s->system->ridge, s->null, values);
        cb_pseudoinverse_apply(s->context, &s->inverse, excess);
        add(s->null, -1, excess, values);
        const double change = cblas_dnrm2((int)values, excess, 1);
        if (!cb_any(s->context, change > DBL_EPSILON * norm && change < last / 2)) {
            break;
        }
        last = change;
    }
    return CB_OK;
}

/* The factor also drops what is only nearly dependent, which the rows can tell apart. */
static cb_status check_null_space(solver *s, bool *is_null) {
    const cb_system *system = s->system;
    const size_t order = s->inverse.order;
    if (s->by_rows) {
        for (size_t i = 0; i < system->stored.count; i++) {
            s->by_row[(size_t)system->first_row + i] = sqrt(system->norms2[i] / (double)order);
        }
        cb_sum(s->context, s->by_row, order);
    }
    const double *sizes = s->by_rows ? s->by_row : s->sizes;
    double least = INFINITY;
    double most = 0;
    cb_draw_signs(0, s->null, order);
    for (size_t j = 0; j < order; j++) {
        s->null[j] = sizes[j] > 0 ? s->null[j] / sizes[j] : 0;
        least = sizes[j] > 0 ? fmin(least, sizes[j]) : least;
        most = fmax(most, sizes[j]);
    }
    double image = 0;
    CB_TRY(keep_null_part(s, &image));
    *is_null = image <= DEPENDENT && (s->by_rows || most <= MOST_SPREAD * least);
    return CB_OK;
}

static double *find_excess(solver *s) {
    double *excess = multiply(s, s->solution, keep_residuals);
    add(excess, s->system->ridge, s->by_rows ? s->dual : s->solution,
        s->system->outputs * s->inverse.order);
    return excess;
}

/* Sets `by_column` to what must be taken from the solution. */
static void find_correction(solver *s) {
    const size_t values = s->system->outputs * s->inverse.order;
    double *excess = find_excess(s);
    add(excess, -1, s->null, s->by_rows ? values : 0);
    cb_pseudoinverse_apply(s->context, &s->inverse, excess);
    if (s->by_rows) {
        add(s->dual, -1, excess, values);
        multiply_transposed(s);
    }
}

/* Returns the largest correction of an output, in a norm that is blind to the columns' units. */
static double correct(const solver *s, double *loss) {
    const size_t n = s->system->columns;
    double largest = 0;
    *loss = 0;
    for (size_t k = 0; k < s->system->outputs; k++) {
        double *w = s->solution + k * n;
        const double *correction = s->by_column + k * n;
        double change = 0;
        double whole = s->squares[k];
        *loss += (s->squares[k] + s->system->ridge * cb_dot(w, w, n)) / 2;
        for (size_t j = 0; j < n; j++) {
            w[j] -= correction[j];
            change += (s->sizes[j] * correction[j]) * (s->sizes[j] * correction[j]);
            whole += (s->sizes[j] * w[j]) * (s->sizes[j] * w[j]);
        }
        largest = isfinite(whole) ? fmax(largest, whole > 0 ? sqrt(change / whole) : 0) : INFINITY;
    }
    return largest;
}

static cb_status refine(solver *s, cb_direct_fit *fit) {
    double change = INFINITY;
    for (int step = 0; step < MOST_CORRECTIONS; step++) {
        cb_progress(s->context, "refining the solution", NAN);
        CB_TRY(cb_stop_if_signalled(s->context));
        find_correction(s);
        const double last = change;
        change = correct(s, &fit->loss);
        if (!cb_any(s->context, change > SETTLED && change < last / 2)) {
            break;
        }
    }
    fit->is_accurate &= change <= ACCURATE;
    cb_broadcast(s->context, fit, sizeof *fit);
    return CB_OK;
}

static void take_memory(solver *s, cb_pool *pool) {
    const cb_system *system = s->system;
    const size_t order = cb_gram_order(system);
    s->inverse = cb_pseudoinverse_take(s->context, pool, order, system->outputs);
    s->pass = cb_pass_take(pool, system, system->outputs);
    s->by_column = CB_TAKE(pool, double, (system->columns * system->outputs));
    s->by_row = CB_TAKE(pool, double, (s->by_rows ? order : 0) * system->outputs);
    s->dual = CB_TAKE(pool, double, (s->by_rows ? order : 0) * system->outputs);
    s->null = CB_TAKE(pool, double, (order * system->outputs));
    s->squares = CB_TAKE(pool, double, system->outputs);
}

static cb_status solve(solver *s, cb_pool *pool, cb_direct_fit *fit) {
    take_memory(s, pool);
    CB_TRY(cb_pool_agree(s->context, pool, "the Gram matrix"));
    CB_TRY(cb_form_smaller_gram(s->context, s->system, s->inverse.matrix));
    CB_TRY(cb_pseudoinverse_factor(s->context, s->system->ridge, &s->inverse));
    fit->is_accurate = true;
    const bool is_singular = s->inverse.rank < s->inverse.order;
    CB_TRY(is_singular ? check_null_space(s, &fit->is_accurate) : CB_OK);
    if (!is_singular || !s->by_rows) {
        return refine(s, fit);
    }
    /* Rows that depend on each other leave a part of y that nothing can fit, and that the factor
     * must not see. It is found best once it is nearly all that is left. */
    for (int round = 0; round < 2; round++) {
        memcpy(s->null, find_excess(s), s->system->outputs * s->inverse.order * sizeof *s->null);
        double image = 0;
        CB_TRY(keep_null_part(s, &image));
        CB_TRY(refine(s, fit));
    }
    return CB_OK;
}

cb_status cb_solve_directly(cb_context *context, const cb_system *system, const double *sizes,
                            double *solution, cb_direct_fit *fit) {
    solver s = {.context = context,
                .system = system,
                .sizes = sizes,
                .by_rows = cb_has_fewer_rows(system),
                .solution = solution};
    cb_pool counted = {.only_counts = true};
    take_memory(&s, &counted);
    *fit = (cb_direct_fit){.loss = INFINITY};
    if (cb_check_capacity(context, counted.wanted_bytes, "the Gram matrix") != CB_OK) {
        cb_notice(context, "%s; iterating instead", context->journal->message);
        return CB_OK;
    }
    cb_pool pool = {0};
    const cb_status status = solve(&s, &pool, fit);
    cb_pool_release(&pool);
    return status;
}
