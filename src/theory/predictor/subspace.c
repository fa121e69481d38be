#include "theory/predictor/subspace.h"

#include "base/collective.h"

#include <string.h>

static const double MODE_TOLERANCE = 1e-2; /* of the residual, against the eigenvalue */

/* Among vectors of norm 1, a direction with a smaller square may be no more than rounding. */
static const double LEAST_SQUARE = 1e-6;

static const double LEAST_PIVOT = 0.25; /* of the preconditioner, which is singular at the mode */

/* Of what is left of a search's share of the progress, for each half of a product. */
static const double PACE = 0.25;

enum {
    MOST_STEPS = 40,
    CHUNK = 2048 /* values, which stay in the cache */
};

/* The inner products of two vectors: plain, and through L⁻¹ of HMH, of the rows' HMH, and of T. */
enum {
    PLAIN,
    CURVATURE,
    ROW_CURVATURE,
    NOISE
};

typedef struct combination {
    double weights[CB_SLOTS];
    double growth;
} combination;

void cb_subspace_take(cb_pool *pool, cb_sample_noise *noise, double *snapshots, size_t count,
                      cb_subspace *subspace) {
    *subspace = (cb_subspace){.noise = noise};
    for (size_t slot = 0; slot < CB_OWN_SLOTS + count; slot++) {
        subspace->vectors[slot] = slot < CB_OWN_SLOTS || snapshots == NULL
                                      ? CB_TAKE(pool, double, noise->length)
                                      : snapshots + (slot - CB_OWN_SLOTS) * noise->length;
        subspace->forms[slot] = CB_TAKE(pool, double, noise->sample.rows);
    }
    subspace->scratch = CB_TAKE(pool, double, 2 * noise->building->eigenbasis->dimension);
}

void cb_subspace_clear(cb_subspace *subspace) {
    memset(subspace->products, 0, sizeof subspace->products);
    subspace->count = 0;
}

static bool is_empty(const cb_subspace *s, size_t slot) {
    return s->products[PLAIN][slot][slot] == 0;
}

static void set_products(cb_subspace *s, size_t kind, size_t slot, const double *products) {
    for (size_t other = 0; other < CB_SLOTS; other++) {
        s->products[kind][slot][other] = s->products[kind][other][slot] = products[other];
    }
    s->count = slot < s->count ? s->count : slot + 1;
}

/* Sets the scratch to L⁻¹ of HMH along one row of a vector, and then to that of the rows' HMH. */
static void find_curvatures(const cb_subspace *s, const double *vector, cb_band_row at) {
    const cb_eigenbasis *eigenbasis = s->noise->building->eigenbasis;
    const size_t d = eigenbasis->dimension;
    const double *lambda = eigenbasis->lambda + at.row;
    const double *row_lambda = eigenbasis->row_lambda + at.row;
    for (size_t k = 0; k < d - at.row; k++) {
        const double entry = vector[at.diagonal + k] / (lambda[0] + lambda[k]);
        s->scratch[k] = entry * lambda[0] * lambda[k];
        s->scratch[d + k] = entry * row_lambda[0] * row_lambda[k];
    }
}

cb_status cb_subspace_add(cb_subspace *subspace, size_t slot) {
    cb_subspace *s = subspace;
    cb_context *context = s->noise->building->context;
    const size_t d = s->noise->building->eigenbasis->dimension;
    CB_TRY(cb_stop_if_signalled(context));
    double sums[CB_INNER_PRODUCTS][CB_SLOTS] = {{0}};
    size_t others[CB_SLOTS];
    size_t count = 0;
    for (size_t other = 0; other < CB_SLOTS; other++) {
        if (other == slot || !is_empty(s, other)) {
            others[count++] = other;
            sums[NOISE][other] = cb_dot(s->forms[slot], s->forms[other], s->noise->sample.rows);
        }
    }
    for (cb_band_row at = cb_first_row(s->noise->layout); at.row < d; cb_next_row(&at)) {
        if (at.row % (size_t)context->ranks != (size_t)context->rank) {
            continue;
        }
        const double *const rows[] = {s->vectors[slot] + at.diagonal, s->scratch, s->scratch + d};
        find_curvatures(s, s->vectors[slot], at);
        for (size_t i = 0; i < count; i++) {
            for (size_t kind = PLAIN; kind < NOISE; kind++) {
                sums[kind][others[i]] +=
                    cb_dot(rows[kind], s->vectors[others[i]] + at.diagonal, d - at.row);
            }
        }
    }
    cb_allreduce(context, sums, sizeof sums / sizeof(double), MPI_DOUBLE, MPI_SUM);
    for (size_t kind = 0; kind < CB_INNER_PRODUCTS; kind++) {
        set_products(s, kind, slot, sums[kind]);
    }
    return CB_OK;
}

