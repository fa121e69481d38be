#include "experiment/warnings.h"

#include "experiment/goals.h"
#include "experiment/iid_batches.h"
#include "experiment/predictions.h"
#include "experiment/unlike_shards.h"
#include "methods/label.h"

#include <inttypes.h>
#include <math.h>

/* Predicted and measured steps are far apart beyond this factor. */
static const double FAR_APART = 2;

static cb_status check_start(const cb_problem *problem) {
    const size_t count = problem->system.outputs * problem->system.columns;
    bool is_zero = count > 0 && problem->system.bins.count == 0 && problem->stats.solved;
    for (size_t i = 0; is_zero && i < count; i++) {
        is_zero = problem->stats.solution[i] == 0;
    }
    if (is_zero) {
        return cb_fail(problem->context, CB_ERROR_INPUT,
                       "the least-squares solution for this y is zero, which is where a run "
                       "starts: check y, or plant a solution instead (--planted)");
    }
    return CB_OK;
}

static void warn_of_poor_fit(cb_experiment *experiment, double target, double excess_loss) {
    const cb_problem *problem = experiment->problem;
    const double constant = problem->system.constant_fit_loss;
    const double loss = problem->stats.optimum_loss + excess_loss;
    if (problem->system.outputs == 0 || !(loss > constant)) {
        return;
    }
    const cb_data_options *data = &experiment->options->data;
    const bool has_offset = data->center || data->standardize || data->intercept;
    const bool could_do_better = problem->stats.optimum_loss < constant;
    cb_warn(experiment->context, "worse_than_mean",
            "at the target %g the fit is still worse than the mean of y (a loss of %.3g against "
            "%.3g): %s%s%s",
            target, loss, constant, has_offset ? "" : "give --center or --standardize",
            !has_offset && could_do_better ? ", or " : "",
            could_do_better || has_offset ? "take a tighter --target" : "");
}

static void warn_of_method(cb_experiment *experiment, const cb_method *method) {
    const cb_problem *problem = experiment->problem;
    if (cb_is_linear(method)) {
        return;
    }
    if (experiment->options->predict) {
        cb_warn(experiment->context, "no_prediction",
                "%s is not linear, so it is only measured and has no expected curves",
                method->label);
    }
    if (experiment->options->metric == CB_METRIC_ERROR &&
        problem->stats.dimension < problem->system.columns) {
        cb_warn(
            experiment->context, "error_may_not_move",
            "%s may leave the row space, and the error outside it never falls: --metric loss is "
            "not affected",
            method->label);
    }
}

cb_status cb_check_experiment(cb_experiment *experiment) {
    const cb_options *options = experiment->options;
    cb_problem *problem = experiment->problem;
    const bool has_y = problem->system.outputs > 0;
    CB_TRY(check_start(problem));
    if (options->metric == CB_METRIC_ERROR && !problem->stats.exact && !has_y) {
        cb_warn(experiment->context, "error_may_not_move",
                "this system is too wide to find its row space, and the part of the start outside "
                "it never moves, so the error may level off: --metric loss is not affected");
    }
    for (size_t i = 0; i < options->methods.count; i++) {
        warn_of_method(experiment, &options->methods.items[i]);
    }
    for (size_t i = 0; cb_is_absolute(options->metric) && i < options->targets.count; i++) {
        CB_TRY(
            cb_check_absolute_goal(problem, (cb_goal){options->metric, options->targets.items[i]}));
    }
    if (options->metric == CB_METRIC_LOSS && has_y && problem->system.bins.count == 0) {
        const double first_loss = cb_first_loss(problem);
        for (size_t i = 0; i < options->targets.count; i++) {
            const double target = options->targets.items[i];
            warn_of_poor_fit(experiment, target, target * first_loss);
        }
    }
    return cb_warn_of_unlike_shards(experiment);
}

cb_status cb_warn_of_alpha(cb_experiment *experiment, const cb_method *method,
                           const cb_prediction *prediction) {
    const cb_goal goal = prediction->goal;
    const cb_label_prefix prefix = cb_prefix_for(method->label);
    const bool eases = cb_anneals(method);
    const bool is_estimate = cb_only_estimates(experiment->problem, method);
    /* A run may end before its warm-up does. */
    const double warmed = fmin(1, (double)prediction->length / fmax((double)method->warmup, 1));
    if (warmed * prediction->alpha > prediction->alpha_max) {
        cb_warn(experiment->context, "above_alpha_max",
                "%sat batch %" PRId64 ", alpha %.4g is above alpha_max = %.4g, so the %s "
                "error grows %s; alpha_safe is %.4g",
                prefix.text, prediction->batch, prediction->alpha, prediction->alpha_max,
                is_estimate ? "estimated" : "expected",
                eases ? "until the schedule makes it stable" : "without bound",
                cb_safe_alpha_of(experiment->problem, method, prediction->batch, prediction->beta));
    } else if (isfinite(prediction->stall) && prediction->stall > goal.target &&
               !isfinite(prediction->steps) && cb_has_best_alpha(method) &&
               !cb_solution_misses(experiment->problem, goal) &&
               (!is_estimate || experiment->options->command == CB_COMMAND_PREDICT)) {
        cb_prediction best = *prediction;
        best.alpha = NAN;
        CB_TRY(cb_ask_predictor(experiment->problem, method, CB_ASK_BEST, &best, 1));
        if (!isfinite(best.steps)) {
            return CB_OK;
        }
        cb_warn(experiment->context, "will_stall",
                "%sat batch %" PRId64 ", alpha %.4g %s stall at %.*g %s %s, above the "
                "target %g; alpha %.4g would reach it in about %s steps",
                prefix.text, best.batch, prediction->alpha,
                is_estimate ? "is estimated to" : "will", cb_is_absolute(goal.metric) ? 4 : 2,
                prediction->stall, cb_is_absolute(goal.metric) ? "in" : "of the first",
                cb_metric_names[goal.metric], goal.target, best.alpha,
                cb_phrase_count(best.steps).text);
    }
    return CB_OK;
}

