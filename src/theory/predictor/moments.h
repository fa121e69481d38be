/* The moments of a run of any linear method, advanced a stretch of steps at a time.
 *
 * The part without noise is carried exactly, along every axis, and the covariance on the model. The
 * mean of the noise over a stretch is solved for, so a stretch may be far longer than the fast
 * modes live. All is in the units of the eigenbasis, and local. */
#ifndef CB_THEORY_PREDICTOR_MOMENTS_H
#define CB_THEORY_PREDICTOR_MOMENTS_H

#include "theory/predictor/propagator.h"
#include "theory/predictor/round.h"

/* 2^level updates that are taken as equal. Under `local` each is a round, and only a stretch of one
 * round may have several alphas. */
typedef struct cb_stretch {
    cb_linear_step step;
    double batch; /* the rows, or the workers, whose noise an update averages */
    int level;
    cb_round round;
} cb_stretch;

typedef struct cb_range {
    size_t first;
    size_t count;
} cb_range;

typedef struct cb_run_moments {
    const cb_context *context;
    const cb_model *model;
    const cb_mean *mean;
    size_t vectors;
    size_t shapes;  /* the mean's leading ones, which are used */
    double *axes;   /* vectors × dimension, in units of the mean's amplitudes */
    double *blocks; /* vectors × vectors × order */

    cb_stretch last;
    double *noise; /* its mean over the last stretch */
    double *slope; /* and its rise in a step */

    cb_propagator propagator; /* of the last stretch, like the factors of its feedback */
    double *factors;
    lapack_int *pivots;
    cb_worker worker;
    cb_range *ranges; /* of the axes that each coordinate has a part in */
    double *scratch;
} cb_run_moments;

/* The caller checks the pool. */
cb_run_moments cb_run_moments_take(const cb_context *context, cb_pool *pool, const cb_model *model,
                                   const cb_mean *mean);

/* At step 0. The first vector is the start, and so is the last if it `is_averaged`. */
void cb_run_moments_start(cb_run_moments *moments, size_t vectors, bool is_averaged,
                          size_t most_shapes);

/* After a signal it may leave the moments wrong. */
void cb_run_moments_advance(cb_run_moments *moments, const cb_stretch *stretch);

/* Multiplies one of the vectors. */
void cb_run_moments_scale(const cb_run_moments *moments, size_t vector, double factor);

/* The metrics of one of the vectors. INFINITY once they overflow. */
cb_point cb_run_moments_metrics(const cb_run_moments *moments, size_t vector);

#endif
