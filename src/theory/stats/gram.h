/* Weighted means of xxᵀ over the shards. */
#ifndef CB_THEORY_STATS_GRAM_H
#define CB_THEORY_STATS_GRAM_H

#include "data/system.h"
#include "theory/tiles.h"

enum {
    CB_TILE_ROWS = 256 /* enough for level-3 BLAS to reach its full speed */
};

/* Local. The shard's tiles, for work of about columns² on each row. */
static inline cb_tiles cb_shard_tiles(const cb_context *context, const cb_system *system) {
    const double n = (double)system->columns;
    return cb_tiles_of(context, system->stored.count, CB_TILE_ROWS, (double)system->rows * n * n);
}

/* Collective. Sets the upper triangle of the column-major `gram`, which must be zeroed, to the mean
 * of weight·xxᵀ. `weights` has a non-negative value for each row of the shard, or is NULL. */
cb_status cb_gram(cb_context *context, const cb_system *system, const double *weights,
                  const char *task, double *gram);

/* Local. The trace of the product of two symmetric matrices, from such triangles. */
double cb_trace_of_product(const double *a, const double *b, size_t order);

#endif
