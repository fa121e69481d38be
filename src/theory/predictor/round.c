#include "theory/predictor/round.h"

#include <string.h>

enum {
    LEVELS = 30, /* a round has fewer steps than 2 to this power */
    /* Up to 2 to this power, steps on a vector are cheaper than squaring a matrix for one use. */
    REPEATED_LEVELS = 5
};

static size_t eigenvalue_count(const cb_worker *w) {
    return 2 * w->model->order + w->axes + 1;
}

cb_worker cb_worker_take(cb_pool *pool, const cb_model *model, const cb_mean *mean) {
    const size_t order = model->order;
    const size_t size = order * order;
    cb_worker w = {.model = model, .axes = mean->dimension};
    const size_t count = eigenvalue_count(&w);
    w.eigenvalues = CB_TAKE(pool, double, count);
    w.feedback = CB_TAKE(pool, double, size);
    w.decays = CB_TAKE(pool, double, (LEVELS * order));
    w.of_moment = CB_TAKE(pool, double, (LEVELS * size));
    w.of_source = CB_TAKE(pool, double, (LEVELS * size));
    w.round_feedback = CB_TAKE(pool, double, size);
    w.pulls = CB_TAKE(pool, double, count);
    w.scratch = CB_TAKE(pool, double, size + count);
    if (w.eigenvalues == NULL || w.feedback == NULL) {
        return w;
    }
    for (size_t k = 0; k < size; k++) {
        w.feedback[k] = model->noise[k] - model->curvature[k];
    }
    /* λ′ and λ″ have the coordinate's rate as their sum, and its gap. */
    for (size_t c = 0; c < order; c++) {
        const double rate = model->rates[c];
        w.eigenvalues[c] = fmin((rate + sqrt(rate * fmin(model->gaps[c], rate))) / 2, 1);
        w.eigenvalues[order + c] = fmax(rate - w.eigenvalues[c], 0);
    }
    memcpy(w.eigenvalues + 2 * order, mean->lambda, w.axes * sizeof *w.eigenvalues);
    w.eigenvalues[count - 1] = 1;
    return w;
}

/* Sets each 1 − (1 − αλ)^steps, with no rounding to 1 on the way, and the mean of those powers
 * before each step, unless `averages` is NULL. */
static void find_leg_pulls(cb_leg leg, const double *lambda, size_t count, double *restrict pulls,
                           double *restrict averages) {
    for (size_t j = 0; j < count; j++) {
        pulls[j] = leg.alpha * lambda[j];
    }
    for (int level = 0; level < leg.level; level++) {
        for (size_t j = 0; averages != NULL && j < count; j++) {
            averages[j] *= 1 - pulls[j] / 2;
        }
        for (size_t j = 0; j < count; j++) {
            pulls[j] *= 2 - pulls[j];
        }
    }
}

static void add_leg_pulls(const cb_worker *w, cb_leg leg) {
    const size_t count = eigenvalue_count(w);
    find_leg_pulls(leg, w->eigenvalues, count, w->scratch, NULL);
    for (size_t j = 0; j < count; j++) {
        w->pulls[j] += w->scratch[j] * (1 - w->pulls[j]);
    }
}

const double *cb_round_pulls(const cb_worker *worker, const cb_round *round) {
    if (round->steps == 0) {
        return worker->eigenvalues;
    }
    memset(worker->pulls, 0, eigenvalue_count(worker) * sizeof *worker->pulls);
    for (size_t k = 0; isnan(round->alpha) && k < round->leg_count; k++) {
        add_leg_pulls(worker, round->legs[k]);
    }
    for (int level = 0; !isnan(round->alpha) && level < LEVELS; level++) {
        if ((round->steps >> level & 1) != 0) {
            add_leg_pulls(worker, (cb_leg){round->alpha, level});
        }
    }
    return worker->pulls;
}

void cb_worker_move_mean(const cb_worker *worker, cb_leg leg, double *mean, double *average) {
    memcpy(average, mean, worker->axes * sizeof *mean);
    find_leg_pulls(leg, worker->eigenvalues + 2 * worker->model->order, worker->axes,
                   worker->scratch, average);
    for (size_t j = 0; j < worker->axes; j++) {
        mean[j] *= 1 - worker->scratch[j];
    }
}

static double *decays_at(const cb_worker *w, int level) {
    return w->decays + (size_t)level * w->model->order;
}

static double *matrix_at(const cb_worker *w, double *matrices, int level) {
    return matrices + (size_t)level * w->model->order * w->model->order;
}

/* Adds to `after` the own moments that these, the columns of `before`, leave after 2^level steps.
 */
static void add_carried(const cb_worker *w, int level, const double *before, double *after) {
    const size_t order = w->model->order;
    const int n = (int)order;
    for (size_t i = 0; i < order; i++) {
        cblas_daxpy(n, decays_at(w, level)[i], before + i * order, 1, after + i * order, 1);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1,
                matrix_at(w, w->of_moment, level), n, before, n, 1, after, n);
}

