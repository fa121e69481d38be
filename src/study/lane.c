#include "study/lane.h"

#include <math.h>

enum {
    FIRST_CAPACITY = 16
};

static void note_if_reached(cb_lane *lane, cb_goal goal, size_t point) {
    const cb_trace *trace = &lane->trace;
    if (lane->reached_at == 0 && cb_trace_mean(trace, goal.metric, point) <=
                                     goal.target * cb_trace_mean(trace, goal.metric, 0)) {
        lane->reached_at = trace->steps[point];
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
        note_if_reached(lane, rules->goal, point);
    }
    return CB_OK;
}

void cb_lane_judge(cb_lane *lane, const cb_rules *rules) {
    const cb_trace *trace = &lane->trace;
    const size_t point = trace->points - 1;
    const int64_t step = trace->steps[point];
    const bool is_last = step >= rules->schedule.last_step;
    const bool diverged = cb_has_diverged(cb_trace_mean(trace, CB_METRIC_ERROR, point),
                                          cb_trace_mean(trace, CB_METRIC_ERROR, 0));
    note_if_reached(lane, rules->goal, point);
    if (lane->reached_at > 0) {
        if (!rules->with_interval || is_last || diverged || step / 2 > lane->reached_at ||
            cb_trace_has_interval(trace, rules->goal)) {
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
    const double steps = cb_trace_steps_to(&lane->trace, rules->goal);
    cb_put_real(run, "steps_to_target", steps);
    if (rules->with_interval) {
        const double factor = cb_trace_interval_factor(&lane->trace, rules->goal);
        cb_put_real(run, "steps_low", steps / factor);
        cb_put_real(run, "steps_high", steps * factor);
    }
}
