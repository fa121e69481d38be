#include "experiment/shortfall.h"

#include "experiment/goals.h"
#include "experiment/predictions.h"
#include "methods/label.h"

#include <inttypes.h>
#include <math.h>

enum {
    LIST_SIZE = 1024
};

/* Measured steps fall below the expected ones by more than this only with heavy tails. */
static const double HOPELESS_FACTOR = 2;

/* A run of more rows than this takes too long to try on that chance. */
static const double MOST_ROWS_ON_CHANCE = 1e8;

/* Days of running, even at a microsecond a step. */
static const double MOST_FEASIBLE_STEPS = 1e12;

bool cb_is_hopeless(const cb_experiment *experiment, const cb_method *method, cb_goal goal,
                    int64_t batch, double predicted_steps) {
    const cb_problem *problem = experiment->problem;
    const double most = (double)cb_most_steps(experiment, method, batch);
    const double factor = most * (double)batch > MOST_ROWS_ON_CHANCE ? 1 : HOPELESS_FACTOR;
    return !(predicted_steps <= factor * most) && !cb_only_estimates(problem, method) &&
           !cb_solution_misses(problem, goal);
}

/* Whether the spread of H's eigenvalues may be down to the columns' units or means. */
static bool standardizing_may_help(const cb_experiment *experiment) {
    const cb_stats *stats = &experiment->problem->stats;
    return !experiment->options->data.standardize &&
           (!stats->exact || stats->lambda_max > 1e3 * stats->eigenvalues[stats->dimension - 1]);
}

/* The runs or points that have one outcome. */
typedef struct shortfall {
    const char *method;
    cb_outcome outcome;
    double target;
    char batches[LIST_SIZE];
    int64_t last_batch;
    double fewest_steps; /* predicted */
    double most_steps;
    bool has_fixed_alpha; /* one that could have been chosen for the target, and was not */
} shortfall;

static shortfall no_shortfall(const char *method, cb_outcome outcome, double target) {
    return (shortfall){method, outcome, target, .fewest_steps = NAN, .most_steps = NAN};
}

static void add_to_shortfall(shortfall *found, int64_t batch, double predicted_steps) {
    found->fewest_steps = fmin(found->fewest_steps, predicted_steps);
    found->most_steps = fmax(found->most_steps, predicted_steps);
    if (batch != found->last_batch) {
        cb_text_append(found->batches, LIST_SIZE, "%s%" PRId64, found->last_batch == 0 ? "" : ", ",
                       batch);
        found->last_batch = batch;
    }
}

static void append_remedies(const cb_experiment *experiment, const shortfall *found, char *text) {
    if (standardizing_may_help(experiment)) {
        cb_text_append(text, CB_MESSAGE_SIZE, "--standardize, ");
    }
    if (found->has_fixed_alpha &&
        (!experiment->problem->stats.exact || !cb_is_predictable(experiment->options->metric))) {
        cb_text_append(text, CB_MESSAGE_SIZE, "the alpha that sweep finds, ");
    } else if (found->has_fixed_alpha) {
        cb_text_append(text, CB_MESSAGE_SIZE, "%s",
                       experiment->problem->system.outputs > 0
                           ? "--alpha best (with y, too large an alpha stalls), "
                           : "--alpha best, ");
    }
    cb_text_append(text, CB_MESSAGE_SIZE, "a looser --target");
    if (experiment->options->epochs > 0) {
        cb_text_append(text, CB_MESSAGE_SIZE, ", or more --epochs");
    } else if (!(found->fewest_steps > (double)experiment->options->steps)) {
        cb_text_append(text, CB_MESSAGE_SIZE, ", or more --steps");
    } else if (found->fewest_steps < MOST_FEASIBLE_STEPS) {
        cb_text_append(text, CB_MESSAGE_SIZE, ", or --steps %.1e", 2 * found->fewest_steps);
    }
}

/* A few steps are rounded up, or a need of 2.1 would seem to fit a limit of 2. */
static double whole_steps(double steps) {
    return steps < 100 ? ceil(steps) : round(steps);
}

static void warn_of_shortfall(cb_experiment *experiment, const shortfall *found) {
    if (found->last_batch == 0) {
        return;
    }
    const cb_goal goal = {experiment->options->metric, found->target};
    if (cb_solution_misses(experiment->problem, goal)) {
        cb_warn(experiment->context, "unreached",
                "%sbatch %s: did not reach the target %g, nor does the solution: loosen --target",
                cb_prefix_for(found->method).text, found->batches, found->target);
        return;
    }
    if (cb_is_long_shot(experiment->problem, experiment->options, goal)) {
        cb_warn(experiment->context, "unreached",
                "%sbatch %s: stopped coming nearer to the target %g, which may be out of reach. "
                "Loosen --target, or give --steps to go on regardless",
                cb_prefix_for(found->method).text, found->batches, found->target);
        return;
    }
    const bool skipped = found->outcome == CB_OUTCOME_SKIPPED;
    const cb_options *options = experiment->options;
    const cb_phrase limit = options->epochs > 0 ? cb_phrase_of("--epochs %g", options->epochs)
                                                : cb_phrase_of("--steps %" PRId64, options->steps);
    char text[CB_MESSAGE_SIZE] = "";
    cb_text_append(text, sizeof text, "%sbatch %s: %s the target %g within %s",
                   cb_prefix_for(found->method).text, found->batches,
                   skipped ? "skipped, with no hope of" : "did not reach", found->target,
                   limit.text);
    if (isfinite(found->fewest_steps)) {
        const bool is_range = whole_steps(found->most_steps) > whole_steps(found->fewest_steps);
        cb_text_append(text, sizeof text, "; the predicted need is %s%s%s steps",
                       cb_phrase_count(whole_steps(found->fewest_steps)).text,
                       is_range ? " to " : "",
                       is_range ? cb_phrase_count(whole_steps(found->most_steps)).text : "");
    }
    cb_text_append(text, sizeof text, ". What would help: ");
    append_remedies(experiment, found, text);
    cb_warn(experiment->context, skipped ? "skipped" : "unreached", "%s", text);
}

void cb_warn_of_runs(cb_experiment *experiment, const cb_method *method, const cb_run *runs,
                     size_t count, cb_outcome outcome) {
    shortfall found = no_shortfall(method->label, outcome, cb_only_goal(experiment).target);
    const bool can_tune = cb_has_best_alpha(method);
    for (const cb_run *run = runs; run < runs + count; run++) {
        if (run->outcome == outcome) {
            add_to_shortfall(&found, run->batch, run->predicted_steps);
            found.has_fixed_alpha |= run->alpha_rule != CB_ALPHA_BEST && can_tune;
        }
    }
    warn_of_shortfall(experiment, &found);
}

void cb_warn_of_points(cb_experiment *experiment, const cb_sweep *sweep, cb_outcome outcome) {
    shortfall found = no_shortfall(sweep->method, outcome, sweep->goal.target);
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (sweep->points[i].outcome == outcome) {
            add_to_shortfall(&found, sweep->points[i].batch, sweep->points[i].predicted_steps);
        }
    }
    warn_of_shortfall(experiment, &found);
}
