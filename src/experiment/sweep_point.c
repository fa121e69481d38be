#include "experiment/sweep_point.h"

#include "base/collective.h"
#include "experiment/alpha_search.h"
#include "experiment/predictions.h"
#include "experiment/runner/work.h"

#include <math.h>

/* A measurement disagrees with its prediction beyond this factor, and beyond its own interval. */
static const double DISAGREEMENT = 1.25;

/* So a run of a predicted alpha need not go on for longer than this many times its steps. */
static const double PATIENCE = 4;

/* For the progress line: a search against a measuring run, and how the steps fall with the batch
 * where nothing predicts them. */
static const double SEARCH_WORK = 5;
static const double USUAL_LEAST_STEPS = 1000;
static const double KNEES_IN_LARGEST_BATCH = 8;

/* Whether the point goes straight to the predicted alpha. */
static bool trusts_prediction(const cb_experiment *experiment, const cb_sweep *sweep,
                              const cb_sweep_point *point) {
    const cb_problem *problem = experiment->problem;
    const cb_method *method = cb_method_of_sweep(experiment, sweep);
    const bool is_exact = sweep->predictor != NULL && !cb_only_estimates(problem, method) &&
                          problem->sampling != CB_SAMPLING_STRATIFIED;
    const int64_t most = cb_most_steps(experiment, method, point->batch);
    return is_exact && !experiment->options->race &&
           !cb_began_without(experiment->session, "race") && point->tried_alphas.count == 0 &&
           point->predicted_steps <= (double)most;
}

/* The predicted steps, or else a guess that is only good for comparing batches. */
static double guess_steps(const cb_experiment *experiment, const cb_sweep_point *point) {
    double knee = 1;
    for (size_t i = 0; i < experiment->batches.count; i++) {
        knee = fmax(knee, (double)experiment->batches.items[i] / KNEES_IN_LARGEST_BATCH);
    }
    return isnan(point->predicted_steps) ? USUAL_LEAST_STEPS * (1 + knee / (double)point->batch)
                                         : point->predicted_steps;
}

double cb_work_of_point(const cb_experiment *experiment, const cb_sweep *sweep,
                        const cb_sweep_point *point) {
    const cb_method *method = cb_method_of_sweep(experiment, sweep);
    const cb_run_rules rules = cb_rules_of(experiment, method, point->batch, sweep->goal);
    const bool searches = point->run == CB_ABSENT && !trusts_prediction(experiment, sweep, point);
    return (searches ? 1 + SEARCH_WORK : 1) *
           cb_work_of(experiment, method, point->batch, &rules, guess_steps(experiment, point));
}

static const cb_sweep_point *point_before(const cb_sweep *sweep, const cb_sweep_point *point) {
    const bool has_before = point > sweep->points && point[-1].batch < point->batch &&
                            point[-1].outcome == CB_OUTCOME_REACHED;
    return has_before ? point - 1 : NULL;
}

/* What the batch before took corrects a guess or an estimate. */
static double expect_steps(const cb_experiment *experiment, const cb_sweep *sweep,
                           const cb_sweep_point *point) {
    const cb_sweep_point *before = point_before(sweep, point);
    return before == NULL || trusts_prediction(experiment, sweep, point)
               ? point->predicted_steps
               : guess_steps(experiment, point) * before->steps / guess_steps(experiment, before);
}

static cb_status add_run(cb_experiment *experiment, const cb_sweep *sweep, cb_sweep_point *point) {
    point->run = (int64_t)experiment->runs.count;
    cb_run *run = cb_add_run(&experiment->runs, cb_method_of_sweep(experiment, sweep), point->batch,
                             point->alpha, point->beta);
    run->alpha_rule = CB_ALPHA_TUNED;
    run->alpha_max = point->alpha_max;
    run->target = sweep->goal.target;
    run->predictor = sweep->predictor;
    run->predicted_steps = point->predicted_steps;
    cb_save_run(run);
    cb_save_point(point);
    return cb_session_check_result(experiment->session);
}

static cb_status measure(cb_experiment *experiment, const cb_sweep *sweep, cb_sweep_point *point,
                         cb_task task) {
    CB_TRY(point->run == CB_ABSENT ? add_run(experiment, sweep, point) : CB_OK);
    task.runs = &experiment->runs.items[point->run];
    task.count = 1;
    task.rules.with_interval = true;
    task.rules.log.never_sparser = true;
    return cb_run_task(experiment, &task);
}

