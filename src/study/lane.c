#include "study/lane.h"

#include "base/collective.h"

#include <math.h>

enum {
    FIRST_CAPACITY = 16,
    LONGEST_OVERRUN = 2 /* for its interval, a run takes at most this many times its steps */
};

static bool meets(const cb_trace *trace, cb_goal goal, size_t point) {
    return cb_trace_mean(trace, goal.metric, point) <=
           goal.target * cb_trace_mean(trace, goal.metric, 0);
}

static void note_if_reached(cb_lane *lane, const cb_rules *rules, size_t point) {
    bool holds = lane->reached_at == 0 && point > rules->hold;
    for (size_t back = 0; holds && back <= rules->hold; back++) {
        holds = meets(&lane->trace, rules->goal, point - back);
    }
    if (holds) {
        lane->reached_at = lane->trace.steps[point];
    }
}

static double seconds_so_far(const cb_node *run, const char *key) {
    return fmax(cb_get_real(run, key), 0);
}

cb_status cb_lane_open(cb_context *context, cb_lane *lane, cb_node *run, size_t repeats,
                       const cb_rules *rules) {
    *lane = (cb_lane){.run = run,
                      .trace.repeats = repeats,
                      .outcome = CB_OUTCOME_STOPPED,
                      .seconds = seconds_so_far(run, "seconds"),
                      .times.compute_seconds = seconds_so_far(run, "compute_seconds"),
                      .times.allreduce_seconds = seconds_so_far(run, "allreduce_seconds")};
    if (!cb_trace_reserve(&lane->trace, cb_count(cb_get(run, "step")) + FIRST_CAPACITY)) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the log of %zu repeats",
                       repeats);
    }
    if (!cb_trace_load(&lane->trace, run)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "cannot resume: the archive's curves do not match their logged steps");
    }
    for (size_t point = 1; point < lane->trace.points; point++) {
        note_if_reached(lane, rules, point);
    }
    return CB_OK;
}

/* The interval of the steps is where the mean passes the target times and over its margin. */
static cb_goal shifted(cb_goal goal, double factor) {
    return (cb_goal){goal.metric, goal.target * factor};
}

static bool interval_is_open(const cb_context *context, cb_lane *lane, cb_goal goal, int64_t step) {
    if (lane->margin == 0) {
        lane->margin = cb_trace_margin(&lane->trace, goal.metric, lane->reached_at);
        cb_broadcast(context, &lane->margin, sizeof lane->margin);
    }
    return !isnan(lane->margin) && step / LONGEST_OVERRUN < lane->reached_at &&
           !meets(&lane->trace, shifted(goal, 1 / lane->margin), lane->trace.points - 1);
}

void cb_lane_judge(const cb_context *context, cb_lane *lane, const cb_rules *rules) {
    const cb_trace *trace = &lane->trace;
    const size_t point = trace->points - 1;
    const int64_t step = trace->steps[point];
    const bool is_last = step >= rules->schedule.last_step;
    const bool diverged = cb_has_diverged(cb_trace_mean(trace, CB_METRIC_ERROR, point),
                                          cb_trace_mean(trace, CB_METRIC_ERROR, 0));
    note_if_reached(lane, rules, point);
    if (lane->reached_at > 0) {
        const bool goes_on =
            rules->with_interval && interval_is_open(context, lane, rules->goal, step);
        if (!goes_on || is_last || diverged) {
            lane->outcome = CB_OUTCOME_REACHED;
        }
    } else if (diverged) {
        lane->outcome = CB_OUTCOME_DIVERGED;
    } else if (is_last) {
        lane->outcome = isnan(rules->goal.target) ? CB_OUTCOME_FINISHED : CB_OUTCOME_UNREACHED;
    }
}

void cb_lane_save(const cb_lane *lane, const cb_rules *rules) {
    cb_node *run = lane->run;
    cb_trace_save(&lane->trace, run);
    cb_put_outcome(run, lane->outcome);
    cb_put_real(run, "seconds", lane->seconds);
    cb_put_real(run, "compute_seconds", lane->times.compute_seconds);
    cb_put_real(run, "allreduce_seconds", lane->times.allreduce_seconds);
    if (lane->outcome != CB_OUTCOME_REACHED) {
        return;
    }
    const cb_trace *trace = &lane->trace;
    const size_t from = rules->hold > 0 ? trace->points - rules->hold - 2 : 0;
    cb_put_real(run, "steps_to_target", cb_trace_steps_to(trace, rules->goal, from));
    if (rules->with_interval && !isnan(lane->margin)) {
        const double high = cb_trace_steps_to(trace, shifted(rules->goal, 1 / lane->margin), 0);
        cb_put_real(run, "steps_low",
                    cb_trace_steps_to(trace, shifted(rules->goal, lane->margin), 0));
        cb_put_real(run, "steps_high", fmin(high, (double)trace->steps[trace->points - 1]));
        cb_put_bool(run, "interval_open", isnan(high));
    }
}
