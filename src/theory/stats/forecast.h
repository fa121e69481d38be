/* How many steps an iteration will take, if its error goes on falling as it lately has. Local. */
#ifndef CB_THEORY_STATS_FORECAST_H
#define CB_THEORY_STATS_FORECAST_H

#include <math.h>

typedef struct cb_forecast_mark {
    double step;
    double error;
} cb_forecast_mark;

/* Starts zeroed. */
typedef struct cb_forecast {
    cb_forecast_mark older; /* from a quarter to a half of the way back */
    cb_forecast_mark newer;
    double least_error;
    double done; /* the share of the steps, which never falls */
} cb_forecast;

/* After `step` steps, counted from 1. Returns the steps in all, which may be beyond the `limit`. */
static inline double cb_forecast_steps(cb_forecast *f, double step, double error, double goal,
                                       double limit) {
    f->least_error = f->newer.step > 0 ? fmin(f->least_error, error) : error;
    if (step >= 2 * f->newer.step) {
        f->older = f->newer;
        f->newer = (cb_forecast_mark){step, f->least_error};
    }
    const double rate = log(f->older.error / f->least_error) / (step - f->older.step);
    const double steps = rate > 0 ? step + fmax(0, log(f->least_error / goal)) / rate : INFINITY;
    f->done = fmax(f->done, step / fmin(steps, limit));
    return steps;
}

#endif
