/* Snapshots show which off-diagonal shapes the noise excites: they are the powers of L⁻¹T from two
 * starts. In each band, their leading principal components become the couplings. */
#include "theory/predictor/couplings.h"

#include "base/collective.h"
#include "theory/predictor/sample.h"

#include <math.h>
#include <string.h>

static const double BAND_RATIO = 4; /* of the largest eigenvalue in a band to the least */

/* The share of a snapshot's energy ⟨M, L(M)⟩ that the bands may drop between them. It is about the
 * relative error that this causes. */
static const double DROPPED_ENERGY = 1e-3;

/* The powers from I make up the response of the loss. The rest start from H^(-1/2), which has the
 * same energy in every mode, and tend to the mode that turns unstable first. */
enum {
    FROM_IDENTITY = 4
};

typedef struct work {
    const cb_frame *frame;
    cb_couplings *couplings;
    cb_sample sample;
    double *diagonal; /* of the latest snapshot */
    double *forms;    /* zᵀMz times the weight, for each row of the sample */
    double *scratch;
} work;

static size_t band_size(const cb_band *band) {
    return band->rows * band->width;
}

void cb_band_multiply(const cb_band *band, size_t first, size_t count, const double *z, size_t rows,
                      double *products) {
    const int stacked = (int)(count * band->rows);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, stacked, (int)band->width, 1,
                z + band->first, (int)(band->first + band->width),
                band->matrices + first * band_size(band), (int)band->width, 0, products, stacked);
}

static void cut_bands(const cb_frame *frame, cb_pool *pool, cb_couplings *couplings) {
    const size_t d = frame->dimension;
    for (size_t first = 0, end = 1; first < d; first = end++) {
        /* Not quite the ratio, which designed data would meet exactly. */
        while (end < cb_at_most(d, first + CB_BAND_ROWS) &&
               frame->lambda[end] * BAND_RATIO > 1.001 * frame->lambda[first]) {
            end++;
        }
        cb_band *band = &couplings->bands[couplings->band_count++];
        *band = (cb_band){.first = first, .rows = end - first, .width = d - first};
        band->matrices = CB_TAKE(pool, double, (CB_SNAPSHOTS * band_size(band)));
    }
}

/* The forms of the diagonal alone, or with the off-diagonal part of snapshot `*previous`. */
static void find_forms(const work *w, const size_t *previous) {
    const size_t d = w->frame->dimension;
    for (size_t first = 0; first < w->sample.rows; first += CB_FRAME_ROWS) {
        const size_t rows = cb_at_most(w->sample.rows - first, CB_FRAME_ROWS);
        const double *z = w->sample.z + first * d;
        double *forms = w->forms + first;
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < d; j++) {
                w->scratch[j] = w->diagonal[j] * z[i * d + j];
            }
            forms[i] = cb_dot(w->scratch, z + i * d, d);
        }
        for (size_t b = 0; previous != NULL && b < w->couplings->band_count; b++) {
            const cb_band *band = &w->couplings->bands[b];
            cb_band_multiply(band, *previous, 1, z, rows, w->scratch);
            for (size_t i = 0; i < rows; i++) {
                forms[i] += 2 * cb_band_dot(band, w->scratch + i * band->rows, z + i * d);
            }
        }
        for (size_t i = 0; i < rows; i++) {
            forms[i] *= w->sample.weights[first + i];
        }
    }
}

/* This rank's part of the band of T(M). */
static void add_outer_products(const work *w, const cb_band *band, double *matrix) {
    const size_t d = w->frame->dimension;
    for (size_t first = 0; first < w->sample.rows; first += CB_FRAME_ROWS) {
        const size_t rows = cb_at_most(w->sample.rows - first, CB_FRAME_ROWS);
        const double *z = w->sample.z + first * d + band->first;
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < band->rows; j++) {
                w->scratch[i * band->rows + j] = w->forms[first + i] * z[i * d + j];
            }
        }
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)band->rows, (int)band->width,
                    (int)rows, 1, w->scratch, (int)band->rows, z, (int)d, 1, matrix,
                    (int)band->width);
    }
}

/* Applies L⁻¹, moves the diagonal out, and returns the band's energy. */
static double divide_by_rates(const work *w, const cb_band *band, double *matrix) {
    const double *lambda = w->frame->lambda + band->first;
    double energy = 0;
    for (size_t j = 0; j < band->rows; j++) {
        double *row = matrix + j * band->width;
        for (size_t k = j; k < band->width; k++) {
            row[k] /= lambda[j] + lambda[k];
            energy += (k == j ? 1 : 2) * row[k] * row[k] * (lambda[j] + lambda[k]);
        }
        w->diagonal[band->first + j] = row[j];
        memset(row, 0, (j + 1) * sizeof *row);
    }
    return energy;
}

