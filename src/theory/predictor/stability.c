#include "theory/predictor/stability.h"

#include "kernels/subnormals.h"

#include <string.h>

enum {
    MOST_ENTRIES = CB_MOST_VECTORS * CB_MOST_VECTORS,
    SQUARINGS = 70 /* after which any growth above rounding has overflowed */
};

static bool is_mean_stable(const cb_linear_step *step, double pull) {
    const size_t k = step->vectors;
    double change[MOST_ENTRIES] = {0};
    double doubled[MOST_ENTRIES] = {0};
    for (size_t e = 0; e < k * k; e++) {
        change[e] = cb_step_change(step, pull, e / k, e % k);
    }
    for (int round = 0; round < SQUARINGS; round++) {
        for (size_t e = 0; e < k * k; e++) {
            doubled[e] = 2 * change[e];
            for (size_t m = 0; m < k; m++) {
                doubled[e] += change[e / k * k + m] * change[m * k + e % k];
            }
        }
        memcpy(change, doubled, sizeof change);
    }
    return fabs(change[0]) < 2;
}

/* The (0, 0) moment at which a coordinate settles under a noise of 1. */
static double find_gain(const cb_linear_step *step, const double pair[2]) {
    const size_t k = step->vectors;
    const size_t size = k * k;
    double matrix[MOST_ENTRIES * MOST_ENTRIES];
    double moments[MOST_ENTRIES] = {0};
    lapack_int pivots[MOST_ENTRIES];
    for (size_t to = 0; to < size; to++) {
        moments[to] = -step->input[to / k] * step->input[to % k];
        for (size_t from = 0; from < size; from++) {
            const double left = cb_step_change(step, pair[0], to / k, from / k);
            const double right = cb_step_change(step, pair[1], to % k, from % k);
            matrix[from * size + to] =
                left * right + (to % k == from % k ? left : 0) + (to / k == from / k ? right : 0);
        }
    }
    const lapack_int n = (lapack_int)size;
    const lapack_int info =
        LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, 1, matrix, n, pivots, moments, n);
    return info == 0 ? fmax(moments[0], 0) : 0;
}

bool cb_is_stable(cb_worker *worker, const cb_stretch *stretch, double *scratch) {
    const cb_linear_step *step = &stretch->step;
    const size_t order = worker->model->order;
    const double *pulls = cb_round_pulls(worker, &stretch->round);
    /* The fastest axis is the first to grow. Past an alpha of 1 its pull in a round may have fallen
     * again, but at some smaller alpha it was 1. */
    if (!is_mean_stable(step, pulls[2 * order + worker->axes]) ||
        (stretch->round.alpha > 1 && !is_mean_stable(step, 1))) {
        return false;
    }
    const unsigned mode = cb_flush_subnormals();
    const double *feedback = cb_round_feedback(worker, &stretch->round);
    cb_restore_subnormals(mode);
    double *roots = scratch + order * order;
    for (size_t j = 0; j < order; j++) {
        roots[j] = sqrt(find_gain(step, (double[]){pulls[j], pulls[order + j]}) / stretch->batch);
        for (size_t i = 0, at = j * order; i <= j; i++, at++) {
            scratch[at] = (i == j ? 1 : 0) - roots[i] * feedback[at] * roots[j];
            if (!isfinite(scratch[at])) {
                return false;
            }
        }
    }
    const lapack_int n = (lapack_int)order;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, scratch, n) == 0;
}
