#include "theory/predictor/course.h"

#include <float.h>
#include <string.h>

/* A stretch is at most this share of the steps before it, and lets the noise of the mean fall by
 * at most about this share. The straight line is then good to a few parts in a thousand. */
static const double STRETCH = 0.15;
static const double FINEST = 0.01; /* of the longest stretch, so that any run takes few */

static const double SETTLED = 30; /* e-foldings of the slowest mode, past those of the target */

static const double NEGLIGIBLE = 1e-60; /* the mean's loss, against its start */
static const double MOST_ALPHA = 1e100; /* whose square still fits a double */

/* Divide and conquer is accurate only against the largest rate. QR iteration, which is slower,
 * keeps the small rates of a matrix that is graded as ours is. */
static const double LEAST_UNGRADED_RATE = 1e-6;

cb_course cb_course_take(cb_pool *pool, const cb_model *model, const cb_mean *mean) {
    const size_t order = model->order;
    cb_course course = {.model = model, .mean = mean};
    course.modes = CB_TAKE(pool, double, (order * order));
    course.decays = CB_TAKE(pool, cb_decay, order);
    course.mean_decays = CB_TAKE(pool, cb_decay, mean->dimension);
    course.seen_modes = CB_TAKE(pool, double, order);
    course.mean_left = CB_TAKE(pool, double, mean->dimension);
    course.weights[CB_METRIC_LOSS] = CB_TAKE(pool, double, order);
    course.weights[CB_METRIC_ERROR] = CB_TAKE(pool, double, order);
    course.state = CB_TAKE(pool, double, order);
    course.source = CB_TAKE(pool, double, order);
    course.end_source = CB_TAKE(pool, double, order);
    course.scratch = CB_TAKE(pool, double, order + model->pairs + 2 * mean->dimension);
    return course;
}

static bool is_planted(const cb_course *course) {
    return course->model->pairs == 0;
}

cb_status cb_course_limit(cb_context *context, cb_course *course, double batch, double *alpha_max) {
    const size_t order = course->model->order;
    cb_model_balanced_growth(course->model, batch, course->modes);
    const lapack_int info = LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', (lapack_int)order,
                                          course->modes, (lapack_int)order, course->scratch);
    *alpha_max = 1 / course->scratch[order - 1];
    return cb_lapack_status(context, info, "the stability limit");
}

static void to_modes(const cb_course *course, double factor, const double *vector, double *modal) {
    const int order = (int)course->model->order;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, order, order, factor, course->modes, order, vector, 1,
                0, modal, 1);
}

static const double *mean_left_at(cb_course *course, double step) {
    for (size_t j = 0; step != course->mean_step && j < course->mean->dimension; j++) {
        course->mean_left[j] =
            course->mean->amplitudes[j] * cb_left_after(course->mean_decays[j], step);
    }
    course->mean_step = step;
    return course->mean_left;
}

/* What one step adds to each mode. If `smoothed`, less the part that changes sign at every step,
 * which comes from the axes where αλ > 1. */
static void find_source(cb_course *course, double step, bool smoothed, double *source) {
    const cb_mean *mean = course->mean;
    const size_t d = mean->dimension;
    const int order = (int)course->model->order;
    double *pairs = course->scratch + order;
    double *parts = pairs + course->model->pairs; /* of ē: the steady, then the alternating */
    const double *left = mean_left_at(course, step);
    for (size_t j = 0; j < d; j++) {
        const bool alternates = smoothed && course->mean_decays[j].rate > 1;
        parts[j] = alternates ? 0 : left[j];
        parts[d + j] = alternates ? left[j] : 0;
    }
    double steady[CB_MOST_SHAPES + 1];
    double alternating[CB_MOST_SHAPES + 1];
    for (size_t p = 0; p < mean->count; p++) {
        steady[p] = cb_dot(mean->shapes + p * d, parts, d);
        alternating[p] = cb_dot(mean->shapes + p * d, parts + d, d);
    }
    steady[mean->count] = 1;
    alternating[mean->count] = 0;
    for (size_t p = 0, at = 0; p <= mean->count; p++) {
        for (size_t q = 0; q <= p; q++) {
            pairs[at++] =
                (p == q ? 1 : 2) * (steady[p] * steady[q] + alternating[p] * alternating[q]);
        }
    }
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)course->model->pairs, order, 1,
                course->model->source, order, pairs, 1, 0, course->scratch, 1);
    to_modes(course, course->alpha * course->alpha / course->batch, course->scratch, source);
}

