#include "theory/predictor/moments.h"

#include "kernels/subnormals.h"

#include <string.h>

static cb_range nonzero_range(const double *values, size_t count) {
    while (count > 0 && values[count - 1] == 0) {
        count--;
    }
    size_t first = 0;
    while (first < count && values[first] == 0) {
        first++;
    }
    return (cb_range){first, count - first};
}

cb_run_moments cb_run_moments_take(const cb_context *context, cb_pool *pool, const cb_model *model,
                                   const cb_mean *mean) {
    const size_t order = model->order;
    cb_run_moments m = {.context = context, .model = model, .mean = mean};
    m.axes = CB_TAKE(pool, double, (CB_MOST_VECTORS * mean->dimension));
    m.blocks = CB_TAKE(pool, double, (order * CB_MOST_VECTORS * CB_MOST_VECTORS));
    m.noise = CB_TAKE(pool, double, order);
    m.slope = CB_TAKE(pool, double, order);
    m.propagator = cb_propagator_take(pool, model, mean);
    m.factors = CB_TAKE(pool, double, (order * order));
    m.pivots = CB_TAKE(pool, lapack_int, order);
    m.worker = cb_worker_take(pool, model, mean);
    m.scratch = CB_TAKE(pool, double, 4 * order + 2 * mean->dimension + model->pairs);
    m.ranges = CB_TAKE(pool, cb_range, order);
    for (size_t i = 0; m.ranges != NULL && i < order; i++) {
        m.ranges[i] = nonzero_range(model->axis_coordinates + i * model->axes, model->axes);
    }
    return m;
}

void cb_run_moments_start(cb_run_moments *moments, size_t vectors, bool is_averaged,
                          size_t most_shapes) {
    const size_t order = moments->model->order;
    const size_t d = moments->mean->dimension;
    moments->vectors = vectors;
    moments->shapes = cb_smaller(moments->mean->count, most_shapes);
    moments->last = (cb_stretch){0};
    memset(moments->blocks, 0, vectors * vectors * order * sizeof *moments->blocks);
    memset(moments->noise, 0, order * sizeof *moments->noise);
    memset(moments->slope, 0, order * sizeof *moments->slope);
    memset(moments->axes, 0, vectors * d * sizeof *moments->axes);
    for (size_t j = 0; j < d; j++) {
        moments->axes[j] = moments->axes[(is_averaged ? vectors - 1 : 0) * d + j] =
            moments->mean->amplitudes[j];
    }
}

static bool is_same_step(const cb_linear_step *a, const cb_linear_step *b) {
    bool same = a->vectors == b->vectors;
    for (size_t i = 0; same && i < a->vectors; i++) {
        same = a->input[i] == b->input[i];
        for (size_t j = 0; j < a->vectors; j++) {
            same = same && a->drift[i][j] == b->drift[i][j];
        }
    }
    return same;
}

/* I less the mean noise that a unit of mean noise causes within the stretch. Its slope is taken
 * from the stretch before, so it counts too. A singular matrix shows as an overflow. */
static void factor_feedback(const cb_run_moments *m, const double *feedback, double length,
                            double batch) {
    const cb_propagator *p = &m->propagator;
    const size_t order = m->model->order;
    for (size_t j = 0; j < order; j++) {
        const double gain = (p->sum_of_level[j] + p->sum_of_slope[j] / length) / length / batch;
        for (size_t i = 0; i < order; i++) {
            m->factors[j * order + i] = -gain * feedback[j * order + i];
        }
        m->factors[j * order + j] += 1;
    }
    const lapack_int n = (lapack_int)order;
    LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, m->factors, n, m->pivots);
}

/* Redoes only what differs from the last stretch. */
static void prepare(cb_run_moments *m, const cb_stretch *stretch) {
    const bool same_step = is_same_step(&stretch->step, &m->last.step) &&
                           cb_is_same_round(&stretch->round, &m->last.round);
    if (!same_step || stretch->level < m->last.level) {
        cb_propagator_reset(&m->propagator, &stretch->step,
                            cb_round_pulls(&m->worker, &stretch->round));
    }
    while (m->propagator.level < stretch->level) {
        cb_propagator_double(&m->propagator);
    }
    if (stretch->level > 0 &&
        !(same_step && stretch->level == m->last.level && stretch->batch == m->last.batch)) {
        factor_feedback(m, cb_round_feedback(&m->worker, &stretch->round), ldexp(1, stretch->level),
                        stretch->batch);
    }
}

