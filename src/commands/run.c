/* `run`: the trajectories of each method, batch and alpha. */
#include "commands/commands.h"
#include "experiment/run_grid.h"
#include "experiment/runner/memory.h"
#include "experiment/runner/runner.h"
#include "experiment/runner/work.h"
#include "experiment/shortfall.h"
#include "experiment/warnings.h"
#include "methods/label.h"

#include <inttypes.h>
#include <math.h>

/* For the progress line, where nothing predicts the steps to a target: alpha·λ₁ times them. */
static const double USUAL_TIME = 1000;

/* The predicted steps, or else a guess that is only good for comparing runs. */
static double guess_steps(const cb_experiment *experiment, const cb_run *run) {
    return isnan(run->target) ? INFINITY
           : run->predictor != NULL
               ? fmin(run->predicted_steps, INFINITY)
               : USUAL_TIME / run->alpha / experiment->problem->stats.lambda_max;
}

/* Of those that have not ended. */
static double work_of(const cb_experiment *experiment, size_t first, size_t count) {
    double work = 0;
    for (size_t i = first; i < first + count; i++) {
        const cb_run *run = &experiment->runs.items[i];
        const cb_method *method = cb_method_of_run(experiment, i);
        const cb_run_rules rules =
            cb_rules_of(experiment, method, run->batch, cb_only_goal(experiment));
        if (run->outcome == CB_OUTCOME_STOPPED) {
            work +=
                cb_work_of(experiment, method, run->batch, &rules, guess_steps(experiment, run));
        }
    }
    return work;
}

/* Of the slowest run of a task. What the task before took corrects a guess. */
static double expect_steps(const cb_experiment *experiment, size_t first, size_t count) {
    double steps = NAN;
    for (size_t i = first; i < first + count; i++) {
        const cb_run *run = &experiment->runs.items[i];
        const double guess = guess_steps(experiment, run);
        const cb_run *before = i >= count ? run - count : NULL;
        if (isnan(run->target) || run->predictor != NULL) {
            steps = fmax(steps, guess);
        } else if (before != NULL) {
            steps = fmax(steps, guess * before->steps_to_target / guess_steps(experiment, before));
        }
    }
    return steps;
}

/* Says what lies ahead, and takes the hopeless runs out. */
static void skip_hopeless(cb_experiment *experiment, const cb_method *method, cb_run *runs,
                          size_t count) {
    for (cb_run *run = runs; run < runs + count; run++) {
        if (run->alpha_rule == CB_ALPHA_BEST &&
            cb_is_hopeless(experiment, method, cb_only_goal(experiment), run->batch,
                           run->predicted_steps)) {
            run->outcome = CB_OUTCOME_SKIPPED;
            cb_save_run(run);
        } else if (isfinite(run->predicted_steps) && run->outcome == CB_OUTCOME_STOPPED) {
            cb_notice(experiment->context, "%sbatch %" PRId64 ", alpha %.4g: %s steps expected",
                      cb_prefix_for(method->label).text, run->batch, run->alpha,
                      cb_phrase_count(ceil(run->predicted_steps)).text);
        }
    }
    cb_warn_of_runs(experiment, method, runs, count, CB_OUTCOME_SKIPPED);
}

static cb_status run_batches(cb_experiment *experiment) {
    const cb_runs *runs = &experiment->runs;
    const double work = work_of(experiment, 0, runs->count);
    cb_task task = {.count = cb_alphas_per_batch(experiment->options), .progress.label = "running"};
    for (size_t first = 0; first < runs->count; first += task.count) {
        const bool follows_work = task.progress.before > 0;
        task.method = cb_method_of_run(experiment, first);
        task.runs = runs->items + first;
        task.rules =
            cb_rules_of(experiment, task.method, task.runs->batch, cb_only_goal(experiment));
        task.progress.share = work_of(experiment, first, task.count) / work;
        task.progress.expected_steps = expect_steps(experiment, first, task.count);
        if (follows_work && task.progress.share > 0) {
            CB_TRY(cb_session_checkpoint(experiment->session));
        }
        CB_TRY(cb_run_task(experiment, &task));
        task.progress.before += task.progress.share;
    }
    return CB_OK;
}

static cb_status conclude(cb_experiment *experiment, const cb_method *method, cb_run *runs,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        cb_warn_if_diverged(experiment, method, &runs[i]);
        if (method->workers > 1) { /* the prediction took their rows to be alike */
            cb_warn_if_far_apart(experiment, method, &runs[i]);
        }
    }
    cb_warn_of_runs(experiment, method, runs, count, CB_OUTCOME_UNREACHED);
    return experiment->options->predict && cb_is_linear(method)
               ? cb_predict_runs(experiment, method, runs, count)
               : CB_OK;
}

cb_status cb_run_experiment(cb_experiment *experiment) {
    const cb_options *options = experiment->options;
    const cb_methods methods = options->methods;
    const size_t alphas = cb_alphas_per_batch(options);
    CB_TRY(cb_problem_start_engine(experiment->problem));
    CB_TRY(cb_check_memory_ahead(experiment, alphas, alphas));
    CB_TRY(cb_list_runs(experiment, options->predict));
    for (const cb_method *method = methods.items; method < methods.items + methods.count;
         method++) {
        skip_hopeless(experiment, method,
                      experiment->runs.items + cb_first_run_of(experiment, method),
                      cb_runs_of_method(experiment, method));
    }
    CB_TRY(run_batches(experiment));
    for (const cb_method *method = methods.items; method < methods.items + methods.count;
         method++) {
        CB_TRY(conclude(experiment, method,
                        experiment->runs.items + cb_first_run_of(experiment, method),
                        cb_runs_of_method(experiment, method)));
    }
    cb_warn_of_large_runs(experiment);
    cb_warn_of_fit(experiment, cb_only_goal(experiment).target);
    return CB_OK;
}

cb_status cb_command_run(cb_session *session) {
    return cb_conduct_experiment(session, cb_run_experiment);
}
