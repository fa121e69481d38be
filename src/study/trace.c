#include "study/trace.h"

#include "study/logging.h"
#include "study/run_entry.h"
#include "study/student.h"

#include <math.h>
#include <stdlib.h>

static const char *const EACH_KEYS[] = {
    [CB_METRIC_LOSS] = "loss_each", [CB_METRIC_ERROR] = "error_each"};

static double *values_at(const cb_trace *trace, cb_metric metric, size_t point) {
    return trace->values[metric] + point * (trace->repeats + 1);
}

bool cb_trace_reserve(cb_trace *trace, size_t points) {
    int64_t *steps = reallocarray(trace->steps, points, sizeof *steps);
    if (steps == NULL) {
        return false;
    }
    trace->steps = steps;
    for (cb_metric metric = CB_METRIC_LOSS; metric <= CB_METRIC_ERROR; metric++) {
        double *values =
            reallocarray(trace->values[metric], points, (trace->repeats + 1) * sizeof *values);
        if (values == NULL) {
            return false;
        }
        trace->values[metric] = values;
    }
    trace->capacity = points;
    return true;
}

static void set_point(cb_trace *trace, cb_metric metric, const double *values, size_t stride) {
    double *point = values_at(trace, metric, trace->points);
    double sum = 0;
    for (size_t repeat = 0; repeat < trace->repeats; repeat++) {
        point[repeat] = values[repeat * stride];
        sum += point[repeat];
    }
    point[trace->repeats] = sum / (double)trace->repeats;
}

static void add_point(cb_trace *trace, int64_t step, const double *errors, const double *losses,
                      size_t stride) {
    set_point(trace, CB_METRIC_ERROR, errors, stride);
    set_point(trace, CB_METRIC_LOSS, losses, stride);
    trace->steps[trace->points++] = step;
}

void cb_trace_add(cb_trace *trace, int64_t step, const double *errors, const double *losses) {
    add_point(trace, step, errors, losses, 1);
}

double cb_trace_mean(const cb_trace *trace, cb_metric metric, size_t point) {
    return values_at(trace, metric, point)[trace->repeats];
}

double cb_trace_steps_to(const cb_trace *trace, cb_goal goal, size_t from) {
    const double level = goal.target * cb_trace_mean(trace, goal.metric, 0);
    cb_reading before = {trace->steps[from], cb_trace_mean(trace, goal.metric, from)};
    for (size_t point = from + 1; point < trace->points; point++) {
        const cb_reading now = {trace->steps[point], cb_trace_mean(trace, goal.metric, point)};
        if (now.value <= level) {
            return goal.target < 1 ? cb_crossing(before, now, level) : 0;
        }
        before = now;
    }
    return NAN;
}

static double jackknife_variance(const cb_trace *trace, cb_metric metric, size_t point) {
    const double count = (double)trace->repeats;
    const double *first = values_at(trace, metric, 0);
    const double *now = values_at(trace, metric, point);
    double sum = 0;
    double squares = 0;
    for (size_t repeat = 0; repeat < trace->repeats; repeat++) {
        const double shift = log1p(-now[repeat] / (count * now[trace->repeats])) -
                             log1p(-first[repeat] / (count * first[trace->repeats]));
        sum += shift;
        squares += shift * shift;
    }
    /* fmax also drops the NAN of a point at which the repeats have landed on the solution. */
    return (count - 1) / count * fmax(0, squares - sum * sum / count);
}

double cb_trace_margin(const cb_trace *trace, cb_metric metric, int64_t step) {
    if (trace->repeats < 2) {
        return NAN;
    }
    double sum = 0;
    double points = 0;
    for (size_t point = 1; point < trace->points && trace->steps[point] <= step; point++) {
        if (trace->steps[point] >= step - step / 2) {
            sum += jackknife_variance(trace, metric, point);
            points++;
        }
    }
    return exp(cb_student_95(trace->repeats - 1) * sqrt(sum / points));
}

static void save_metric(const cb_trace *trace, cb_metric metric, cb_node *run,
                        const char *description) {
    cb_node *means = cb_get(run, cb_metric_name(metric));
    cb_node *each =
        cb_put_matrix(run, EACH_KEYS[metric], NULL, trace->repeats, trace->points, description);
    cb_mark_archive_only(each);
    if (each == NULL || cb_count(means) != trace->points) {
        return; /* out of memory, which the tree remembers */
    }
    for (size_t point = 0; point < trace->points; point++) {
        const double *values = values_at(trace, metric, point);
        means->reals[point] = values[trace->repeats];
        for (size_t repeat = 0; repeat < trace->repeats; repeat++) {
            each->reals[repeat * trace->points + point] = values[repeat];
        }
    }
}

void cb_trace_save(const cb_trace *trace, cb_node *run) {
    cb_put_int(run, "repeats", (int64_t)trace->repeats);
    cb_put_logged_steps(run, trace->steps, trace->points);
    cb_put_mean_curves(run, NULL, NULL, trace->points);
    save_metric(trace, CB_METRIC_ERROR, run, "error of each repeat (rows) at each logged step");
    save_metric(trace, CB_METRIC_LOSS, run,
                "excess loss of each repeat (rows) at each logged step");
}

bool cb_trace_load(cb_trace *trace, const cb_node *run) {
    const size_t points = cb_count(cb_get(run, "step"));
    const int64_t *steps = cb_get_ints(run, "step", points);
    const double *errors = cb_get_reals(run, EACH_KEYS[CB_METRIC_ERROR], points * trace->repeats);
    const double *losses = cb_get_reals(run, EACH_KEYS[CB_METRIC_LOSS], points * trace->repeats);
    if (points > 0 && (steps == NULL || errors == NULL || losses == NULL)) {
        return false;
    }
    for (size_t point = 0; point < points; point++) {
        add_point(trace, steps[point], errors + point, losses + point, points);
    }
    return true;
}

void cb_trace_free(cb_trace *trace) {
    free(trace->steps);
    free(trace->values[CB_METRIC_LOSS]);
    free(trace->values[CB_METRIC_ERROR]);
    *trace = (cb_trace){0};
}