/* y ← y + matrixᵀ·x, for a matrix with `rows` rows of the length of y. */
static void add_rows(size_t rows, size_t length, const double *matrix, const double *x, double *y) {
    if (rows > 0) {
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)rows, (int)length, 1, matrix, (int)length, x, 1,
                    1, y, 1);
    }
}

/* One row's noise from the residual, and from an ē with these coefficients. */
static void find_source(const cb_run_moments *m, const double *coefficients, double *pairs,
                        double *source) {
    const cb_model *model = m->model;
    const size_t order = model->order;
    memset(source, 0, order * sizeof *source);
    if (model->pairs == 0) {
        return;
    }
    size_t count = 0;
    for (size_t p = 0; p < m->shapes; p++) {
        for (size_t q = 0; q <= p; q++) {
            pairs[count++] = (p == q ? 1 : 2) * coefficients[p] * coefficients[q];
        }
    }
    add_rows(count, order, model->source, pairs, source);
    const double *of_residual = model->source + (model->pairs - 1) * order;
    for (size_t p = 0; p < m->shapes; p++) {
        pairs[p] = 2 * coefficients[p];
    }
    add_rows(m->shapes, order, of_residual - m->mean->count * order, pairs, source);
    cblas_daxpy((int)order, 1, of_residual, 1, source, 1);
}

/* Sets the `source` of the mean ē over a stretch, by the shapes. Replaces its `sums` by the part of
 * that mean which they span. */
static void find_spanned_source(const cb_run_moments *m, double length, double *sums,
                                double *source) {
    const cb_mean *mean = m->mean;
    const size_t d = mean->dimension;
    double coefficients[CB_MOST_SHAPES] = {0};
    for (size_t p = 0; p < m->shapes; p++) {
        coefficients[p] = cb_dot(mean->shapes + p * d, sums, d) / length;
    }
    find_source(m, coefficients, m->scratch + 4 * m->model->order + 2 * d, source);
    add_rows(m->shapes, d, mean->shapes, coefficients, memset(sums, 0, d * sizeof *sums));
}

/* Adds to `moments` the diagonal matrix with these squares of amplitudes, which it overwrites. */
static void add_diagonal(const cb_run_moments *m, double *squares, double *moments) {
    const size_t d = m->mean->dimension;
    for (size_t j = 0; j < d; j++) {
        squares[j] /= m->mean->lambda[j];
    }
    for (size_t i = 0; i < m->model->order; i++) {
        const cb_range *range = &m->ranges[i];
        moments[i] += cb_dot(m->model->axis_coordinates + i * d + range->first,
                             squares + range->first, range->count);
    }
}

/* Sums over a stretch, as they would be if it added no noise. */
typedef struct stretch_sums {
    double length;
    double *moments; /* of the covariance, on the model */
    double *axes;    /* of ē */
    double *squares; /* of its squares */
} stretch_sums;

/* The mean noise of a step, from the sums, which it overwrites. What swings about the mean ē, or
 * lies outside the span of the shapes, has unrelated signs along the axes. So only its diagonal
 * counts. */
static void find_step_noise(const cb_run_moments *m, const cb_stretch *stretch,
                            const stretch_sums *s, double *noise) {
    const int n = (int)m->model->order;
    find_spanned_source(m, s->length, s->axes, noise);
    for (size_t j = 0; j < m->mean->dimension; j++) {
        s->squares[j] -= s->length * s->axes[j] * s->axes[j];
    }
    add_diagonal(m, s->squares, s->moments);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1 / s->length / stretch->batch,
                m->worker.feedback, n, s->moments, 1, 1 / stretch->batch, noise, 1);
}

/* One row's noise over a leg, less that of the diagonal of ē. Takes the sums of ē to the leg's end.
 */
static const double *find_leg_source(const cb_run_moments *m, cb_leg leg, const stretch_sums *s) {
    const size_t order = m->model->order;
    double *source = m->scratch + 2 * order;
    double *diagonal = memset(source + order, 0, order * sizeof *diagonal);
    double *spanned = s->squares;
    cb_worker_move_mean(&m->worker, leg, s->axes, spanned);
    find_spanned_source(m, s->length, spanned, source);
    if (m->shapes > 0) {
        for (size_t j = 0; j < m->mean->dimension; j++) {
            spanned[j] *= -spanned[j];
        }
        add_diagonal(m, spanned, diagonal);
        add_rows(order, order, m->worker.feedback, diagonal, source);
    }
    return source;
}

