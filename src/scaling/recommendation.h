/* Picks one of a plan's choices, and finds those that tie with it. Local. */
#ifndef CB_SCALING_RECOMMENDATION_H
#define CB_SCALING_RECOMMENDATION_H

#include "base/context.h"
#include "options/options.h"

/* One repeat may need more steps than the mean of many, and another day may be slower. A job gets
 * this many times the steps and the time that were planned. */
enum {
    CB_JOB_MARGIN = 2
};

/* A choice's seconds with its setup. */
double cb_job_seconds(const cb_node *choice);

/* Of equals, the first. NULL for an empty list. */
const cb_node *cb_fastest_choice(const cb_node *choices);
const cb_node *cb_cheapest_choice(const cb_node *choices);

/* Copies into `plan` the fastest of its `choices` that keeps the efficiency or, under a deadline,
 * the cheapest that meets it with its setup; the fastest of all if none does. Lists in `ties` the
 * choices of its `methods` that might be the best instead, the fastest first. */
void cb_recommend(cb_context *context, const cb_plan_options *options, cb_node *plan);

#endif
