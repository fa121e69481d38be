/* What runs will cost, for the progress line. Only ratios mean anything. Local. */
#ifndef CB_EXPERIMENT_RUNNER_WORK_H
#define CB_EXPERIMENT_RUNNER_WORK_H

#include "experiment/runner/task.h"

/* The time of one trajectory under these rules, with its logged points, in that of a row. */
double cb_work_of(const cb_experiment *experiment, const cb_method *method, int64_t batch,
                  const cb_run_rules *rules, double steps);

#endif