static void take_snapshot(const cb_context *context, const work *w, size_t number) {
    const size_t d = w->frame->dimension;
    const bool starts = number == 0 || number == FROM_IDENTITY;
    const size_t previous = number - 1;
    for (size_t j = 0; starts && j < d; j++) {
        w->diagonal[j] = number == 0 ? 1 : 1 / sqrt(w->frame->lambda[j]);
    }
    find_forms(w, starts ? NULL : &previous);
    double energy = 0;
    for (size_t b = 0; b < w->couplings->band_count; b++) {
        const cb_band *band = &w->couplings->bands[b];
        double *matrix = band->matrices + number * band_size(band);
        add_outer_products(w, band, matrix);
        cb_sum(context, matrix, band_size(band));
        energy += divide_by_rates(w, band, matrix);
    }
    cblas_dscal((int)d, 1 / sqrt(energy), w->diagonal, 1);
    for (size_t b = 0; b < w->couplings->band_count; b++) {
        const cb_band *band = &w->couplings->bands[b];
        cblas_dscal((int)band_size(band), 1 / sqrt(energy),
                    band->matrices + number * band_size(band), 1);
    }
}

typedef enum inner_product {
    PLAIN,
    ENERGY,   /* ⟨A, L(B)⟩ */
    CURVATURE /* ⟨A, HBH⟩ */
} inner_product;

static void find_gram(const work *w, const cb_band *band, inner_product kind, double *gram) {
    const double *lambda = w->frame->lambda + band->first;
    for (size_t row = 0; row < band->count * band->rows; row++) {
        const double own = lambda[row % band->rows];
        for (size_t k = 0; k < band->width; k++) {
            const double factor = kind == PLAIN    ? 1
                                  : kind == ENERGY ? own + lambda[k]
                                                   : own * lambda[k];
            w->scratch[row * band->width + k] = factor * band->matrices[row * band->width + k];
        }
    }
    const int count = (int)band->count;
    const int size = (int)band_size(band);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, size, 2, w->scratch, size,
                band->matrices, size, 0, gram, count);
}

/* Replaces the matrices by their principal components with an eigenvalue above `least`, of norm 1.
 * Leaves the inverses of those eigenvalues in `rates`. */
static lapack_int keep_components(const work *w, cb_band *band, inner_product kind, double least) {
    const size_t count = band->count;
    const size_t size = band_size(band);
    double gram[CB_SNAPSHOTS * CB_SNAPSHOTS];
    double values[CB_SNAPSHOTS];
    find_gram(w, band, kind, gram);
    const lapack_int info = cb_eigenpairs(gram, count, values);
    memcpy(w->scratch, band->matrices, count * size * sizeof *w->scratch);
    band->count = 0;
    for (size_t k = 0; info == 0 && k < count; k++) {
        if (values[k] > least) {
            cblas_dgemv(CblasRowMajor, CblasTrans, (int)count, (int)size, 1 / sqrt(values[k]),
                        w->scratch, (int)size, gram + k * count, 1, 0,
                        band->matrices + band->count * size, 1);
            band->rates[band->count++] = 1 / values[k];
        }
    }
    return info;
}

/* The second round makes the couplings orthonormal, and keeps L diagonal on them. */
static lapack_int compress(const work *w, cb_band *band) {
    band->count = CB_SNAPSHOTS;
    lapack_int info =
        keep_components(w, band, ENERGY, DROPPED_ENERGY / (double)w->couplings->band_count);
    if (info == 0 && band->count > 0) {
        info = keep_components(w, band, PLAIN, 0);
    }
    if (info == 0 && band->count > 0) {
        find_gram(w, band, CURVATURE, band->curvature);
    }
    return info;
}

static cb_status choose(cb_context *context, work *w, cb_pool *scratch) {
    const size_t d = w->frame->dimension;
    CB_TRY(cb_sample_draw(context, w->frame, scratch, &w->sample));
    w->diagonal = CB_TAKE(scratch, double, d);
    w->forms = CB_TAKE(scratch, double, w->sample.rows);
    w->scratch = CB_TAKE(scratch, double, (CB_SNAPSHOTS * d + CB_FRAME_ROWS) * CB_BAND_ROWS);
    CB_TRY(cb_pool_agree(context, scratch, "the predictor's basis"));
    for (size_t number = 0; number < CB_SNAPSHOTS; number++) {
        cb_progress(context, "choosing the predictor's basis", (double)number / CB_SNAPSHOTS);
        take_snapshot(context, w, number);
        CB_TRY(cb_stop_if_signalled(context));
    }
    lapack_int info = 0;
    for (size_t b = 0; context->rank == 0 && info == 0 && b < w->couplings->band_count; b++) {
        info = compress(w, &w->couplings->bands[b]);
    }
    CB_TRY(cb_agree(context, cb_lapack_status(context, info, "the predictor's basis")));
    for (size_t b = 0; b < w->couplings->band_count; b++) {
        cb_band *band = &w->couplings->bands[b];
        double *mine = band->matrices;
        cb_broadcast(context, band, sizeof *band);
        band->matrices = mine;
        cb_broadcast(context, mine, band->count * band_size(band) * sizeof *mine);
        w->couplings->count += band->count;
    }
    return CB_OK;
}

cb_status cb_couplings_choose(cb_context *context, const cb_frame *frame, cb_pool *pool,
                              cb_couplings *couplings) {
    *couplings = (cb_couplings){.bands = CB_TAKE(pool, cb_band, frame->dimension)};
    if (couplings->bands != NULL) {
        cut_bands(frame, pool, couplings);
    }
    CB_TRY(cb_pool_agree(context, pool, "the predictor's basis"));
    cb_pool scratch = {0};
    work w = {.frame = frame, .couplings = couplings};
    const cb_status status = choose(context, &w, &scratch);
    cb_pool_release(&scratch);
    return status;
}
