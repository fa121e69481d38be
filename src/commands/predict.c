/* `predict`: what `run` or `sweep` will give on average. */
#include "commands/commands.h"
#include "experiment/knee.h"
#include "experiment/predictions.h"
#include "experiment/run_grid.h"
#include "experiment/runner/task.h"
#include "experiment/sweep_grid.h"
#include "experiment/warnings.h"

#include <math.h>

enum {
    MOST_POINTS = 10000000
};

/* Gives the run the steps that `run` would log, and no measured curves. */
static void list_steps(cb_experiment *experiment, const cb_method *method, cb_run *run) {
    const cb_log_schedule log =
        cb_rules_of(experiment, method, run->batch, cb_only_goal(experiment)).log;
    cb_schedule schedule = cb_schedule_for(experiment, method, run->batch);
    const size_t count = cb_list_logged_steps(&log, run->predicted_steps, NULL);
    int64_t *steps = CB_TAKE(&experiment->pool, int64_t, 2 * count);
    if (steps != NULL) {
        cb_list_logged_steps(&log, run->predicted_steps, steps);
        cb_list_rows_seen(&schedule, steps, count, steps + count);
        run->steps = (cb_integers){steps, count};
        run->rows_seen = (cb_integers){steps + count, count};
    }
    for (cb_metric metric = 0; metric < CB_METRICS; metric++) {
        run->mean[metric] = (cb_numbers){0};
    }
}

/* Ends the curves where `run` would see them diverge. */
static void judge_run(const cb_experiment *experiment, const cb_method *method, cb_run *run) {
    cb_schedule schedule = cb_schedule_for(experiment, method, run->batch);
    const cb_numbers error = run->predicted[CB_METRIC_ERROR];
    const double floor =
        cb_rules_of(experiment, method, run->batch, cb_only_goal(experiment)).noise_floor;
    cb_ending ending = {.has_target = !isnan(run->target)};
    for (size_t point = 1; point < error.count && !ending.diverged; point++) {
        ending.diverged = cb_has_diverged(error.items[point], error.items[0], floor);
        run->steps.count = point + 1;
    }
    for (cb_metric metric = 0; metric < CB_METRICS; metric++) {
        run->predicted[metric].count = cb_smaller(run->predicted[metric].count, run->steps.count);
    }
    run->rows_seen.count = run->steps.count;
    ending.reached = !ending.diverged && run->predicted_steps <= (double)schedule.length;
    if (ending.reached) {
        run->steps_to_target = run->predicted_steps;
        run->rows_to_target = cb_rows_to_reach(&schedule, run->predicted_steps);
    }
    run->outcome = cb_outcome_of(ending);
    cb_save_run(run);
}

static cb_status predict_some_runs(cb_experiment *experiment, const cb_method *method, cb_run *runs,
                                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        list_steps(experiment, method, &runs[i]);
    }
    CB_TRY(cb_predict_runs(experiment, method, runs, count));
    for (size_t i = 0; i < count; i++) {
        judge_run(experiment, method, &runs[i]);
    }
    return CB_OK;
}

static cb_status check_points(const cb_experiment *experiment) {
    const cb_options *options = experiment->options;
    int64_t batch = options->batches.count > 0 ? INT64_MAX : 1;
    for (size_t i = 0; i < options->batches.count; i++) {
        batch = options->batches.items[i] < batch ? options->batches.items[i] : batch;
    }
    if (options->log_every > 0 &&
        cb_most_steps(experiment, &cb_plain_sgd, batch) / options->log_every > MOST_POINTS) {
        return cb_fail(
            experiment->context, CB_ERROR_INPUT,
            "a predicted curve has at most %s points: raise --log-every, or leave it out",
            cb_phrase_count(MOST_POINTS).text);
    }
    return CB_OK;
}

static cb_status predict_runs(cb_experiment *experiment) {
    CB_TRY(check_points(experiment));
    CB_TRY(cb_list_runs(experiment, true));
    const cb_runs *runs = &experiment->runs;
    size_t done = 0;
    while (done < runs->count && runs->items[done].outcome != CB_OUTCOME_STOPPED) {
        done++;
    }
    while (done < runs->count) {
        const cb_method *method = cb_method_of_run(experiment, done);
        const size_t count = cb_smaller(cb_first_run_of(experiment, method + 1) - done,
                                        cb_predictions_at_a_time(experiment->problem));
        CB_TRY(predict_some_runs(experiment, method, runs->items + done, count));
        done += count;
        if (done < runs->count) {
            CB_TRY(cb_session_checkpoint(experiment->session));
        }
    }
    cb_warn_of_large_runs(experiment);
    return CB_OK;
}

static cb_status predict_sweeps(cb_experiment *experiment) {
    CB_TRY(cb_require_predictor(experiment->problem));
    CB_TRY(cb_list_sweeps(experiment, false, true));
    CB_TRY(cb_predict_sweeps(experiment));
    for (size_t i = 0; i < experiment->sweeps.count; i++) {
        cb_sweep *sweep = &experiment->sweeps.items[i];
        cb_fit_knee(sweep, (double)cb_most_batch(experiment->problem));
        cb_warn_of_knee(experiment->context, sweep);
        cb_warn_of_large_knee(experiment, sweep);
    }
    return CB_OK;
}

cb_status cb_command_predict(cb_session *session) {
    return cb_conduct_experiment(session, session->options->alphas.count > 0 ? predict_runs
                                                                             : predict_sweeps);
}
