/* Whether the workers of a local method hold alike rows, as its predictions take them to. */
#ifndef CB_EXPERIMENT_UNLIKE_SHARDS_H
#define CB_EXPERIMENT_UNLIKE_SHARDS_H

#include "experiment/experiment.h"

/* Collective. Warns for each number of workers whose means of X or of y plainly differ. Each takes
 * one pass over the rows. */
cb_status cb_warn_of_unlike_shards(cb_experiment *experiment);

#endif
