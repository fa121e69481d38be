/* Chooses the ranks, the batch and the step size. Local. */
#ifndef CB_STUDY_SCALING_PLANNER_H
#define CB_STUDY_SCALING_PLANNER_H

#include "base/context.h"
#include "study/options.h"

/* Adds `plan` to a result that has `data` and a `scale` with points. `sweep` is the one of its
 * `sweeps` to plan for, with its points by rising batch. */
cb_status cb_make_plan(cb_context *context, const cb_plan_options *options, const cb_node *sweep,
                       cb_node *result);

#endif
