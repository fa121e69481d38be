/* The coordinates in which the predictor works: the eigenvectors of H. Each is scaled by the root
 * of the preconditioner's factor, which leaves a method without one, and all so that λ₁ = 1. */
#ifndef CB_THEORY_PREDICTOR_EIGENBASIS_H
#define CB_THEORY_PREDICTOR_EIGENBASIS_H

#include "theory/algebra.h"
#include "theory/preconditioner.h"
#include "theory/predictor/reals.h"

enum {
    CB_ROTATED_ROWS = 256 /* rotated at a time */
};

typedef struct cb_eigenbasis {
    const cb_system *system;
    const cb_stats *stats;
    cb_sampling sampling;
    size_t dimension;
    bool is_reversed;   /* a power above 1 makes the least eigenvalue the largest */
    double unit;        /* λ₁ of the preconditioned rows, with the ridge */
    double *lambda;     /* their eigenvalues over that, falling */
    double *row_lambda; /* the part of each that is not the ridge's, and so is noisy */
    double *factors;    /* the preconditioner's, and so each axis's weight in the error */
    double *axes;       /* dimension × columns, orthonormal */

    bool is_single;    /* the precision of the products with rows */
    cb_reals rotation; /* the axes, each times the root of its factor */
    cb_reals tile;     /* room for CB_ROTATED_ROWS rows of X */
    double *row;       /* and for one */
} cb_eigenbasis;

/* Collective. The eigenbasis lives in `pool`. An endless stream has an axis for each bin, and only
 * the eigenvalues and the factors. */
cb_status cb_eigenbasis_open(cb_context *context, const cb_system *system, const cb_stats *stats,
                             cb_sampling sampling, const cb_preconditioner *preconditioner,
                             cb_pool *pool, cb_eigenbasis *eigenbasis);

/* Local. Whether products with these rows are in single precision, unless a preconditioner or a
 * ridge spreads their eigenvalues further. */
bool cb_suits_single(const cb_stats *stats);

/* Local. The number of an axis among the eigenvectors of H, or the bins. */
static inline size_t cb_eigenvector_of(const cb_eigenbasis *eigenbasis, size_t axis) {
    return eigenbasis->is_reversed ? eigenbasis->dimension - 1 - axis : axis;
}

/* Local. Puts `scale` times a row of the system, or of its held-out rows, at a place in the tile.
 */
void cb_eigenbasis_load(const cb_eigenbasis *eigenbasis, const cb_system *system, size_t row,
                        double scale, size_t place);

/* Local. Turns the first `rows` rows of the tile into rows z. */
void cb_eigenbasis_rotate(const cb_eigenbasis *eigenbasis, size_t rows, cb_reals z);

/* Local. A row's weight in second moments: its probability times the square of its term's factor.
 */
double cb_eigenbasis_weight(const cb_eigenbasis *eigenbasis, size_t row);

/* The batches whose unstable modes stand for all. The mode changes most around the batch at which
 * the noise and the curvature weigh the same. `noise_growth` is the top eigenvalue of L⁻¹T in the
 * units of the eigenbasis, and is not needed for the first, which is 1. */
enum {
    CB_PROBE_BATCHES = 5
};

static inline double cb_probe_batch(int number, double noise_growth) {
    static const double shares[CB_PROBE_BATCHES] = {0, 0.35, 0.8, 1.3, 4};
    return 1 + shares[number] * 2 * noise_growth;
}

#endif
