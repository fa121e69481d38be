/* Which steps are logged, and what a logged curve says. Local. */
#ifndef CB_STUDY_LOGGING_H
#define CB_STUDY_LOGGING_H

#include <stdbool.h>
#include <stdint.h>

/* Depends on the options alone, and is all integers, so every rank and every resumed command logs
 * the same steps. */
typedef struct cb_schedule {
    int64_t last_step;
    int64_t every;      /* 0: every early step, then about 50 points a decade */
    bool costly_loss;   /* a loss takes a pass over the shard, so 10 points a decade will do */
    bool never_sparser; /* `every` may only add points, since interpolated steps are the result */
} cb_schedule;

/* The first logged step after the logged step `step`, which is below the last. */
int64_t cb_next_logged_step(const cb_schedule *schedule, int64_t step);

/* One logged value of a metric. */
typedef struct cb_reading {
    int64_t step;
    double value;
} cb_reading;

/* Where the metric passes `level` between two readings, linearly in its log. */
double cb_crossing(cb_reading above, cb_reading below, double level);

/* Whether a mean error counts as diverged. */
bool cb_has_diverged(double error, double first_error);

#endif
