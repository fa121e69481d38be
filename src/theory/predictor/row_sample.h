/* The rows from which the couplings are chosen: all of a small system, and a weighted sample of a
 * large one. A sample can only make the choice less apt, since the model is measured on every row.
 */
#ifndef CB_THEORY_PREDICTOR_ROW_SAMPLE_H
#define CB_THEORY_PREDICTOR_ROW_SAMPLE_H

#include "theory/predictor/building.h"

/* This rank's part. The whole does not depend on the number of ranks. */
typedef struct cb_row_sample {
    size_t rows;
    /* rows × dimension. Each is scaled by the fourth root of its weight: cb_eigenbasis_weight over
     * its chance of being picked. */
    cb_reals z;
} cb_row_sample;

/* Collective. The sample lives in `pool`. */
cb_status cb_row_sample_draw(const cb_building *building, cb_pool *pool, cb_row_sample *sample);

#endif
