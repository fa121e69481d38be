/* From the sums of a batch to the next iterate. Local. */
#ifndef CB_SGD_UPDATE_H
#define CB_SGD_UPDATE_H

#include "sgd/layout.h"

/* Sets the batch and the rows' weights for `step`. */
void cb_set_rates(cb_block *block, int64_t step);

/* Ends `step` for one repeat: moves its vectors by their sums, unless the rows went straight to
 * them, and clears those. */
void cb_update_repeat(cb_block *block, size_t repeat, int64_t step, double *sums);

/* Under `delay`. Completes a repeat's delayed gradient with its sums, and clears those. */
void cb_add_to_delayed(cb_block *block, size_t repeat, double *sums);

/* Ends the present step by that gradient, and starts the next with its ridge term. `zeros` are a
 * repeat's cleared sums. */
void cb_update_by_delayed(cb_block *block, size_t repeat, double *zeros);

/* Under `local`. Sets the worker's copy to a repeat's errors. */
void cb_start_worker(cb_block *block, size_t repeat);

/* cb_update_repeat for that copy, by a plain step. */
void cb_update_worker(cb_block *block, int64_t step, double *sums);

/* Moves a repeat by the rule, at the step size `outer`, and clears the gradients. */
void cb_end_round(cb_block *block, size_t repeat, double *gradients);

/* Derives `scaled` and `shifts` from the errors just as a step does, so that no bit tells a block
 * that was set from one that has stepped. */
void cb_refresh_view(cb_block *block);

#endif
