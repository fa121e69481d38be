/* What the exchanges share: forming the ranks' sums, and adding them up. Collective unless it says
 * otherwise. */
#ifndef CB_SGD_SUMS_H
#define CB_SGD_SUMS_H

#include "sgd/layout.h"

/* Local. Work is counted in entries of a row against one vector, and alike on every rank. */
double cb_work_of_row(const cb_block *block);

/* Local. Whether this much work for each repeat, over all ranks, takes a second or so. */
bool cb_is_long(const cb_block *block, double work);

/* For long work. Adds `work` to `unheard`, and now and then asks whether any rank has a signal. */
bool cb_hears_signal(cb_block *block, double *unheard, double work);

/* A rank that is done listens on until all are, or until one has a signal. */
bool cb_hears_signal_at_end(cb_block *block);

/* Adds the next batch of every repeat to its sums. If a signal ends that, it clears them and
 * returns false. */
bool cb_add_batches(cb_block *block, bool may_abandon);

/* Adds up the sums of all repeats over the ranks, and returns whether any wants a pause. */
bool cb_sum_repeats(cb_block *block, bool wants_pause);

#endif
