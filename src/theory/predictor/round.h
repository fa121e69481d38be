/* What an update takes for its gradient. Without `local` that is one batch's. With it, it is minus
 * the mean displacement of the workers over a round, whose shards are taken to be alike.
 *
 * Either way it is a pull on each axis times the error, plus noise. A worker's second moment is the
 * shared one, which only decays, plus its own, which gathers the noise of both. So a round has the
 * form of a step, with 1 − (1 − αλ)ᴷ for λ and the last own moment for one row's noise. All is in
 * the units of the eigenbasis, and local. */
#ifndef CB_THEORY_PREDICTOR_ROUND_H
#define CB_THEORY_PREDICTOR_ROUND_H

#include "theory/predictor/model.h"

/* 2^level local steps that are taken as equal. */
typedef struct cb_leg {
    double alpha;
    int level;
} cb_leg;

/* All zero without `local`. */
typedef struct cb_round {
    int64_t steps;
    double batch; /* of one worker */
    double alpha; /* NAN unless the legs all have the same */
    const cb_leg *legs;
    size_t leg_count;
} cb_round;

static inline bool cb_is_same_round(const cb_round *a, const cb_round *b) {
    return a->steps == b->steps && a->batch == b->batch && a->alpha == b->alpha;
}

/* Eigenvalues and pulls are listed as each coordinate's λ′, each one's λ″, the axes, and a last 1.
 */
typedef struct cb_worker {
    const cb_model *model;
    size_t axes;
    double *eigenvalues;
    double *feedback; /* order × order: M → T(M) − HMH */

    /* What 2^level steps do, for each level so far, at this alpha and batch. */
    double alpha;
    double batch;
    int levels;
    int source_levels;
    double *decays;    /* of each coordinate, without noise */
    double *of_moment; /* order × order: the noise gathered from a unit of moment at the start */
    double *of_source; /* and from a unit of one row's noise in every step */

    cb_round composed; /* the round of `round_feedback` */
    double *round_feedback;
    double *pulls;
    double *scratch;
} cb_worker;

/* The caller checks the pool. */
cb_worker cb_worker_take(cb_pool *pool, const cb_model *model, const cb_mean *mean);

/* The legs are read only where the round has several alphas. Valid until the next call. */
const double *cb_round_pulls(const cb_worker *worker, const cb_round *round);

/* The symmetric map from the shared moment to the noise of one row or worker. The round must have
 * one alpha, and its legs are not read. Valid until the next call. */
const double *cb_round_feedback(cb_worker *worker, const cb_round *round);

/* Takes the mean error along each axis to the end of the leg, and gives its `average` over that. */
void cb_worker_move_mean(const cb_worker *worker, cb_leg leg, double *mean, double *average);

/* Takes both moments to the end of one of the round's legs. `source` is the noise that a row adds
 * beside theirs, or NULL. */
void cb_worker_advance(cb_worker *worker, const cb_round *round, cb_leg leg, const double *source,
                       double *shared, double *own);

#endif
