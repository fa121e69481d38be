/* A task: runs of one method and batch that advance together, on shared rows. Nothing here is
 * collective.
 */
#ifndef CB_EXPERIMENT_RUNNER_TASK_H
#define CB_EXPERIMENT_RUNNER_TASK_H

#include "experiment/experiment.h"
#include "experiment/runner/active_run.h"

/* How a task shows in the progress of longer work. */
typedef struct cb_task_progress {
    const char *label;
    double before;         /* the share of the work that was done before the task */
    double share;          /* the task's own */
    double expected_steps; /* to its target; NAN if nothing tells */
} cb_task_progress;

typedef struct cb_task {
    const cb_method *method;
    cb_run *runs; /* those whose outcome is still `stopped` take part */
    size_t count;
    cb_run_rules rules;
    bool is_race; /* all end as soon as one reaches the target */
    int64_t first_repeat;
    cb_task_progress progress;
} cb_task;

/* The rules that the options ask for. */
cb_run_rules cb_rules_of(const cb_experiment *experiment, const cb_method *method, int64_t batch,
                         cb_goal goal);

/* Where the share of a group starts, since the groups share out the repeats. */
size_t cb_first_repeat_of(const cb_experiment *experiment, int64_t repeats, int group);

/* The shape of this group's block, but for its alphas. */
cb_block_shape cb_shape_of_group(const cb_experiment *experiment, const cb_method *method,
                                 int64_t batch, int64_t repeats);

#endif
