/* One shard's part of a batch's gradient. Local. */
#ifndef CB_SGD_GRADIENT_H
#define CB_SGD_GRADIENT_H

#include "sgd/layout.h"

/* Adds the feed's next piece, which is of `repeat`, to `sums`, and returns it. In place, those are
 * the repeat's errors. */
cb_piece cb_add_piece(cb_block *block, size_t repeat, double *sums);

/* The same for all of this shard's rows of the next batch. */
static inline void cb_add_batch(cb_block *block, size_t repeat, double *sums) {
    while (!cb_add_piece(block, repeat, sums).ends_batch) {
    }
}

#endif
