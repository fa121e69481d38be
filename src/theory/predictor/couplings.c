/* In each band, the leading principal components of the snapshots become the couplings. */
#include "theory/predictor/couplings.h"

#include "base/collective.h"

#include <string.h>

/* The share of a snapshot's energy that the bands may drop between them. It is about the relative
 * error that this causes. */
static const double DROPPED_ENERGY = 3e-4;
/* A class of gaps may drop that share times its cost, within these bounds. The cost is its entries
 * times the dimension, in this unit, since only the pass over a wide system takes long. */
static const double UNIT_COST = 3e5;
static const double LEAST_COST = 0.05;
static const double MOST_COST = 100;

enum {
    ALL_GAPS = -1
};

typedef struct work {
    size_t dimension;
    bool is_single;
    const double *lambda;
    const cb_snapshots *snapshots;
    const cb_band *whole;   /* the band that is being cut */
    unsigned char *classes; /* of its entries */
    int gap_class;
    double *pieces; /* the couplings */
    double *scratch;
    double least; /* singular value */
} work;

static void classify(const work *w) {
    const cb_band *band = w->whole;
    for (size_t j = 0; j < band->rows; j++) {
        const double *lambda = w->lambda + band->first;
        for (size_t k = j; k < band->width; k++) {
            w->classes[j * band->width + k] =
                (unsigned char)cb_gap_class(cb_gap(lambda[j], lambda[k]));
        }
    }
}

static bool is_member(const work *w, size_t row, size_t column) {
    const cb_band *band = w->whole;
    return column > row &&
           (w->gap_class == ALL_GAPS ||
            w->classes[(row - band->first) * band->width + column - band->first] == w->gap_class);
}

/* The band, narrowed to the columns that hold entries of the class. */
static cb_band narrowed(const work *w) {
    cb_band band = *w->whole;
    if (w->gap_class == ALL_GAPS) {
        return band;
    }
    size_t end = 0;
    band.column += band.width;
    for (size_t j = band.first; j < band.first + band.rows; j++) {
        for (size_t k = j; k < band.first + band.width; k++) {
            if ((k < band.column || k >= end) && is_member(w, j, k)) {
                band.column = cb_smaller(band.column, k);
                end = k < end ? end : k + 1;
            }
        }
    }
    band.width = end > 0 ? end - band.column : 0;
    return band;
}

/* The off-diagonal components, as matrices of energy 1. */
static lapack_int find_components(const work *w, cb_band *band) {
    const size_t size = cb_band_size(band);
    const size_t skipped = band->column - band->first;
    double *scales = w->pieces;
    for (size_t j = 0, at = 0; j < band->rows; j++) {
        const double *row = w->snapshots->values + band->offset + j * w->whole->width + skipped;
        for (size_t k = 0; k < band->width; k++, at++) {
            const bool member = is_member(w, band->first + j, band->column + k);
            scales[at] = member ? cb_entry_scale(w->lambda + band->first, j, skipped + k) : 0;
            for (size_t s = 0; s < w->snapshots->count; s++) {
                w->scratch[s * size + at] = member ? row[s * w->snapshots->length + k] : 0;
            }
        }
    }
    band->count = w->snapshots->count;
    double cost = 1;
    if (w->gap_class != ALL_GAPS) {
        cost = fmin(fmax((double)(size * w->dimension) / UNIT_COST, LEAST_COST), MOST_COST);
    }
    const lapack_int info = cb_leading_span(w->scratch, size, &band->count, w->least * sqrt(cost));
    for (size_t s = 0; s < band->count; s++) {
        for (size_t at = 0; at < size; at++) {
            w->scratch[s * size + at] *= scales[at];
        }
    }
    return info;
}

static void find_inner_products(const cb_band *band, const double *a, const double *b,
                                double *products) {
    const int count = (int)band->count;
    const int size = (int)cb_band_size(band);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, size, 2, a, size, b, size, 0,
                products, count);
}

