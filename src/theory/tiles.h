/* A loop over a rank's rows, a tile at a time, that ends soon after a signal reaches any rank.
 *
 *     for (cb_tiles tiles = cb_tiles_of(context, rows, 256, flops); cb_next_tile(&tiles);) { ... }
 *     CB_TRY(cb_stop_if_signalled(context));
 *
 * The loop as a whole is collective, and must not be left early. */
#ifndef CB_THEORY_TILES_H
#define CB_THEORY_TILES_H

#include "base/context.h"

typedef struct cb_tiles {
    size_t first; /* row of the tile in hand */
    size_t rows;
    double done; /* the share of the rows before it */

    const cb_context *context;
    size_t count;
    size_t most_rows;
    size_t looks; /* at the other ranks, evenly spread over the loop */
    size_t looks_taken;
} cb_tiles;

/* `flops` is about the work of all ranks together, and must be the same on each. At 0 the loop is
 * local. */
cb_tiles cb_tiles_of(const cb_context *context, size_t count, size_t most_rows, double flops);

bool cb_next_tile(cb_tiles *tiles);

#endif
