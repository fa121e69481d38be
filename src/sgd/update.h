/* From the sums of a batch to the next iterate. Local. */
#ifndef CB_SGD_UPDATE_H
#define CB_SGD_UPDATE_H

#include "sgd/layout.h"

/* Sets the batch and the rows' weights for the block's present step. */
void cb_set_rates(cb_block *block);

/* Ends `step` for one repeat: moves its vectors by their sums, unless the rows went straight to
 * them, and clears those. */
void cb_update_repeat(cb_block *block, size_t repeat, int64_t step, double *sums);

/* Derives `scaled` and `shifts` from the errors just as a step does, so that no bit tells a block
 * that was set from one that has stepped. */
void cb_refresh_view(cb_block *block);

#endif