/* Lengthens by 2^level steps a map like `of_moment`, which goes with these decays. */
static void lengthen(const cb_worker *w, int level, const double *decays, const double *before,
                     double *after) {
    const size_t order = w->model->order;
    const double *of_moment = matrix_at(w, w->of_moment, level);
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0; j < order; j++) {
            after[i * order + j] = of_moment[i * order + j] * decays[j];
        }
    }
    add_carried(w, level, before, after);
}

/* Lengthens a level by itself. Most of a prediction's time is spent here, and symmetry halves it.
 */
static void square_level(const cb_worker *w, int level) {
    const size_t order = w->model->order;
    const int n = (int)order;
    const double *decays = decays_at(w, level);
    const double *before = matrix_at(w, w->of_moment, level);
    double *after = matrix_at(w, w->of_moment, level + 1);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, n, 1, before, n, 0, after, n);
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0, at = i * order; j <= i; j++, at++) {
            after[at] += (decays[i] + decays[j]) * before[at];
            after[j * order + i] = after[at];
        }
        decays_at(w, level + 1)[i] = decays[i] * decays[i];
    }
}

static void start_levels(cb_worker *w, double alpha, double batch) {
    const size_t order = w->model->order;
    const double scale = alpha * alpha / batch;
    w->alpha = alpha;
    w->batch = batch;
    w->levels = w->source_levels = 1;
    for (size_t k = 0; k < order * order; k++) {
        w->of_moment[k] = scale * w->feedback[k];
    }
    for (size_t c = 0; c < order; c++) {
        w->decays[c] = (1 - alpha * w->eigenvalues[c]) * (1 - alpha * w->eigenvalues[order + c]);
        w->of_source[c * order + c] = scale;
    }
}

/* Redoes only what earlier calls have not left. */
static void find_levels(cb_worker *w, cb_leg leg, double batch, bool has_source) {
    const size_t order = w->model->order;
    if (w->levels == 0 || leg.alpha != w->alpha || batch != w->batch) {
        start_levels(w, leg.alpha, batch);
    }
    for (; w->levels <= leg.level; w->levels++) {
        square_level(w, w->levels - 1);
    }
    for (; has_source && w->source_levels <= leg.level; w->source_levels++) {
        const int last = w->source_levels - 1;
        const double *before = matrix_at(w, w->of_source, last);
        double *after = matrix_at(w, w->of_source, last + 1);
        add_carried(w, last, before, memcpy(after, before, order * order * sizeof *after));
    }
}

const double *cb_round_feedback(cb_worker *worker, const cb_round *round) {
    cb_worker *w = worker;
    if (round->steps == 0 || cb_is_same_round(round, &w->composed)) {
        return round->steps == 0 ? w->feedback : w->round_feedback;
    }
    const size_t order = w->model->order;
    const size_t bytes = order * order * sizeof *w->scratch;
    const int top = ilogb((double)round->steps);
    find_levels(w, (cb_leg){round->alpha, top}, round->batch, false);
    double *decays = memcpy(w->scratch + order * order, decays_at(w, top), order * sizeof *decays);
    memcpy(w->round_feedback, matrix_at(w, w->of_moment, top), bytes);
    for (int level = 0; level < top; level++) {
        if ((round->steps >> level & 1) != 0) {
            lengthen(w, level, decays, memcpy(w->scratch, w->round_feedback, bytes),
                     w->round_feedback);
            for (size_t c = 0; c < order; c++) {
                decays[c] *= decays_at(w, level)[c];
            }
        }
    }
    w->composed = *round;
    return w->round_feedback;
}

static void add_product(const cb_worker *w, const double *matrix, const double *x, double *y) {
    const int n = (int)w->model->order;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, matrix, n, x, 1, 1, y, 1);
}

void cb_worker_advance(cb_worker *worker, const cb_round *round, cb_leg leg, const double *source,
                       double *shared, double *own) {
    cb_worker *w = worker;
    const size_t order = w->model->order;
    const int repeated = isnan(round->alpha) ? (int)fmin(leg.level, REPEATED_LEVELS) : 0;
    leg.level -= repeated;
    find_levels(w, leg, round->batch, source != NULL);
    const double *decays = decays_at(w, leg.level);
    double *whole = w->scratch;
    double *added = memset(whole + order, 0, order * sizeof *added);
    if (source != NULL) {
        add_product(w, matrix_at(w, w->of_source, leg.level), source, added);
    }
    for (int repeat = 0; repeat < 1 << repeated; repeat++) {
        for (size_t c = 0; c < order; c++) {
            whole[c] = shared[c] + own[c];
            shared[c] *= decays[c];
            own[c] = decays[c] * own[c] + added[c];
        }
        add_product(w, matrix_at(w, w->of_moment, leg.level), whole, own);
    }
}