/* The mean's own part of the metrics. */
static cb_point mean_at(cb_course *course, double step) {
    const double *left = mean_left_at(course, step);
    cb_point point = {{0, 0}};
    for (size_t j = 0; j < course->mean->dimension; j++) {
        point.metrics[CB_METRIC_LOSS] += left[j] * left[j] / 2;
        point.metrics[CB_METRIC_ERROR] += left[j] * left[j] / course->mean->lambda[j];
    }
    return point;
}

/* The share of the gradient noise that the mean's next step removes. */
static double noise_fall(cb_course *course, double step) {
    const cb_mean *mean = course->mean;
    const double *left = mean_left_at(course, step);
    double falling = 0;
    for (size_t j = 0; j < mean->dimension; j++) {
        const double rate = course->mean_decays[j].rate;
        falling += left[j] * left[j] * fabs(rate * (2 - rate));
    }
    const double start = cb_dot(mean->amplitudes, mean->amplitudes, mean->dimension);
    return falling /
           (cb_dot(left, left, mean->dimension) + mean->residual2 + NEGLIGIBLE * start + DBL_MIN);
}

static void open_stretch(cb_course *course) {
    const size_t order = course->model->order;
    if (is_planted(course)) {
        course->length = fmax(1, floor(2 * STRETCH * course->begin));
        return;
    }
    const double fall = noise_fall(course, course->begin);
    const bool was_smoothed = course->length > 1;
    course->length =
        fmax(1, floor(STRETCH * fmin(course->begin, fmax(1 / fall, FINEST * course->begin))));
    if (course->length > 1 && was_smoothed) {
        memcpy(course->source, course->end_source, order * sizeof *course->source);
    } else {
        find_source(course, course->begin, course->length > 1, course->source);
    }
    if (course->length > 1) {
        find_source(course, course->begin + course->length, true, course->end_source);
    }
}

cb_status cb_course_start(cb_context *context, cb_course *course, double batch, double alpha) {
    const cb_model *model = course->model;
    const size_t order = model->order;
    const lapack_int n = (lapack_int)order;
    course->batch = batch;
    course->alpha = alpha = fmin(alpha, MOST_ALPHA);
    for (size_t k = 0; k < order * order; k++) {
        course->modes[k] = -alpha * cb_model_growth(model, batch, k);
    }
    cblas_daxpy(n, 1, model->rates, 1, course->modes, n + 1);
    const bool graded = model->rates[order - 1] < LEAST_UNGRADED_RATE;
    const lapack_int info = (graded ? LAPACKE_dsyev : LAPACKE_dsyevd)(
        LAPACK_COL_MAJOR, 'V', 'L', n, course->modes, n, course->scratch);
    CB_TRY(cb_lapack_status(context, info, "the modes of a run"));

    to_modes(course, 1, model->losses, course->weights[CB_METRIC_LOSS]);
    to_modes(course, 1, model->errors, course->weights[CB_METRIC_ERROR]);
    for (size_t i = 0; i < order; i++) {
        course->decays[i] = cb_decay_at(alpha * course->scratch[i]);
        course->state[i] = is_planted(course) ? course->weights[CB_METRIC_ERROR][i] : 0;
    }
    for (size_t j = 0; j < course->mean->dimension; j++) {
        course->mean_decays[j] = cb_decay_at(alpha * course->mean->lambda[j]);
    }
    course->seen_step = course->mean_step = NAN;
    course->begin = course->length = 0;
    open_stretch(course);
    return CB_OK;
}