/* The same for a round. The diagonal of ē decays within it as the shared covariance does, so only
 * the rest of its noise is taken as level over a leg. */
static void find_round_noise(cb_run_moments *m, const cb_stretch *stretch, const stretch_sums *s,
                             double *noise) {
    const cb_round *round = &stretch->round;
    const size_t order = m->model->order;
    add_diagonal(m, s->squares, s->moments);
    cblas_dscal((int)order, 1 / s->length, s->moments, 1);
    memset(noise, 0, order * sizeof *noise);
    for (size_t k = 0; k < round->leg_count && !cb_is_signalled(m->context); k++) {
        const cb_leg leg = round->legs[k];
        const double *source = m->mean->has_y ? find_leg_source(m, leg, s) : NULL;
        cb_worker_advance(&m->worker, round, leg, source, s->moments, noise);
    }
    cblas_dscal((int)order, 1 / stretch->batch, noise, 1);
}

void cb_run_moments_advance(cb_run_moments *moments, const cb_stretch *stretch) {
    cb_run_moments *m = moments;
    const size_t order = m->model->order;
    const lapack_int n = (lapack_int)order;
    const double length = ldexp(1, stretch->level);
    const unsigned mode = cb_flush_subnormals();
    prepare(m, stretch);

    /* The last line's value one stretch before the middle of this one. */
    double *before = m->noise;
    cblas_daxpy(n, (ldexp(1, m->last.level) - length) / 2, m->slope, 1, before, 1);

    double *axes = m->scratch + 4 * order;
    const stretch_sums s = {length, m->scratch, axes, axes + m->mean->dimension};
    double *noise = m->scratch + order;
    cb_propagator_sum(&m->propagator, m->blocks, s.moments);
    for (size_t i = 0; i < order; i++) {
        s.moments[i] -= m->propagator.sum_of_slope[i] * before[i] / length;
    }
    cb_propagate_axes(&m->propagator, m->axes, s.axes, s.squares);
    if (stretch->round.steps > 0) {
        find_round_noise(m, stretch, &s, noise);
    } else {
        find_step_noise(m, stretch, &s, noise);
    }
    if (stretch->level > 0) {
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, m->factors, n, m->pivots, noise, n);
    }
    for (size_t i = 0; i < order; i++) {
        m->slope[i] = (noise[i] - before[i]) / length;
        m->noise[i] = noise[i];
    }
    cb_propagate_blocks(&m->propagator, m->noise, m->slope, m->blocks);
    m->last = *stretch;
    cb_restore_subnormals(mode);
}

void cb_run_moments_scale(const cb_run_moments *moments, size_t vector, double factor) {
    const size_t k = moments->vectors;
    const size_t order = moments->model->order;
    const size_t d = moments->mean->dimension;
    cblas_dscal((int)d, factor, moments->axes + vector * d, 1);
    for (size_t other = 0; other < k; other++) {
        cblas_dscal((int)order, factor, moments->blocks + (vector * k + other) * order, 1);
        cblas_dscal((int)order, factor, moments->blocks + (other * k + vector) * order, 1);
    }
}

cb_point cb_run_moments_metrics(const cb_run_moments *moments, size_t vector) {
    const cb_model *model = moments->model;
    const cb_mean *mean = moments->mean;
    const double *covariance = moments->blocks + vector * (moments->vectors + 1) * model->order;
    const double *left = moments->axes + vector * mean->dimension;
    const unsigned mode = cb_flush_subnormals();
    cb_point point = cb_mean_metrics(mean, left);
    double sum = 0;
    for (size_t k = 0; k < CB_PREDICTED_METRICS; k++) {
        point.metrics[k] += cb_dot(cb_model_weights(model, k), covariance, model->order);
        sum += point.metrics[k];
    }
    cb_restore_subnormals(mode);
    for (size_t k = 0; k < CB_PREDICTED_METRICS; k++) {
        point.metrics[k] = isfinite(sum) ? fmax(point.metrics[k], 0) : INFINITY;
    }
    return point;
}
