/* Warnings on an experiment, each with what to do about it. Local unless it says otherwise. */
#ifndef CB_EXPERIMENT_WARNINGS_H
#define CB_EXPERIMENT_WARNINGS_H

#include "experiment/experiment.h"

/* Collective. Refuses a system whose start is already its solution, and warns of targets that say
 * little and of workers with unlike rows. */
cb_status cb_check_experiment(cb_experiment *experiment);

/* Collective. Warns of an alpha that is predicted to diverge, or to stall above its target. */
cb_status cb_warn_of_alpha(cb_experiment *experiment, const cb_method *method,
                           const cb_prediction *prediction);

/* Warns if the runs that reached `target` still fit worse than the mean of y. Under the loss metric
 * cb_check_experiment has said so beforehand. */
void cb_warn_of_fit(cb_experiment *experiment, double target);

void cb_warn_if_diverged(cb_experiment *experiment, const cb_method *method, const cb_run *run);

/* Where the measured steps of a run are far from those predicted for its alpha. */
void cb_warn_if_far_apart(cb_experiment *experiment, const cb_method *method, const cb_run *run);

/* Where the answer of the runs, or of a fitted sweep, is an iid batch above the rows. */
void cb_warn_of_large_runs(cb_experiment *experiment);
void cb_warn_of_large_knee(cb_experiment *experiment, const cb_sweep *sweep);

#endif
