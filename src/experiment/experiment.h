/* An experiment: one command's work on a problem, with the records that it steers by. */
#ifndef CB_EXPERIMENT_EXPERIMENT_H
#define CB_EXPERIMENT_EXPERIMENT_H

#include "experiment/problem.h"
#include "methods/schedule.h"
#include "records/run.h"
#include "records/step_sizes.h"
#include "records/sweep.h"
#include "session/session.h"

typedef struct cb_experiment {
    cb_context *context;
    const cb_options *options;
    cb_session *session;
    cb_problem *problem;

    cb_integers batches;
    cb_step_sizes *step_sizes; /* of each batch */
    cb_integers *own_batches;  /* of each method: those that its workers divide */
    cb_runs runs;
    cb_sweeps sweeps;

    cb_pool pool; /* lives as long as the experiment */
} cb_experiment;

/* Collective. */
typedef cb_status cb_experiment_body(cb_experiment *experiment);

/* Collective. Loads the session's data, computes and records its stats, and calls `body`, unless
 * the resumed archive is already complete. */
cb_status cb_conduct_experiment(cb_session *session, cb_experiment_body *body);

/* Collective. Calls `body` on a problem that has its stats already. */
cb_status cb_conduct_on_problem(cb_session *session, cb_problem *problem, cb_experiment_body *body);

/* Local. The goal of a command with at most one target; that is NAN for none. */
cb_goal cb_only_goal(const cb_experiment *experiment);

/* Local. For one of the experiment's sweeps, which go method by method. */
const cb_method *cb_method_of_sweep(const cb_experiment *experiment, const cb_sweep *sweep);

/* Local. For one of the options' methods. */
static inline cb_integers cb_batches_of(const cb_experiment *experiment, const cb_method *method) {
    return experiment->own_batches[method - experiment->options->methods.items];
}

/* Local. Of a run that starts at this batch. Its length is by --steps or --epochs, rounded up to
 * whole rounds. */
cb_schedule cb_schedule_for(const cb_experiment *experiment, const cb_method *method,
                            int64_t batch);

static inline int64_t cb_most_steps(const cb_experiment *experiment, const cb_method *method,
                                    int64_t batch) {
    return cb_schedule_for(experiment, method, batch).length;
}

#endif
