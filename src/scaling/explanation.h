/* Puts a plan's recommendation in words and in Slurm's terms. Local. */
#ifndef CB_SCALING_EXPLANATION_H
#define CB_SCALING_EXPLANATION_H

#include "options/options.h"

/* Adds `slurm`, which is null without a job, and `recommendation` to a plan that has all else. */
void cb_explain_plan(const cb_plan_options *options, bool has_job, cb_node *plan);

#endif
