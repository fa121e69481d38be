/* What of a method shapes the cost of its step. Beta and the schedules do not. Local. */
#ifndef CB_SCALING_STEP_WORK_H
#define CB_SCALING_STEP_WORK_H

#include "base/tree.h"
#include "methods/method.h"

typedef struct cb_step_work {
    const cb_update_rule *rule;
    int64_t directions; /* of the preconditioner; INT64_MAX for all there are */
    bool averages;
    bool delays;
    bool is_local;
    int64_t round;   /* the steps from one allreduce to the next */
    int64_t workers; /* 0 for one a rank */
} cb_step_work;

cb_step_work cb_step_work_of(const cb_method *method);

/* A label that is not one of ours, as in a user's table, stands for SGD with the fields after its
 * colon, or else for a plain step. */
cb_step_work cb_labelled_work(const char *label);

/* Whether the two differ in their workers at most. */
bool cb_is_like_work(cb_step_work first, cb_step_work second);

bool cb_is_plain_work(cb_step_work work);

/* Whether each of so many ranks holds whole workers. */
static inline bool cb_fits_ranks(cb_step_work work, int64_t ranks) {
    return work.workers % ranks == 0;
}

static inline int64_t cb_workers_per_rank(cb_step_work work, int64_t ranks) {
    return work.workers > ranks ? work.workers / ranks : 1;
}

/* What a rank does in a round beyond plain SGD, counted in dense rows. An estimate, for a method
 * that was not timed. */
double cb_update_rows(cb_step_work work, int64_t ranks, double columns);

#endif
