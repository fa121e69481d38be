/* Measures one point of a sweep: at the predicted best alpha where that can be trusted, and
 * otherwise at the winner of a race. */
#ifndef CB_EXPERIMENT_SWEEP_POINT_H
#define CB_EXPERIMENT_SWEEP_POINT_H

#include "experiment/runner/task.h"

/* Local. The work of a point that has not ended, as cb_work_of gives it. */
double cb_work_of_point(const cb_experiment *experiment, const cb_sweep *sweep,
                        const cb_sweep_point *point);

/* Collective. Adds the point's run, and sets its outcome. May return CB_STOPPED, and then goes on
 * from there. */
cb_status cb_measure_point(cb_experiment *experiment, const cb_sweep *sweep, cb_sweep_point *point,
                           cb_task_progress progress);

/* Collective. Gives a point that has a run the predicted steps of that run's alpha, as measuring it
 * does. */
cb_status cb_predict_point(cb_experiment *experiment, const cb_sweep *sweep, cb_sweep_point *point);

#endif
