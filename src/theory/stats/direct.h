/* The solution of a wide system from the smaller of its Gram matrices. */
#ifndef CB_THEORY_STATS_DIRECT_H
#define CB_THEORY_STATS_DIRECT_H

#include "data/system.h"

/* Local. In flops of a matrix product, with `entries` on all ranks. Infinite where the matrix is
 * too large. */
double cb_direct_cost(const cb_system *system, double entries);

/* Alike on all ranks. */
typedef struct cb_direct_fit {
    bool is_accurate; /* the rows confirm that the solution is the optimum, but for rounding */
    double loss;      /* with the ridge term; infinite if there was no memory for the matrix */
} cb_direct_fit;

/* Collective. Sets the zeroed `solution`, outputs × columns, to the one of least norm. `sizes` has
 * the root mean square of each column. */
cb_status cb_solve_directly(cb_context *context, const cb_system *system, const double *sizes,
                            double *solution, cb_direct_fit *fit);

#endif
