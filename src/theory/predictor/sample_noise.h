/* L⁻¹T on the sample of the rows, in two halves: from a snapshot M to each row's form zᵀMz, and
 * from forms to a snapshot. After a signal, both end early with values of no meaning. */
#ifndef CB_THEORY_PREDICTOR_SAMPLE_NOISE_H
#define CB_THEORY_PREDICTOR_SAMPLE_NOISE_H

#include "theory/predictor/bands.h"
#include "theory/predictor/row_sample.h"

typedef struct cb_sample_noise {
    const cb_building *building;
    const cb_couplings *layout;
    size_t length; /* of a snapshot */
    cb_row_sample sample;
    cb_damping damping; /* what L counts */

    /* The share of the snapshots' stage that is done, and what the next half adds to it. */
    double done;
    double share;

    cb_reals triangle;
    cb_reals tile;
    double *row;
    double *diagonal;
} cb_sample_noise;

/* Collective. Draws the sample. All lives in `pool`. */
cb_status cb_sample_noise_open(const cb_building *building, const cb_couplings *layout,
                               size_t length, cb_pool *pool, cb_sample_noise *noise);

/* Collective. */
void cb_sample_forms(cb_sample_noise *noise, const double *snapshot, double *forms);

/* Local. The same at next to no cost, for a snapshot that is diagonal. */
void cb_sample_diagonal_forms(const cb_sample_noise *noise, const double *snapshot, double *forms);

/* Collective. */
void cb_sample_image(cb_sample_noise *noise, const double *forms, double *snapshot);

/* Collective. L⁻¹ of the held-out rows' H, up to a factor. */
void cb_held_out_image(const cb_sample_noise *noise, double *snapshot);

#endif
