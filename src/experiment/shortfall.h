/* Runs that fall short of their target: which to skip, and what to tell the user. Local. */
#ifndef CB_EXPERIMENT_SHORTFALL_H
#define CB_EXPERIMENT_SHORTFALL_H

#include "experiment/experiment.h"

/* Whether a batch is predicted to need so many more steps than allowed that it is not run. */
bool cb_is_hopeless(const cb_experiment *experiment, const cb_method *method, cb_goal goal,
                    int64_t batch, double predicted_steps);

/* One warning for all the runs of one method, or all the points of a sweep, with this outcome:
 * skipped or unreached. */
void cb_warn_of_runs(cb_experiment *experiment, const cb_method *method, const cb_run *runs,
                     size_t count, cb_outcome outcome);
void cb_warn_of_points(cb_experiment *experiment, const cb_sweep *sweep, cb_outcome outcome);

#endif
