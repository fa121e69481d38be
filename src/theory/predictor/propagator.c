#include "theory/predictor/propagator.h"

#include <string.h>

/* The gradient waits in a vector of its own, which the update reads a step later. */
static void add_delay(cb_linear_step *step) {
    const size_t last = step->vectors++;
    for (size_t i = 0; i < last; i++) {
        step->drift[i][last] = step->input[i];
        step->input[i] = 0;
    }
    step->drift[last][last] = -1;
    step->input[last] = 1;
}

cb_linear_step cb_linear_step_of(const cb_method *method, double alpha, double beta) {
    const cb_update update = {.alpha = method->local > 0 ? method->outer : alpha, .beta = beta};
    const cb_linear_form form = method->rule->linear_form(&update);
    cb_linear_step step = {.vectors = form.order};
    for (size_t i = 0; i < form.order; i++) {
        for (size_t j = 0; j < form.order; j++) {
            step.drift[i][j] = form.a[i][j] - (i == j ? 1 : 0);
        }
        step.input[i] = form.b[i];
    }
    if (method->delay) {
        add_delay(&step);
    }
    return step;
}

void cb_linear_step_add_average(cb_linear_step *step, double weight, double forgotten) {
    const size_t last = step->vectors++;
    for (size_t j = 0; j < last; j++) {
        step->drift[last][j] = weight * (step->drift[0][j] + (j == 0 ? 1 : 0));
    }
    step->drift[last][last] = -forgotten;
    step->input[last] = weight * step->input[0];
}

/* An array of `count` small matrices, or their transposes. */
typedef struct matrices {
    double *values;
    size_t count;
    size_t rows;
    size_t columns;
    size_t row_stride;
    size_t column_stride;
} matrices;

static matrices array_of(double *values, size_t count, size_t rows, size_t columns) {
    return (matrices){values, count, rows, columns, columns * count, count};
}

static matrices of_blocks(const cb_propagator *p, double *values) {
    return array_of(values, p->model->order, p->vectors, p->vectors);
}

static matrices of_axes(const cb_propagator *p, double *values, size_t columns) {
    return array_of(values, p->mean->dimension, p->vectors, columns);
}

static matrices transposed(matrices m) {
    return (matrices){m.values, m.count, m.columns, m.rows, m.column_stride, m.row_stride};
}

static double *entry(matrices m, size_t i, size_t j) {
    return m.values + i * m.row_stride + j * m.column_stride;
}

static size_t size_of(matrices m) {
    return m.count * m.rows * m.columns;
}

static void add_products(size_t count, const double *restrict a, const double *restrict b,
                         double *restrict sums) {
    for (size_t c = 0; c < count; c++) {
        sums[c] += a[c] * b[c];
    }
}

/* Returns (I + change)·x, laid out like x in `room`. */
static matrices multiply(matrices change, matrices x, double *room) {
    matrices product = x;
    product.values = memcpy(room, x.values, size_of(x) * sizeof *room);
    for (size_t i = 0; i < x.rows; i++) {
        for (size_t j = 0; j < x.columns; j++) {
            for (size_t k = 0; k < x.rows; k++) {
                add_products(x.count, entry(change, i, k), entry(x, k, j), entry(product, i, j));
            }
        }
    }
    return product;
}

/* Returns (I + left)·x·(I + right)ᵀ, in scratch. */
static const double *multiply_both(const cb_propagator *p, matrices left, matrices x,
                                   matrices right) {
    return multiply(right, transposed(multiply(left, x, p->scratch[0])), p->scratch[1]).values;
}

static const double *carry_blocks(const cb_propagator *p, double *blocks) {
    return multiply_both(p, of_blocks(p, p->changes[0]), of_blocks(p, blocks),
                         of_blocks(p, p->changes[1]));
}

static void add_to(matrices sum, double factor, const double *term) {
    cblas_daxpy((int)size_of(sum), factor, term, 1, sum.values, 1);
}

/* Adds the inner product of each matrix of `a` with its like in `b`. */
static void add_inner_products(matrices a, const double *b, double *sums) {
    for (size_t at = 0; at < size_of(a); at += a.count) {
        add_products(a.count, a.values + at, b + at, sums);
    }
}

cb_propagator cb_propagator_take(cb_pool *pool, const cb_model *model, const cb_mean *mean) {
    const size_t entries = (size_t)CB_MOST_VECTORS * CB_MOST_VECTORS;
    const size_t order = model->order;
    const size_t d = mean->dimension;
    cb_propagator p = {.model = model, .mean = mean};
    for (size_t k = 0; k < 2; k++) {
        p.changes[k] = CB_TAKE(pool, double, (entries * order));
        p.scratch[k] = CB_TAKE(pool, double, (entries * (order + d)));
    }
    p.of_level = CB_TAKE(pool, double, (entries * order));
    p.of_slope = CB_TAKE(pool, double, (entries * order));
    p.sum_weights = CB_TAKE(pool, double, (entries * order));
    p.sum_of_level = CB_TAKE(pool, double, order);
    p.sum_of_slope = CB_TAKE(pool, double, order);
    p.axis_changes = CB_TAKE(pool, double, (entries * d));
    p.axis_sum_weights = CB_TAKE(pool, double, (CB_MOST_VECTORS * d));
    p.axis_square_weights = CB_TAKE(pool, double, (entries * d));
    return p;
}

