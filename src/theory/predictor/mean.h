/* With y, the mean ē = (I − αH)ᵗe₀, which is known exactly and feeds the covariance.
 *
 * For every α and t, the factors (1 − αλ)ᵗ lie close to the span of a few shapes over the
 * eigenvalues. The noise that ē causes is a quadratic form in their coefficients, so one pass over
 * the rows measures it for all step sizes. */
#ifndef CB_THEORY_PREDICTOR_MEAN_H
#define CB_THEORY_PREDICTOR_MEAN_H

#include "theory/predictor/frame.h"

#include <math.h>

enum {
    CB_MOST_SHAPES = 40
};

/* All zeros when planted. */
typedef struct cb_mean {
    size_t dimension;
    double *lambda;
    double *amplitudes; /* √λ·|e₀| along each axis, over the outputs */
    size_t count;
    double *shapes;   /* count × dimension, orthonormal: they span amplitudes·(1 − αλ)ᵗ */
    double residual2; /* the mean of ‖r‖², in the frame's units */
} cb_mean;

/* Collective. The mean lives in `pool`. Sets `starts`, outputs × dimension, to each output's e₀
 * over the amplitudes. */
cb_status cb_mean_open(cb_context *context, const cb_frame *frame, cb_pool *pool, double *starts,
                       cb_mean *mean);

/* The products two by two of the shapes' coefficients and a final 1, which stands for r. They are
 * listed as a lower triangle, row by row. */
static inline size_t cb_mean_pairs(const cb_mean *mean) {
    return mean->dimension == 0 ? 0 : (mean->count + 1) * (mean->count + 2) / 2;
}

/* (1 − rate) to the power `steps`, a whole number, with no loss where the rate is tiny. */
static inline double cb_decay(double rate, double steps) {
    return rate < 0.5 ? exp(steps * log1p(-rate)) : pow(1 - rate, steps);
}

#endif
