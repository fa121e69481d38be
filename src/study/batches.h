/* The batch sizes of a command, and their table of step sizes. */
#ifndef CB_STUDY_BATCHES_H
#define CB_STUDY_BATCHES_H

#include "study/lab.h"

/* Collective. Writes the result's `batches`, unless a resumed result has them: those asked for, or
 * doublings to well past the critical batch. With `predict` they have alpha_max, and the doublings
 * go on until the predicted steps to the tightest target level off. */
cb_status cb_tabulate_batches(cb_lab *lab, bool predict);

/* Local. The item of `batches` for one batch size. */
const cb_node *cb_batch_entry(const cb_lab *lab, int64_t batch);

#endif
