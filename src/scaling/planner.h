/* Chooses the method, the ranks, the batch and the step size. Local. */
#ifndef CB_SCALING_PLANNER_H
#define CB_SCALING_PLANNER_H

#include "options/options.h"
#include "records/sweep.h"

/* Adds `plan` to a result that has a summarized `scale` with points, unless the options give a
 * step's cost by hand. `sweeps` are those to choose among: of one goal, each of another method,
 * with their points by rising batch, and one at least reaching the goal. */
cb_status cb_make_plan(cb_context *context, const cb_plan_options *options, cb_sweeps sweeps,
                       cb_node *result);

#endif
