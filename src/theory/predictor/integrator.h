/* The expected curve of any linear method. It chooses the stretches over which the moments are
 * advanced: short while the curve bends or the schedule moves, and otherwise ever longer, so that
 * the cost goes with the logarithm of the steps. All is in the units of the eigenbasis, and local.
 */
#ifndef CB_THEORY_PREDICTOR_INTEGRATOR_H
#define CB_THEORY_PREDICTOR_INTEGRATOR_H

#include "methods/schedule.h"
#include "theory/predictor/moments.h"

/* All that sets a run's expected curve. */
typedef struct cb_run_settings {
    const cb_method *method;
    int64_t batch;
    double alpha;
    double beta;
    int64_t length;
} cb_run_settings;

/* Coarse is several times quicker, and is good for comparing runs. */
typedef enum cb_resolution {
    CB_FINE,
    CB_COARSE
} cb_resolution;

/* The settings that change along a run, at one step. */
typedef struct cb_step_settings {
    double alpha;
    double batch;
    double weight; /* of the iterate in the average, where that is taken as fixed over a stretch */
} cb_step_settings;

typedef struct cb_integrator {
    const cb_context *context;
    cb_run_moments moments;
    double rows;          /* of the system */
    double shuffled_rows; /* as for cb_noise_batch */
    cb_leg *legs;         /* of the last stretch's rounds */

    cb_run_settings run;
    cb_schedule schedule;
    const struct cb_tolerances *tolerances;
    double most_stretches; /* in one doubling of the steps */

    /* The last stretch, in steps. Its ends have the metrics, and those of the iterate behind an
     * average. */
    double begin;
    double end;
    cb_point at_begin[2];
    cb_point at_end[2];
    cb_step_settings settings; /* of its last step, or under `local` of its only round's first */

    int level;        /* for the next */
    int calm;         /* stretches in a row that could have been longer */
    double last_jump; /* of the schedule */
} cb_integrator;

/* The caller checks the pool. */
cb_integrator cb_integrator_take(const cb_context *context, cb_pool *pool, const cb_model *model,
                                 const cb_mean *mean, double rows, double shuffled_rows);

/* One update of the run at its first batch and a constant alpha, with no average and no legs. */
cb_stretch cb_integrator_steady(const cb_integrator *integrator, const cb_run_settings *run);

void cb_integrator_start(cb_integrator *integrator, const cb_run_settings *run,
                         cb_resolution resolution);

/* At the end of a round that does not lie before the last stretch. INFINITY once it overflows. */
cb_point cb_integrator_at(cb_integrator *integrator, double step);

/* From the start: the steps to the goal, or INFINITY if they are more than `most` or never end. */
double cb_integrator_steps(cb_integrator *integrator, cb_goal goal, double most);

/* From the start: where the metric settles, in the terms of the target; 0 if that is far below a
 * share.
 */
double cb_integrator_stall(cb_integrator *integrator, cb_goal goal);

#endif
