/* A run: one method, batch and alpha over all its repeats, and what became of it. An item of the
 * result's `runs`. Nothing here is collective. */
#ifndef CB_RECORDS_RUN_H
#define CB_RECORDS_RUN_H

#include <critbatch/problem.h>

#include "base/memory.h"
#include "methods/method.h"
#include "records/outcome.h"
#include "records/record.h"
#include "theory/terms.h"

struct cb_run {
    cb_node *node;
    const char *method; /* its label */
    int64_t batch;
    double alpha;
    double beta; /* NAN for a rule without one */
    double alpha_max;
    cb_alpha_rule alpha_rule;
    double target; /* NAN for none */
    cb_outcome outcome;
    int64_t repeats;

    double steps_to_target;
    double rows_to_target;
    double steps_low;
    double steps_high;
    cb_answer interval_open;
    const char *predictor;
    double predicted_steps;
    double predicted_stall;

    double seconds;
    double compute_seconds;
    double allreduce_seconds;

    cb_integers steps; /* those that were logged */
    cb_integers rows_seen;
    cb_numbers mean[CB_METRICS]; /* none for a metric that is not logged */
    cb_numbers b_simple;
    cb_numbers predicted[CB_METRICS];

    int64_t grid_place; /* of its alpha, in a search */
};

typedef struct cb_runs {
    cb_node *list;
    cb_run *items;
    size_t count;
} cb_runs;

/* Loads and checks the items of `list`, with room in `pool` for `most` in all. */
cb_status cb_load_runs(cb_context *context, cb_node *list, size_t most, cb_pool *pool,
                       cb_runs *runs);

/* Adds a run that has not begun, for the caller to complete and save. Needs room. */
cb_run *cb_add_run(cb_runs *runs, const cb_method *method, int64_t batch, double alpha,
                   double beta);

void cb_drop_last_run(cb_runs *runs);

void cb_save_run(cb_run *run);

/* Whether these steps lie outside the run's interval, and off its own by more than a factor. */
bool cb_is_far_from(const cb_run *run, double steps, double factor);

/* The last logged step and the mean there; 0 and NAN where nothing was logged. */
int64_t cb_last_step(const cb_run *run);
double cb_last_mean(const cb_run *run, cb_metric metric);

static inline double cb_beta_of_run(const cb_run *run) {
    return isnan(run->beta) ? 0 : run->beta;
}

#endif
