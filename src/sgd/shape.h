/* What a block's user tells it, and hears from it. */
#ifndef CB_SGD_SHAPE_H
#define CB_SGD_SHAPE_H

#include "theory/preconditioner.h"

typedef struct cb_block cb_block;

typedef struct cb_block_shape {
    const cb_method *method;                 /* both must outlive the block */
    const cb_preconditioner *preconditioner; /* NULL for none */
    int64_t length;                          /* of the run, for a schedule */
    int64_t batch;                           /* of its first step */
    const double *alphas;                    /* copied, as are the betas */
    const double *betas;                     /* one for each alpha; NULL for zeros */
    size_t alpha_count;
    uint64_t seed;
    int64_t first_repeat; /* below 2^62 */
    bool with_noise_scale;
    size_t repeats; /* may be 0 */
} cb_block_shape;

typedef struct cb_block_needs {
    double bytes;
    double state_bytes; /* of one repeat's saved state */
} cb_block_needs;

/* This rank's time in cb_block_advance. A lone rank only computes. */
typedef struct cb_step_times {
    double compute_seconds;
    double wait_seconds; /* for the slowest rank; part of allreduce_seconds unless asked for */
    double allreduce_seconds;
} cb_step_times;

/* Asked on each rank about every millisecond, or every step where those are longer. `step` is
 * where the block would pause. */
typedef struct cb_pause {
    bool (*wanted)(void *user, int64_t step);
    void *user;
    /* A signal then ends a step that would take seconds, and the block pauses before that step. */
    bool may_abandon;
} cb_pause;

#endif
