#include "study/commands.h"
#include "study/forecast.h"
#include "study/knee.h"
#include "study/lineup.h"
#include "study/sweep_table.h"
#include "study/trial.h"

#include <math.h>

enum {
    FEWEST_RUNS_AT_A_TIME = 8,
    MOST_POINTS = 10000000
};

/* The steps that `run` would log, up to the first at which the target is expected to be met.
 * Returns their number; `steps` may be NULL. */
static size_t list_logged_steps(const cb_schedule *schedule, double expected, int64_t *steps) {
    size_t count = 0;
    for (int64_t step = 0;; step = cb_next_logged_step(schedule, step)) {
        if (steps != NULL) {
            steps[count] = step;
        }
        count++;
        if (step == schedule->last_step || (step > 0 && (double)step >= expected)) {
            return count;
        }
    }
}

static void schedule_run(const cb_schedule *schedule, cb_node *run) {
    const double expected = cb_get_real(run, "predicted_steps");
    cb_node *steps = cb_put_logged_steps(run, NULL, list_logged_steps(schedule, expected, NULL));
    if (steps != NULL) {
        list_logged_steps(schedule, expected, steps->integers);
    }
}

static void judge_run(const cb_rules *rules, cb_node *run) {
    const cb_node *error = cb_get(run, "predicted_error");
    for (size_t point = 1; point < error->count; point++) {
        if (cb_has_diverged(error->reals[point], error->reals[0])) {
            cb_shorten(cb_get(run, "step"), point + 1);
            cb_shorten(cb_get(run, "predicted_error"), point + 1);
            cb_shorten(cb_get(run, "predicted_loss"), point + 1);
            cb_put_outcome(run, CB_OUTCOME_DIVERGED);
            return;
        }
    }
    const double steps = cb_get_real(run, "predicted_steps");
    if (steps <= (double)rules->schedule.last_step) {
        cb_put_real(run, "steps_to_target", steps);
        cb_put_outcome(run, CB_OUTCOME_REACHED);
    } else {
        cb_put_outcome(run, isnan(rules->goal.target) ? CB_OUTCOME_FINISHED : CB_OUTCOME_UNREACHED);
    }
}

static cb_status predict_some_runs(cb_lab *lab, const cb_rules *rules, size_t first, size_t count) {
    const cb_node *runs = cb_get(lab->session->result, "runs");
    for (size_t i = first; i < first + count; i++) {
        schedule_run(&rules->schedule, cb_item(runs, i));
        cb_put_null(cb_item(runs, i), "error");
        cb_put_null(cb_item(runs, i), "loss");
    }
    CB_TRY(cb_session_check_result(lab->session));
    CB_TRY(cb_predict_runs(lab, first, count));
    for (size_t i = first; i < first + count; i++) {
        judge_run(rules, cb_item(runs, i));
    }
    return CB_OK;
}

static cb_status predict_runs(cb_lab *lab) {
    const cb_rules rules = cb_trial_from_options(lab, cb_only_target(lab)).rules;
    if (rules.schedule.every > 0 && rules.schedule.last_step / rules.schedule.every > MOST_POINTS) {
        return cb_fail(
            lab->context, CB_ERROR_INPUT,
            "a predicted curve has at most %s points: raise --log-every, or leave it out",
            cb_phrase_count(MOST_POINTS).text);
    }
    CB_TRY(cb_line_up_runs(lab, true));
    const cb_node *runs = cb_get(lab->session->result, "runs");
    const size_t total = cb_count(runs);
    const size_t most = (size_t)lab->context->ranks + FEWEST_RUNS_AT_A_TIME - 1;
    size_t done = 0;
    while (done < total && !cb_has_outcome(cb_item(runs, done), CB_OUTCOME_STOPPED)) {
        done++;
    }
    for (; done < total; done += most) {
        CB_TRY(predict_some_runs(lab, &rules, done, total - done < most ? total - done : most));
        if (done + most < total) {
            CB_TRY(cb_session_checkpoint(lab->session));
        }
    }
    return CB_OK;
}

static cb_status predict_sweeps(cb_lab *lab) {
    CB_TRY(cb_lab_check_predictor(lab));
    CB_TRY(cb_begin_sweeps(lab, false, true));
    CB_TRY(cb_predict_sweeps(lab));
    const cb_node *sweeps = cb_get(lab->session->result, "sweeps");
    for (size_t i = 0; i < cb_count(sweeps); i++) {
        cb_fit_knee(lab->context, cb_item(sweeps, i));
    }
    return CB_OK;
}

cb_status cb_command_predict(cb_session *session) {
    return cb_lab_conduct(session,
                          session->options->alphas.count > 0 ? predict_runs : predict_sweeps);
}
