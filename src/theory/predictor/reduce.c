/* Each group of coordinates keeps only the directions that snapshots of the dynamics visit. */
#include "theory/predictor/reduce.h"

#include "theory/lobpcg.h"

#include "theory/predictor/groups.h"

#include <string.h>

static const double SHIFT_RATIO = 8; /* between the time scales at which responses are taken */

/* The singular value below which a direction is dropped. Its square is about the relative error. */
static const double LEAST_DIRECTION = 5e-3;
static const double LEAST_GENERAL_DIRECTION = 2e-2;

static const double EXACTLY = 1e5; /* the weight of a snapshot that must be kept whole */
static const double CLOSELY = 10;
static const double MODE_TOLERANCE = 1e-4;

enum {
    MOST_SHIFTS = 12,
    RESPONSES = 4, /* powers of (shift + L)⁻¹T */
    MOST_LOBPCG_STEPS = 100,
    EDGES = 8, /* at each end of the spectrum */
    MOST_SNAPSHOTS =
        (1 + CB_PROBE_DAMPINGS) * (MOST_SHIFTS * RESPONSES + CB_PROBE_BATCHES) + 2 * EDGES,
    MOMENTS = 9 /* that a group keeps whole */
};

typedef struct work {
    cb_context *context;
    const cb_model *full;
    size_t axes;
    cb_coordinate *sorted;
    double slowest;
    cb_damping damping;
    double batch;
    size_t snapshot_count;
    double *snapshots; /* each of full order, like the rows of the basis */
    double *basis;
    double *rates; /* of the basis */
    size_t order;
    double *scratch; /* for the snapshots, or the basis, and as much again */
} work;

static double damped_rate(const work *w, size_t i) {
    return cb_damped_rate(w->damping, w->full->rates[i], w->full->gaps[i]);
}

static double *next_snapshot(work *w) {
    return w->snapshots + w->snapshot_count++ * w->full->order;
}

/* Keeps `vector` with each group scaled by its share of the energy ⟨m, (shift + L)m⟩. */
static void keep_snapshot(work *w, const double *vector, double shift, double weight) {
    const size_t order = w->full->order;
    double *snapshot = next_snapshot(w);
    for (size_t first = 0, end = 0; first < order; first = end) {
        const double scale = sqrt(shift + w->sorted[first].rate);
        end = cb_group_end(w->sorted, order, first);
        for (size_t i = first; i < end; i++) {
            snapshot[w->sorted[i].index] = scale * vector[w->sorted[i].index];
        }
    }
    cb_normalise(snapshot, order, weight);
}

/* How the noise answers the start, on each time scale. */
static void take_responses(work *w) {
    const cb_model *full = w->full;
    const size_t order = full->order;
    double *vector = w->scratch;
    double *image = vector + order;
    const double slowest = w->slowest;
    const double ratio = fmax(SHIFT_RATIO, pow(slowest / 2, -1.0 / (MOST_SHIFTS - 1)));
    for (int k = 0;
         k < MOST_SHIFTS && pow(ratio, 1 - k) * 2 > slowest && !cb_is_signalled(w->context); k++) {
        const double shift = 2 * pow(ratio, -k);
        for (size_t i = 0; i < order; i++) {
            vector[i] = full->identity[i] / (shift + full->rates[i]);
        }
        for (int power = 0; power < RESPONSES; power++) {
            cb_normalise(vector, order, 1);
            cblas_dsymv(CblasRowMajor, CblasLower, (int)order, 1, full->noise, (int)order, vector,
                        1, 0, image, 1);
            for (size_t i = 0; i < order; i++) {
                vector[i] = image[i] / (shift + damped_rate(w, i));
            }
            keep_snapshot(w, vector, shift, 1);
        }
    }
}

/* Sets `image` to `scale` times the curvature's, which joins only the couplings of one band. */
static void apply_curvature(const cb_model *full, double scale, const double *vector,
                            double *image) {
    const int order = (int)full->order;
    cblas_dsbmv(CblasRowMajor, CblasUpper, order, (int)cb_smaller(CB_SNAPSHOTS, full->order) - 1,
                scale, full->curvature, order + 1, vector, 1, 0, image, 1);
}

/* What cb_model_balanced_growth forms. */
static void apply_growth(void *user, const double *vector, double *image) {
    const work *w = user;
    const size_t order = w->full->order;
    double *scaled = w->scratch;
    for (size_t i = 0; i < order; i++) {
        scaled[i] = vector[i] / sqrt(damped_rate(w, i));
    }
    apply_curvature(w->full, 1 - 1 / w->batch, scaled, image);
    cblas_dsymv(CblasRowMajor, CblasLower, (int)order, 1 / w->batch, w->full->noise, (int)order,
                scaled, 1, 1, image, 1);
    for (size_t i = 0; i < order; i++) {
        image[i] /= sqrt(damped_rate(w, i));
    }
}

