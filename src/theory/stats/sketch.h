/* A preconditioner for LSQR that levels the leading eigenvalues of H, from a Nyström sketch of it.
 * Its directions lie in the row space, so the solution keeps the least norm. */
#ifndef CB_THEORY_STATS_SKETCH_H
#define CB_THEORY_STATS_SKETCH_H

#include "data/system.h"

/* I − Uᵀ·diag(damping)·U. Each rank has a slice of the columns of U. */
typedef struct cb_sketch {
    size_t columns;
    size_t outputs;
    size_t first;
    size_t slice;
    size_t count;
    double norm;        /* about that of X/√m */
    double *directions; /* count × slice */
    double *damping;
    double *parts;
} cb_sketch;

/* Local. The directions that suit a system with `entries` on all ranks; 0 if a sketch cannot pay.
 */
size_t cb_sketch_size(const cb_system *system, double entries);

/* Collective. The sketch lives in `pool`. */
cb_status cb_sketch_create(cb_context *context, const cb_system *system, size_t size, cb_pool *pool,
                           cb_sketch *sketch);

/* Collective. On a vector for each output; `to` may be `from`. Every rank gets the same bits. */
void cb_sketch_apply(const cb_context *context, const cb_sketch *sketch, const double *from,
                     double *to);

#endif