void cb_propagator_reset(cb_propagator *propagator, const cb_linear_step *step,
                         const double *pulls) {
    cb_propagator *p = propagator;
    const size_t k = p->vectors = step->vectors;
    const size_t order = p->model->order;
    const size_t d = p->mean->dimension;
    p->level = 0;
    for (size_t c = 0; c < order; c++) {
        for (size_t e = 0, at = c; e < k * k; e++, at += order) {
            p->changes[0][at] = cb_step_change(step, pulls[c], e / k, e % k);
            p->changes[1][at] = cb_step_change(step, pulls[order + c], e / k, e % k);
            p->of_level[at] = step->input[e / k] * step->input[e % k];
            p->of_slope[at] = 0;
            p->sum_weights[at] = e == 0 ? 1 : 0;
        }
        p->sum_of_level[c] = p->sum_of_slope[c] = 0;
    }
    for (size_t e = 0; e < k * k; e++) {
        for (size_t j = 0; j < d; j++) {
            p->axis_changes[e * d + j] = cb_step_change(step, pulls[2 * order + j], e / k, e % k);
            p->axis_square_weights[e * d + j] = e == 0 ? 1 : 0;
        }
    }
    memcpy(p->axis_sum_weights, p->axis_square_weights, k * d * sizeof *p->axis_sum_weights);
}

/* (I + Δ)² − I is Δ + (I + Δ)·Δ. */
static void square(const cb_propagator *p, matrices change) {
    add_to(change, 1, multiply(change, change, p->scratch[0]).values);
}

/* The second half of the new stretch starts from where the first ends. */
static void double_weights(const cb_propagator *p, matrices left, matrices weights,
                           matrices right) {
    add_to(weights, 1, multiply_both(p, transposed(left), weights, transposed(right)));
}

void cb_propagator_double(cb_propagator *propagator) {
    const cb_propagator *p = propagator;
    const double half = ldexp(0.5, propagator->level++);
    const matrices level = of_blocks(p, p->of_level);
    const matrices slope = of_blocks(p, p->of_slope);
    const matrices weights = of_blocks(p, p->sum_weights);

    /* The longer line lies `half` below a shorter one in its first half, and above it in its
     * second. */
    add_to(slope, -half, p->of_level);
    cblas_dscal((int)level.count, 2, p->sum_of_level, 1);
    cblas_dscal((int)level.count, 2, p->sum_of_slope, 1);
    add_inner_products(weights, p->of_level, p->sum_of_level);
    add_inner_products(weights, p->of_slope, p->sum_of_slope);
    add_to(slope, 1, carry_blocks(p, p->of_slope));
    add_to(slope, 2 * half, p->of_level);
    add_to(level, 1, carry_blocks(p, p->of_level));
    double_weights(p, of_blocks(p, p->changes[0]), weights, of_blocks(p, p->changes[1]));
    square(p, of_blocks(p, p->changes[0]));
    square(p, of_blocks(p, p->changes[1]));

    const matrices change = of_axes(p, p->axis_changes, p->vectors);
    const matrices sums = of_axes(p, p->axis_sum_weights, 1);
    add_to(sums, 1, multiply(transposed(change), sums, p->scratch[0]).values);
    double_weights(p, change, of_axes(p, p->axis_square_weights, p->vectors), change);
    square(p, change);
}

void cb_propagator_sum(const cb_propagator *propagator, const double *blocks, double *sums) {
    memset(sums, 0, propagator->model->order * sizeof *sums);
    add_inner_products(of_blocks(propagator, propagator->sum_weights), blocks, sums);
}

void cb_propagate_blocks(const cb_propagator *propagator, const double *noise, const double *slope,
                         double *blocks) {
    const cb_propagator *p = propagator;
    const matrices all = of_blocks(p, blocks);
    memcpy(blocks, carry_blocks(p, blocks), size_of(all) * sizeof *blocks);
    for (size_t at = 0; at < size_of(all); at += all.count) {
        add_products(all.count, p->of_level + at, noise, blocks + at);
        add_products(all.count, p->of_slope + at, slope, blocks + at);
    }
}

void cb_propagate_axes(const cb_propagator *propagator, double *vectors, double *sums,
                       double *squares) {
    const cb_propagator *p = propagator;
    const matrices all = of_axes(p, vectors, 1);
    const matrices form = of_axes(p, p->axis_square_weights, p->vectors);
    double *image = memset(p->scratch[0], 0, size_of(all) * sizeof *vectors);
    for (size_t i = 0; i < all.rows; i++) {
        add_inner_products(all, entry(form, i, 0), image + i * all.count);
    }
    memset(sums, 0, all.count * sizeof *sums);
    memset(squares, 0, all.count * sizeof *squares);
    add_inner_products(all, p->axis_sum_weights, sums);
    add_inner_products(all, image, squares);
    const matrices moved = multiply(of_axes(p, p->axis_changes, p->vectors), all, p->scratch[0]);
    memcpy(vectors, moved.values, size_of(all) * sizeof *vectors);
}
