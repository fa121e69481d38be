/* Which steps of a run are logged. Local. */
#ifndef CB_EXPERIMENT_RUNNER_LOG_SCHEDULE_H
#define CB_EXPERIMENT_RUNNER_LOG_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Depends on the options and on finished runs alone, and is all integers, so every rank and every
 * resumed command logs the same steps. */
typedef struct cb_log_schedule {
    int64_t first_step; /* none is logged between 0 and it */
    int64_t last_step;
    int64_t
        round; /* unless 0, all logged steps are multiples of it, as are `last_step` and `every` */
    int64_t every;      /* 0: every early step, then about 50 points a decade */
    bool costly_loss;   /* a loss takes a long pass over rows, so 10 points a decade will do */
    bool never_sparser; /* `every` may only add points, since interpolated steps are the result */
} cb_log_schedule;

/* The first logged step after the logged step `step`, which is below the last. */
int64_t cb_next_logged_step(const cb_log_schedule *schedule, int64_t step);

/* How many steps are logged up to the first at or past `until`, or up to the last. Writes them to
 * `steps` unless that is NULL. */
size_t cb_list_logged_steps(const cb_log_schedule *schedule, double until, int64_t *steps);

#endif