/* One mode, `steps` into the stretch. */
static double mode_after(const cb_course *course, size_t mode, double steps) {
    const double rate = course->decays[mode].rate;
    const double kept = cb_left_after(course->decays[mode], steps);
    if (is_planted(course) || steps <= 1) {
        return kept * course->state[mode] + (steps > 0 ? course->source[mode] : 0);
    }
    /* What is left of sources 1, 1, 1 … and of 0, 1, 2 …; by their series where they cancel. */
    const bool slow = fabs(rate * steps) < 1e-3;
    const double series =
        steps * (steps - 1) / 2 * (1 - rate * (steps - 2) / 3 * (1 - rate * (steps - 3) / 4));
    const double of_level = slow ? steps - rate * series : (1 - kept) / rate;
    const double of_ramp = slow ? series : (steps - of_level) / rate;
    const double slope = (course->end_source[mode] - course->source[mode]) / course->length;
    return kept * course->state[mode] + of_level * course->source[mode] + of_ramp * slope;
}

static const double *modes_at(cb_course *course, double step) {
    for (size_t i = 0; step != course->seen_step && i < course->model->order; i++) {
        course->seen_modes[i] = mode_after(course, i, step - course->begin);
    }
    course->seen_step = step;
    return course->seen_modes;
}

static void next_stretch(cb_course *course) {
    const double end = course->begin + course->length;
    memcpy(course->state, modes_at(course, end), course->model->order * sizeof *course->state);
    course->begin = end;
    open_stretch(course);
}

static bool has_overflowed(const cb_course *course) {
    return !isfinite(course->state[0]); /* the mode that grows fastest */
}

cb_point cb_course_at(cb_course *course, double step) {
    while (step > course->begin + course->length && !has_overflowed(course)) {
        next_stretch(course);
    }
    cb_point point = mean_at(course, step);
    const double *modes = modes_at(course, step);
    for (size_t k = 0; k < CB_LENGTH(point.metrics); k++) {
        const double value =
            point.metrics[k] + cb_dot(course->weights[k], modes, course->model->order);
        point.metrics[k] = isfinite(value) ? fmax(value, 0) : INFINITY;
    }
    return point;
}

/* Bisects the present stretch, which begins above the level and ends at or below it. */
static double find_crossing(cb_course *course, cb_metric metric, double level) {
    double low = course->begin;
    double high = low + course->length;
    while (high - low > fmax(1, 4 * DBL_EPSILON * high)) {
        const double middle = floor((low + high) / 2);
        *(cb_course_at(course, middle).metrics[metric] > level ? &low : &high) = middle;
    }
    const double before = cb_course_at(course, low).metrics[metric];
    /* A step that solves the system outright leaves only rounding. */
    const double after = fmax(cb_course_at(course, high).metrics[metric], 1e-14 * before);
    const double share = log(before / level) / log(before / after);
    return low + (high - low) * fmin(fmax(share, 0), 1);
}

double cb_course_steps(cb_course *course, cb_goal goal, double most) {
    const double start = cb_course_at(course, 0).metrics[goal.metric];
    const double level = goal.target * start;
    if (start <= level) {
        return 0;
    }
    double slowest = INFINITY;
    for (size_t i = 0; i < course->model->order; i++) {
        slowest = fmin(slowest, fabs(course->decays[i].rate));
    }
    const double settled = (SETTLED - log(goal.target)) * (1 + 1 / slowest);
    most = fmin(most, fmin(settled, sqrt(DBL_MAX)));
    for (; course->begin <= most && !has_overflowed(course); next_stretch(course)) {
        if (cb_course_at(course, course->begin + course->length).metrics[goal.metric] <= level) {
            return find_crossing(course, goal.metric, level);
        }
    }
    return INFINITY;
}

double cb_course_stall(cb_course *course, cb_metric metric) {
    const cb_model *model = course->model;
    if (course->decays[0].rate <= 0) {
        return INFINITY;
    }
    const double start = cb_course_at(course, 0).metrics[metric];
    if (is_planted(course) || start == 0) {
        return 0;
    }
    const double *of_residual = model->source + (model->pairs - 1) * model->order;
    to_modes(course, course->alpha * course->alpha / course->batch, of_residual, course->scratch);
    double level = 0;
    for (size_t i = 0; i < model->order; i++) {
        level += course->weights[metric][i] * course->scratch[i] / course->decays[i].rate;
    }
    return fmax(level, 0) / start;
}
