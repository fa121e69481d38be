/* The runs of `run` and of `predict --alpha`: method by method, then by batch, then by alpha. */
#ifndef CB_EXPERIMENT_RUN_GRID_H
#define CB_EXPERIMENT_RUN_GRID_H

#include "experiment/experiment.h"

/* Collective. Refuses alphas that cannot be worked out, begins the session, and sets the
 * experiment's batches and runs. With `predict`, each new run gets its predicted steps, and a
 * warning if its alpha is unstable or will stall. */
cb_status cb_list_runs(cb_experiment *experiment, bool predict);

/* Collective. Gives `count` runs of a linear method their expected curves at their logged steps. */
cb_status cb_predict_runs(cb_experiment *experiment, const cb_method *method, cb_run *runs,
                          size_t count);

/* The rest are local. */

static inline size_t cb_alphas_per_batch(const cb_options *options) {
    return cb_larger(options->alphas.count, 1);
}

static inline size_t cb_runs_of_method(const cb_experiment *experiment, const cb_method *method) {
    return cb_batches_of(experiment, method).count * cb_alphas_per_batch(experiment->options);
}

/* The index of the method's first run, or for the end of the methods the number of runs. */
size_t cb_first_run_of(const cb_experiment *experiment, const cb_method *method);

const cb_method *cb_method_of_run(const cb_experiment *experiment, size_t index);

#endif