/* Rayleigh-Ritz, after an orthonormal basis is found. The sign follows the vector in `like`. */
static lapack_int find_best(const cb_subspace *s, double batch, size_t like, combination *best) {
    const size_t n = s->count;
    double basis[CB_SLOTS * CB_SLOTS];
    double growth[CB_SLOTS * CB_SLOTS];
    double images[CB_SLOTS * CB_SLOTS];
    double values[CB_SLOTS];
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            basis[i * n + j] = s->products[PLAIN][i][j];
            growth[i * n + j] =
                s->products[CURVATURE][i][j] +
                (s->products[NOISE][i][j] - s->products[ROW_CURVATURE][i][j]) / batch;
        }
    }
    lapack_int info = cb_eigenpairs(basis, n, values);
    if (info != 0) {
        return info;
    }
    size_t dropped = 0;
    while (dropped + 1 < n && values[dropped] < LEAST_SQUARE) {
        dropped++;
    }
    for (size_t i = dropped; i < n; i++) {
        cblas_dscal((int)n, 1 / sqrt(values[i]), basis + i * n, 1);
    }
    const double *kept = basis + dropped * n;
    const int order = (int)(n - dropped);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, order, (int)n, (int)n, 1, kept, (int)n,
                growth, (int)n, 0, images, (int)n);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, order, order, (int)n, 1, images, (int)n,
                kept, (int)n, 0, growth, order);
    info = cb_eigenpairs(growth, n - dropped, values);
    *best = (combination){.growth = values[order - 1]};
    cblas_dgemv(CblasRowMajor, CblasTrans, order, (int)n, 1, kept, (int)n,
                growth + (n - dropped - 1) * (n - dropped), 1, 0, best->weights, 1);
    cblas_dscal((int)n, copysign(1, cb_dot(s->products[PLAIN][like], best->weights, n)),
                best->weights, 1);
    return info;
}

static void mix(const cb_subspace *s, double *const *vectors, size_t length, const double *weights,
                size_t slot) {
    for (size_t first = 0; first < length; first += CHUNK) {
        const size_t size = cb_smaller(length - first, CHUNK);
        double sum[CHUNK] = {0};
        for (size_t other = 0; other < s->count; other++) {
            if (!is_empty(s, other)) {
                cblas_daxpy((int)size, weights[other], vectors[other] + first, 1, sum, 1);
            }
        }
        memcpy(vectors[slot] + first, sum, size * sizeof *sum);
    }
}

/* Puts a combination of the slots in one of them, with its forms and its inner products. */
static void combine(cb_subspace *s, const double *weights, size_t slot) {
    mix(s, s->vectors, s->noise->length, weights, slot);
    mix(s, s->forms, s->noise->sample.rows, weights, slot);
    for (size_t kind = 0; kind < CB_INNER_PRODUCTS; kind++) {
        double products[CB_SLOTS];
        for (size_t other = 0; other < CB_SLOTS; other++) {
            products[other] = cb_dot(s->products[kind][other], weights, CB_SLOTS);
        }
        products[slot] = cb_dot(products, weights, CB_SLOTS);
        set_products(s, kind, slot, products);
    }
}

double cb_subspace_image(const cb_subspace *subspace, size_t from, double batch, double shift,
                         size_t slot) {
    const cb_subspace *s = subspace;
    const size_t d = s->noise->building->eigenbasis->dimension;
    const double *vector = s->vectors[from];
    double *image = s->vectors[slot];
    cb_sample_image(s->noise, s->forms[from], image);
    for (cb_band_row at = cb_first_row(s->noise->layout); at.row < d; cb_next_row(&at)) {
        find_curvatures(s, vector, at);
        for (size_t k = 0, entry = at.diagonal; k < d - at.row; k++, entry++) {
            image[entry] =
                (image[entry] - s->scratch[d + k]) / batch + s->scratch[k] - shift * vector[entry];
        }
    }
    return cb_normalise(image, s->noise->length, 1);
}

/* Davidson's: at a large batch, L⁻¹Q is mostly the curvature, which is diagonal. */
static void precondition(const cb_subspace *s, double batch, double growth, double *residual) {
    const size_t d = s->noise->building->eigenbasis->dimension;
    for (cb_band_row at = cb_first_row(s->noise->layout); at.row < d; cb_next_row(&at)) {
        const double *lambda = s->noise->building->eigenbasis->lambda + at.row;
        for (size_t k = 0; k < d - at.row; k++) {
            const double curvature =
                (1 - 1 / batch) * lambda[0] * lambda[k] / (lambda[0] + lambda[k]);
            residual[at.diagonal + k] /= fmax(1 - curvature / growth, LEAST_PIVOT);
        }
    }
    cb_normalise(residual, s->noise->length, 1);
}

cb_status cb_subspace_find_mode(cb_subspace *subspace, double batch, double share, size_t slot,
                                double *growth) {
    cb_subspace *s = subspace;
    cb_sample_noise *noise = s->noise;
    cb_context *context = noise->building->context;
    const double end = noise->done + share;
    size_t mode = CB_START_SLOT;
    for (int step = 0;; step++) {
        combination best = {0};
        const lapack_int info = context->rank == 0 ? find_best(s, batch, mode, &best) : 0;
        CB_TRY(cb_agree(context, cb_lapack_status(context, info, "the predictor's basis")));
        cb_broadcast(context, &best, sizeof best);
        *growth = best.growth;
        mode = 1 + (size_t)step % 2; /* which leaves the last one in the other slot */
        combine(s, best.weights, mode);
        if (step == MOST_STEPS) {
            break;
        }
        noise->share = PACE * (end - noise->done);
        const double misfit = cb_subspace_image(s, mode, batch, best.growth, CB_START_SLOT);
        if (cb_any(context, !(misfit > MODE_TOLERANCE * best.growth))) {
            break;
        }
        noise->share = PACE * (end - noise->done);
        precondition(s, batch, best.growth, s->vectors[CB_START_SLOT]);
        cb_sample_forms(noise, s->vectors[CB_START_SLOT], s->forms[CB_START_SLOT]);
        CB_TRY(cb_subspace_add(s, CB_START_SLOT));
    }
    noise->done = end;
    double weights[CB_SLOTS] = {0};
    weights[mode] = 1;
    combine(s, weights, slot);
    return cb_stop_if_signalled(context);
}
