/* An item of the result's `runs`: one batch and alpha, and what became of it. Local. */
#ifndef CB_STUDY_RUN_ENTRY_H
#define CB_STUDY_RUN_ENTRY_H

#include "base/tree.h"

typedef enum cb_outcome {
    CB_OUTCOME_STOPPED, /* not over yet, or not begun */
    CB_OUTCOME_FINISHED,
    CB_OUTCOME_REACHED,
    CB_OUTCOME_UNREACHED,
    CB_OUTCOME_DIVERGED,
    CB_OUTCOME_SKIPPED
} cb_outcome;

/* These two serve the points of a sweep as well. */
void cb_put_outcome(cb_node *object, cb_outcome outcome);
bool cb_has_outcome(const cb_node *object, cb_outcome outcome);

/* Adds a run that has not begun, with every key in its place. `target` is NAN for none. */
cb_node *cb_append_run(cb_node *runs, int64_t batch, double alpha, const char *alpha_rule,
                       double target);

/* Sets `step`. With NULL, it starts as zeros for the caller to fill. */
cb_node *cb_put_logged_steps(cb_node *run, const int64_t *steps, size_t count);

/* Sets `error` and `loss`. */
void cb_put_mean_curves(cb_node *run, const double *error, const double *loss, size_t count);

/* Sets `predicted_error` and `predicted_loss`. */
void cb_put_predicted_curves(cb_node *run, const double *error, const double *loss, size_t count);

#endif