/* The general model spreads a mode over many groups, and each may drop a little of it. Keeping more
 * raises the order, which a system of many axes can afford less. */
static double mode_weight(const work *w) {
    return w->axes > 0 ? CLOSELY * fmin(fmax(1000 / (double)w->axes, 1), 10) : CLOSELY;
}

/* The modes that set the stability limit. */
static void take_unstable_modes(work *w) {
    const cb_model *full = w->full;
    const size_t order = full->order;
    double *mode = w->scratch + order;
    const cb_lobpcg solver = {.length = order,
                              .apply = apply_growth,
                              .user = w,
                              .context = w->context,
                              .tolerance = MODE_TOLERANCE,
                              .most_steps = MOST_LOBPCG_STEPS,
                              .scratch = mode + order};
    double noise_growth = 0;
    for (int k = 0; k < (w->damping.of_gap > 0 ? 1 : CB_PROBE_BATCHES); k++) {
        w->batch = cb_probe_batch(k, noise_growth);
        memcpy(mode, full->identity, order * sizeof *mode);
        const double growth = cb_lobpcg_solve(&solver, mode).value;
        noise_growth = k == 0 ? growth : noise_growth;
        for (size_t i = 0; i < order; i++) {
            mode[i] /= sqrt(damped_rate(w, i));
        }
        keep_snapshot(w, mode, 0, mode_weight(w));
    }
}

/* What is left of the start at last: the slowest modes, or near the limit the fastest. */
static void take_edges(work *w) {
    const cb_model *full = w->full;
    double slowest = 2;
    for (size_t i = 0; i < full->order; i++) {
        slowest = full->identity[i] > 0 ? fmin(slowest, full->rates[i]) : slowest;
    }
    for (int k = 0; k < 2 * EDGES; k++) {
        double *snapshot = next_snapshot(w);
        const double sharpness = pow(2.5, k % EDGES);
        for (size_t i = 0; i < full->order; i++) {
            const double distance = k < EDGES ? full->rates[i] / slowest : 2 / full->rates[i];
            snapshot[i] =
                full->identity[i] > 0 ? full->identity[i] * exp(sharpness * (1 - distance)) : 0;
        }
        cb_normalise(snapshot, full->order, CLOSELY);
    }
}

/* The group's part of each snapshot, and the first powers of its rates times I, the start and the
 * metrics' weights. These make the decay without noise a Gauss quadrature, and the metrics exact.
 */
static size_t gather_group(const work *w, const cb_coordinate *group, size_t size,
                           double *vectors) {
    static const double weights[] = {EXACTLY, EXACTLY, EXACTLY / 100, EXACTLY / 1000};
    static const size_t powers[MOMENTS] = {0, 1, 2, 3, 0, 1, 0, 1, 0};
    const cb_model *full = w->full;
    const double *const of[MOMENTS] = {full->identity, full->identity, full->identity,
                                       full->identity, full->starts,   full->starts,
                                       full->errors,   full->errors,   full->test_losses};
    const size_t order = full->order;
    size_t count = 0;
    for (; count < MOMENTS; count++) {
        for (size_t i = 0; i < size; i++) {
            vectors[count * size + i] = of[count][group[i].index] *
                                        pow(group[i].rate / group[0].rate, (double)powers[count]);
        }
        cb_normalise(vectors + count * size, size, weights[powers[count]]);
    }
    for (size_t k = 0; k < w->snapshot_count; k++, count++) {
        for (size_t i = 0; i < size; i++) {
            vectors[count * size + i] = w->snapshots[k * order + group[i].index];
        }
    }
    return count;
}

/* Adds the group's directions to the basis, turned so that L is diagonal on them. */
static lapack_int reduce_group(work *w, const cb_coordinate *group, size_t size) {
    double *vectors = w->scratch;
    size_t count = gather_group(w, group, size, vectors);
    lapack_int info = cb_leading_span(vectors, size, &count,
                                      w->axes > 0 ? LEAST_GENERAL_DIRECTION : LEAST_DIRECTION);
    if (info != 0 || count == 0) {
        return info;
    }
    double *turn = vectors + count * size;
    for (size_t k = 0; k < count * count; k++) {
        turn[k] = 0;
        for (size_t i = 0; i < size; i++) {
            turn[k] -=
                vectors[k / count * size + i] * group[i].rate * vectors[k % count * size + i];
        }
    }
    double *rates = w->rates + w->order;
    info = cb_eigenpairs(turn, count, rates); /* of −L, so that the fastest come first */
    for (size_t k = 0; k < count; k++) {
        double *direction = w->basis + w->order++ * w->full->order;
        for (size_t i = 0; i < size; i++) {
            direction[group[i].index] =
                cblas_ddot((int)count, turn + k * count, 1, vectors + i, (int)size);
        }
        rates[k] = -rates[k];
    }
    return info;
}

