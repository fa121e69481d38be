/* The iterates of the task under way, in the saved state. All are collective. */
#ifndef CB_EXPERIMENT_RUNNER_ITERATES_H
#define CB_EXPERIMENT_RUNNER_ITERATES_H

#include "experiment/runner/task.h"

/* `block` is this group's share of the `repeats`. */
cb_status cb_save_iterates(cb_experiment *experiment, const cb_block *block, int64_t repeats);

/* Refuses iterates of another size, or from a step outside `logged` up to, not including, `next`.
 */
cb_status cb_restore_iterates(cb_experiment *experiment, cb_block *block, int64_t repeats,
                              int64_t logged, int64_t next, int64_t round);

cb_status cb_forget_iterates(cb_experiment *experiment);

#endif