void cb_warn_of_fit(cb_experiment *experiment, double target) {
    double least_loss = NAN;
    for (size_t i = 0; i < experiment->runs.count; i++) {
        const cb_run *run = &experiment->runs.items[i];
        if (run->outcome == CB_OUTCOME_REACHED && run->target == target) {
            least_loss = fmin(least_loss, cb_last_mean(run, CB_METRIC_LOSS));
        }
    }
    if (experiment->options->metric == CB_METRIC_ERROR) {
        warn_of_poor_fit(experiment, target, least_loss);
    }
}

void cb_warn_if_diverged(cb_experiment *experiment, const cb_method *method, const cb_run *run) {
    if (run->outcome != CB_OUTCOME_DIVERGED) {
        return;
    }
    const double safe =
        cb_safe_alpha_of(experiment->problem, method, run->batch, cb_beta_of_run(run));
    cb_warn(experiment->context, "diverged",
            "%sbatch %" PRId64 " diverged at alpha %.4g, by step %" PRId64 "; %s",
            cb_prefix_for(method->label).text, run->batch, run->alpha, cb_last_step(run),
            isnan(safe) ? "take a smaller --alpha"
                        : cb_phrase_of("alpha_safe = %.4g never does (--alpha safe)", safe).text);
}

void cb_warn_if_far_apart(cb_experiment *experiment, const cb_method *method, const cb_run *run) {
    const double steps = run->steps_to_target;
    const double predicted = fmin(run->predicted_steps, INFINITY); /* which is saved as NAN */
    if (isnan(steps) || run->predictor == NULL || cb_only_estimates(experiment->problem, method) ||
        !cb_is_far_from(run, predicted, FAR_APART)) {
        return;
    }
    cb_warn(experiment->context, "far_from_prediction",
            "%sbatch %" PRId64 " reached the target %g in %s steps, where the prediction is %s%s. "
            "Either heavy tails let rare trajectories carry the expectation, or a lucky dip passed "
            "the target; more --repeats bring the two closer%s",
            cb_prefix_for(run->method).text, run->batch, run->target, cb_phrase_count(steps).text,
            isfinite(predicted) ? cb_phrase_count(predicted).text : "that it stalls above it",
            isfinite(predicted) ? " steps" : "",
            method->workers > 1 ? ", unless the workers hold unlike rows" : "");
}

static void warn_if_above_rows(cb_experiment *experiment, const char *what, double batch) {
    const cb_problem *problem = experiment->problem;
    if (problem->sampling == CB_SAMPLING_IID && problem->system.bins.count == 0) {
        cb_warn_if_above_rows(experiment->context, what, batch, (double)problem->system.rows);
    }
}

/* Which run is soonest depends on the timings, and warnings must not. */
void cb_warn_of_large_runs(cb_experiment *experiment) {
    double smallest = NAN;
    for (size_t i = 0; i < experiment->runs.count; i++) {
        const cb_run *run = &experiment->runs.items[i];
        if (run->outcome == CB_OUTCOME_REACHED || run->outcome == CB_OUTCOME_FINISHED) {
            smallest = fmin(smallest, (double)run->batch);
        }
    }
    warn_if_above_rows(experiment, "the smallest batch that got to its end", smallest);
}

void cb_warn_of_large_knee(cb_experiment *experiment, const cb_sweep *sweep) {
    double smallest = NAN;
    double largest = NAN;
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (sweep->points[i].outcome == CB_OUTCOME_REACHED) {
            smallest = fmin(smallest, (double)sweep->points[i].batch);
            largest = fmax(largest, (double)sweep->points[i].batch);
        }
    }
    char what[CB_LABEL_SIZE + 80] = "";
    const bool has_knee = !isnan(sweep->knee.b_knee);
    const bool is_falling = !has_knee && !isnan(sweep->knee.misfit);
    cb_text_append(what, sizeof what, "%sat the target %g, %s", cb_prefix_for(sweep->method).text,
                   sweep->goal.target,
                   has_knee     ? "b_knee"
                   : is_falling ? "the batch at which the steps still fall"
                                : "the smallest batch that gets there");
    warn_if_above_rows(experiment, what,
                       has_knee     ? sweep->knee.b_knee
                       : is_falling ? largest
                                    : smallest);
}
