/* The bands of the upper triangle of M, in which the snapshots and the couplings are stored.
 *
 * Entry (j, k) of M, with j < k, decays at the rate λj + λk, which is within a factor 2 of λj. So
 * the upper triangle is cut into bands of rows with like eigenvalues, and each coupling lies in one
 * band. Slow entries are then never mixed with fast ones.
 *
 * Momentum damps an entry the more, the larger its gap (λj − λk)²/(λj + λk). For it a band is cut
 * again, into classes of like gaps. */
#ifndef CB_THEORY_PREDICTOR_BANDS_H
#define CB_THEORY_PREDICTOR_BANDS_H

#include "theory/predictor/eigenbasis.h"

#include <math.h>

enum {
    CB_GAP_CLASSES = 16,
    CB_BAND_ROWS = 64, /* at most */
    CB_SNAPSHOTS = 17  /* at most, and so the most couplings in a band */
};

typedef struct cb_band {
    size_t first; /* row */
    size_t rows;
    size_t column; /* the first that is stored */
    size_t width;
    size_t offset; /* in a snapshot */
    size_t count;
    double *matrices; /* count × rows × width, zero on and below the diagonal; orthonormal */
    cb_reals rounded; /* those, in the precision of the rows */
    double rates[CB_SNAPSHOTS]; /* L, which is diagonal on them */
    double gaps[CB_SNAPSHOTS];  /* the geometric mean of each; 0 in class 0 or a whole band */
    double curvature[CB_SNAPSHOTS * CB_SNAPSHOTS]; /* M → HMH, count × count */
} cb_band;

typedef struct cb_couplings {
    cb_band *bands;
    size_t band_count;
    size_t count; /* over all bands */
} cb_couplings;

/* Local. Lays out bands without couplings, for which there is room. Returns the length of a
 * snapshot. */
size_t cb_bands_cut(const cb_eigenbasis *eigenbasis, cb_couplings *couplings);

/* A snapshot holds the bands one after another. Its entries are scaled so that the plain inner
 * product is the energy ⟨A, L(B)⟩, in which L⁻¹Q is symmetric. This is the factor that turns one
 * back into entry (j, k) of the band, halved on the diagonal so that zᵀMz is twice the triangle's
 * sum. `lambda` starts at the band's first row. */
static inline double cb_entry_scale(const double *lambda, size_t j, size_t k) {
    return k < j ? 0 : 1 / sqrt((k == j ? 4 : 2) * (lambda[j] + lambda[k]));
}

/* A walk down the rows of a snapshot. */
typedef struct cb_band_row {
    const cb_band *band;
    size_t row;
    size_t diagonal; /* the place of its entry there, which the rest of the row follows */
} cb_band_row;

static inline cb_band_row cb_first_row(const cb_couplings *layout) {
    return (cb_band_row){.band = layout->bands};
}

static inline void cb_next_row(cb_band_row *at) {
    const cb_band *band = at->band;
    const bool is_last = ++at->row == band->first + band->rows;
    at->diagonal =
        is_last ? band->offset + band->rows * band->width : at->diagonal + band->width + 1;
    at->band += is_last;
}

static inline double cb_gap(double lambda_j, double lambda_k) {
    return (lambda_j - lambda_k) * (lambda_j - lambda_k) / (lambda_j + lambda_k);
}

/* Momentum damps an entry as if its rate were larger: by its gap, and Nesterov's also by the rate
 * itself. All zeros for SGD. */
typedef struct cb_damping {
    double of_gap;  /* about α/2(1 − β)² */
    double of_rate; /* about α/2(1 − β) */
} cb_damping;

static inline double cb_damped_rate(cb_damping damping, double rate, double gap) {
    const double friction = 1 + damping.of_rate * rate;
    return rate * (friction + damping.of_gap * gap / friction);
}

/* The dampings that stand for all. */
enum {
    CB_PROBE_DAMPINGS = 4
};

static inline cb_damping cb_probe_damping(int number) {
    static const cb_damping dampings[CB_PROBE_DAMPINGS] = {
        {30000, 0}, {3000, 30}, {1000, 0}, {30, 3}};
    return dampings[number];
}

/* From 0, for gaps that no method tells from none, upward in factors of 2.5. Gaps are at most 1. */
static inline int cb_gap_class(double gap) {
    return gap > 0
               ? (int)fmin(fmax(CB_GAP_CLASSES + floor(log(gap) / log(2.5)), 0), CB_GAP_CLASSES - 1)
               : 0;
}

static inline size_t cb_band_size(const cb_band *band) {
    return band->rows * band->width;
}

/* A tile of rows z, and zᵀBz for each basis matrix B: the diagonal ones, and then the couplings. */
typedef struct cb_forms {
    const cb_eigenbasis *eigenbasis;
    const cb_couplings *couplings;
    cb_reals z;
    double *values;    /* rows × order */
    cb_reals products; /* scratch: CB_SNAPSHOTS × CB_BAND_ROWS for each row */
} cb_forms;

/* Local. The caller checks the pool. */
cb_forms cb_forms_take(cb_pool *pool, const cb_eigenbasis *eigenbasis,
                       const cb_couplings *couplings);

/* Local. For the first `rows` rows of the eigenbasis's tile. */
void cb_forms_find(const cb_forms *forms, size_t rows);

#endif
