/* The rank counts that a plan chooses among. Local. */
#ifndef CB_SCALING_RANK_COUNTS_H
#define CB_SCALING_RANK_COUNTS_H

#include "records/sweep.h"
#include "scaling/step_cost.h"

/* Lists them in `pool`, rising, and refuses options that leave none. */
cb_status cb_list_rank_counts(cb_context *context, const cb_plan_options *options,
                              const cb_cluster *cluster, cb_sweeps sweeps, cb_pool *pool,
                              cb_integers *counts);

#endif
