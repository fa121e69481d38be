/* The batch sizes of an experiment, and their step sizes. */
#ifndef CB_EXPERIMENT_BATCHES_H
#define CB_EXPERIMENT_BATCHES_H

#include "experiment/experiment.h"

/* Collective. Sets the experiment's batches and step sizes: those of a resumed result, or those
 * asked for, or doublings to well past the critical batch, from 1 or a method's workers. With
 * `predict` they have alpha_max, and the doublings go on until the predicted steps of each method
 * to the tightest target level off. */
cb_status cb_list_batches(cb_experiment *experiment, bool predict);

/* Local. For one of those batches. */
const cb_step_sizes *cb_step_sizes_at(const cb_experiment *experiment, int64_t batch);

#endif
