/* One method's time to the target on each rank count and at each batch. Local. */
#ifndef CB_SCALING_CHOICES_H
#define CB_SCALING_CHOICES_H

#include "records/sweep.h"
#include "scaling/step_cost.h"

/* Gives `method`, an item of a plan's `methods`, its `grid` and its `choices`: the fastest batch
 * for each rank count that its workers fit. They lack what is relative to other choices. The
 * sweep's points are by rising batch. */
cb_status cb_list_choices(cb_context *context, const cb_node *result, const cb_cluster *cluster,
                          const cb_sweep *sweep, cb_integers rank_counts, cb_node *method);

#endif