/* Turns the components to be orthonormal. L, the identity on them so far, stays diagonal. */
static lapack_int compress(const work *w, cb_band *band) {
    const size_t size = cb_band_size(band);
    lapack_int info = size == 0 ? 0 : find_components(w, band);
    if (info != 0 || band->count == 0) {
        return info;
    }
    double turn[CB_SNAPSHOTS * CB_SNAPSHOTS];
    double norms2[CB_SNAPSHOTS];
    find_inner_products(band, w->scratch, w->scratch, turn);
    info = cb_eigenpairs(turn, band->count, norms2);
    for (size_t k = 0; k < band->count; k++) {
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)band->count, (int)size, 1 / sqrt(norms2[k]),
                    w->scratch, (int)size, turn + k * band->count, 1, 0, w->pieces + k * size, 1);
        band->rates[k] = 1 / norms2[k];
    }
    for (size_t row = 0, at = 0; row < band->count * band->rows; row++) {
        const size_t j = band->first + row % band->rows;
        for (size_t k = band->column; k < band->column + band->width; k++, at++) {
            const double entry = w->pieces[at];
            w->scratch[at] = w->lambda[j] * w->lambda[k] * entry;
            if (w->gap_class > 0 && entry != 0) {
                band->gaps[row / band->rows] +=
                    2 * entry * entry * log(cb_gap(w->lambda[j], w->lambda[k]));
            }
        }
    }
    for (size_t k = 0; w->gap_class > 0 && k < band->count; k++) {
        band->gaps[k] = exp(band->gaps[k]);
    }
    find_inner_products(band, w->scratch, w->pieces, band->curvature);
    return info;
}

/* Rank 0 chooses for all. */
static cb_status choose_band(cb_context *context, const work *w, cb_pool *pool, cb_band *band) {
    lapack_int info = 0;
    if (context->rank == 0) {
        if (w->gap_class == 0) {
            classify(w);
        }
        *band = narrowed(w);
        info = compress(w, band);
    }
    CB_TRY(cb_agree(context, cb_lapack_status(context, info, "the predictor's basis")));
    CB_TRY(cb_stop_if_signalled(context));
    cb_broadcast(context, band, sizeof *band);
    const size_t values = band->count * cb_band_size(band);
    band->matrices = CB_TAKE(pool, double, values);
    CB_TRY(cb_pool_agree(context, pool, "the predictor's basis"));
    memcpy(band->matrices, w->pieces, values * sizeof *w->pieces);
    cb_broadcast(context, band->matrices, values * sizeof *band->matrices);
    band->rounded = cb_reals_of(pool, w->is_single, band->matrices, values);
    return cb_pool_agree(context, pool, "the predictor's basis");
}

cb_status cb_couplings_choose(const cb_building *building, const cb_snapshots *snapshots,
                              cb_pool *pool, cb_couplings *couplings) {
    cb_context *context = building->context;
    const cb_eigenbasis *eigenbasis = building->eigenbasis;
    const bool by_gap = building->is_general;
    const size_t d = eigenbasis->dimension;
    const size_t classes = by_gap ? CB_GAP_CLASSES : 1;
    *couplings = (cb_couplings){.band_count = snapshots->layout.band_count * classes};
    couplings->bands = CB_TAKE(pool, cb_band, couplings->band_count);
    CB_TRY(cb_pool_agree(context, pool, "the predictor's basis"));
    cb_pool scratch = {0};
    work w = {.dimension = d,
              .is_single = eigenbasis->is_single,
              .lambda = eigenbasis->lambda,
              .snapshots = snapshots};
    w.least = sqrt(DROPPED_ENERGY / (double)snapshots->layout.band_count);
    w.classes = CB_TAKE(&scratch, unsigned char, (d * CB_BAND_ROWS));
    w.pieces = CB_TAKE(&scratch, double, (d * CB_SNAPSHOTS * CB_BAND_ROWS));
    w.scratch = CB_TAKE(&scratch, double, (d * CB_SNAPSHOTS * CB_BAND_ROWS));
    cb_status status = cb_pool_agree(context, &scratch, "the predictor's basis");
    for (size_t b = 0; status == CB_OK && b < couplings->band_count; b++) {
        w.whole = &snapshots->layout.bands[b / classes];
        w.gap_class = by_gap ? (int)(b % classes) : ALL_GAPS;
        cb_building_report(building, CB_STAGE_COUPLINGS,
                           (double)w.whole->offset / (double)snapshots->length);
        status = choose_band(context, &w, pool, &couplings->bands[b]);
        couplings->count += couplings->bands[b].count;
    }
    cb_pool_release(&scratch);
    return status;
}