static void note_only_try(cb_sweep_point *point, const cb_run *run) {
    point->tried_alphas = (cb_numbers){&run->alpha, 1};
    point->tried_steps = (cb_numbers){&run->steps_to_target, 1};
    point->tried_betas = isnan(run->beta) ? (cb_numbers){0} : (cb_numbers){&run->beta, 1};
}

/* Measures the predicted alpha, and takes that run back unless it `stands`. */
static cb_status try_prediction(cb_experiment *experiment, const cb_sweep *sweep,
                                cb_sweep_point *point, cb_task task, bool *stands) {
    int64_t *last_step = &task.rules.log.last_step;
    *last_step = (int64_t)fmin((double)*last_step, PATIENCE * (point->predicted_steps + 1));
    *last_step = cb_whole_rounds(task.method, *last_step);
    CB_TRY(measure(experiment, sweep, point, task));
    const cb_run *run = &experiment->runs.items[point->run];
    *stands =
        !cb_any(experiment->context, run->outcome != CB_OUTCOME_REACHED ||
                                         cb_is_far_from(run, point->predicted_steps, DISAGREEMENT));
    if (*stands) {
        return CB_OK;
    }
    note_only_try(point, run);
    point->run = CB_ABSENT;
    cb_save_point(point);
    cb_drop_last_run(&experiment->runs);
    return cb_session_check_result(experiment->session);
}

static cb_status race_and_measure(cb_experiment *experiment, const cb_sweep *sweep,
                                  cb_sweep_point *point, cb_task task) {
    if (point->run == CB_ABSENT) {
        cb_task search = task;
        search.progress.share *= SEARCH_WORK / (1 + SEARCH_WORK);
        CB_TRY(cb_search_alpha(experiment, &search, point_before(sweep, point), point));
        task.progress.before += search.progress.share;
        task.progress.share -= search.progress.share;
        task.progress.expected_steps = NAN;
        for (size_t i = 0; i < point->tried_steps.count; i++) {
            task.progress.expected_steps =
                fmin(task.progress.expected_steps, point->tried_steps.items[i]);
        }
    }
    return measure(experiment, sweep, point, task);
}

cb_status cb_predict_point(cb_experiment *experiment, const cb_sweep *sweep,
                           cb_sweep_point *point) {
    if (sweep->predictor == NULL) {
        return CB_OK;
    }
    cb_run *run = &experiment->runs.items[point->run];
    cb_prediction prediction = {
        .batch = run->batch, .alpha = run->alpha, .beta = cb_beta_of_run(run), .goal = sweep->goal};
    CB_TRY(cb_ask_predictor(experiment->problem, cb_method_of_sweep(experiment, sweep),
                            CB_ASK_STEPS, &prediction, 1));
    point->predicted_steps = run->predicted_steps = prediction.steps;
    run->predicted_stall = prediction.stall;
    cb_save_run(run);
    cb_save_point(point);
    return CB_OK;
}

cb_status cb_measure_point(cb_experiment *experiment, const cb_sweep *sweep, cb_sweep_point *point,
                           cb_task_progress progress) {
    cb_task task = {.method = cb_method_of_sweep(experiment, sweep), .progress = progress};
    task.rules = cb_rules_of(experiment, task.method, point->batch, sweep->goal);
    task.progress.expected_steps = expect_steps(experiment, sweep, point);
    bool stands = false;
    if (trusts_prediction(experiment, sweep, point)) {
        CB_TRY(try_prediction(experiment, sweep, point, task, &stands));
        task.progress.before += task.progress.share;
        task.progress.share = 0;
    }
    CB_TRY(stands ? CB_OK : race_and_measure(experiment, sweep, point, task));

    CB_TRY(cb_predict_point(experiment, sweep, point));
    const cb_run *run = &experiment->runs.items[point->run];
    if (stands) {
        note_only_try(point, run);
    }
    point->outcome = run->outcome;
    point->steps = run->steps_to_target;
    point->rows_seen = run->rows_to_target;
    point->steps_low = run->steps_low;
    point->steps_high = run->steps_high;
    point->interval_open = run->interval_open;
    cb_save_point(point);
    return cb_session_check_result(experiment->session);
}
