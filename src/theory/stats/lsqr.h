/* Least squares by products with X alone. */
#ifndef CB_THEORY_STATS_LSQR_H
#define CB_THEORY_STATS_LSQR_H

#include "theory/stats/sketch.h"

/* With S the diagonal of `scales`, or else the sketch: the s of least norm that makes the mean of
 * (xᵀSs − y)², plus ridge·‖Ss‖², least. */
typedef struct cb_lsqr {
    const cb_system *system;
    const double *scales;    /* NULL for ones */
    const cb_sketch *sketch; /* or NULL */
    double ridge;
    const double *aim; /* NULL for the system's y; else there is one output, XS·aim */
    double *work;      /* a value for each row of the shard and each output */
    double patience;   /* it gives up once it expects more steps than these; 0 for never */

    /* Set by the solver, alike on all ranks: */
    double *solution; /* outputs × columns, of the caller's */
    double misfit; /* the smaller of ‖r‖/‖y‖ and ‖Xᵀr‖/(‖X‖‖r‖), for the worst output */
    double loss; /* half of what is made least, over the outputs */
    bool gave_up;
} cb_lsqr;

/* Collective. */
size_t cb_lsqr_step_limit(const cb_context *context, const cb_system *system);

/* Collective. */
cb_status cb_lsqr_solve(cb_context *context, cb_lsqr *problem);

/* Collective. Moves the solution of a problem with scales along the null space, to where ‖Ss‖ is
 * least in place of ‖s‖. Where it cannot, it says so and leaves the solution. */
cb_status cb_restore_least_norm(cb_context *context, const cb_lsqr *solved, bool *restored);

#endif