/* By falling rate, which makes the matrices graded. */
static void sort_basis(const work *w) {
    const size_t order = w->full->order;
    for (size_t k = 0; k < w->order; k++) {
        const size_t fastest = k + cblas_idamax((int)(w->order - k), w->rates + k, 1);
        cblas_dswap(1, w->rates + k, 1, w->rates + fastest, 1);
        cblas_dswap((int)order, w->basis + k * order, 1, w->basis + fastest * order, 1);
    }
}

static lapack_int choose_basis(work *w) {
    const size_t order = w->full->order;
    w->slowest = INFINITY;
    for (size_t i = 0; i < order; i++) {
        w->slowest = fmin(w->slowest, w->full->rates[i]);
    }
    cb_sort_into_groups(w->full, w->axes, w->sorted);
    for (int k = 0; k <= (w->axes > 0 ? CB_PROBE_DAMPINGS : 0); k++) {
        w->damping = k == 0 ? (cb_damping){0} : cb_probe_damping(k - 1);
        take_responses(w);
        take_unstable_modes(w);
    }
    take_edges(w);
    lapack_int info = 0;
    for (size_t first = 0, end = 0; info == 0 && first < order && !cb_is_signalled(w->context);
         first = end) {
        end = cb_group_end(w->sorted, order, first);
        info = reduce_group(w, w->sorted + first, end - first);
    }
    sort_basis(w);
    return info;
}

/* `rows` vectors of the full model, in the coordinates of the basis. */
static void project(const work *w, const double *vectors, size_t rows, double *projected) {
    const int order = (int)w->full->order;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)w->order, order, 1,
                vectors, order, w->basis, order, 0, projected, (int)w->order);
}

static void project_operators(const work *w, const cb_model *reduced) {
    const int order = (int)w->full->order;
    for (size_t k = 0; k < w->order; k++) {
        apply_curvature(w->full, 1, w->basis + k * w->full->order, w->scratch + k * w->full->order);
    }
    project(w, w->scratch, w->order, reduced->curvature);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)w->order, order, order, 1, w->basis,
                order, w->full->noise, order, 0, w->scratch, order);
    project(w, w->scratch, w->order, reduced->noise);
}

static void project_model(const work *w, const cb_model *reduced) {
    const cb_model *full = w->full;
    memcpy(reduced->rates, w->rates, w->order * sizeof *w->rates);
    for (size_t k = 0; k < w->order; k++) {
        const double *direction = w->basis + k * full->order;
        double log_gap = 0;
        for (size_t i = 0; i < full->order; i++) {
            log_gap += direction[i] * direction[i] * log(full->gaps[i] + DBL_MIN);
        }
        reduced->gaps[k] = exp(log_gap);
        for (size_t j = 0; j < w->axes; j++) {
            reduced->axis_coordinates[k * w->axes + j] = direction[j] / full->identity[j];
        }
    }
    project(w, full->identity, 1, reduced->identity);
    project(w, full->starts, 1, reduced->starts);
    project(w, full->errors, 1, reduced->errors);
    project(w, full->losses, 1, reduced->losses);
    project(w, full->test_losses, 1, reduced->test_losses);
    project_operators(w, reduced);
    project(w, full->source, full->pairs, reduced->source);
}

cb_status cb_model_reduce(cb_context *context, const cb_model *full, size_t axes,
                          cb_model *reduced) {
    const size_t order = full->order;
    cb_pool pool = {0};
    work w = {.context = context, .full = full, .axes = axes};
    w.sorted = CB_TAKE(&pool, cb_coordinate, order);
    w.snapshots = CB_TAKE(&pool, double, (MOST_SNAPSHOTS * order));
    w.basis = CB_TAKE(&pool, double, (order * order));
    w.rates = CB_TAKE(&pool, double, order);
    w.scratch = CB_TAKE(&pool, double, (2 * order + MOST_SNAPSHOTS + MOMENTS) * order);
    cb_status status = cb_pool_check(context, &pool, "the predictor's model");
    if (status == CB_OK) {
        status = cb_lapack_status(context, choose_basis(&w), "the predictor's model");
    }
    if (status == CB_OK && cb_is_signalled(context)) {
        status = cb_fail(context, CB_STOPPED, "stopped by a signal");
    }
    if (status == CB_OK) {
        cb_model_take(reduced, w.order, full->pairs, axes);
        status = cb_pool_check(context, &reduced->pool, "the predictor's model");
    }
    if (status == CB_OK) {
        project_model(&w, reduced);
    }
    cb_pool_release(&pool);
    return status;
}
