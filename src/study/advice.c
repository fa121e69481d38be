#include "study/advice.h"

#include "base/collective.h"
#include "study/run_entry.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LIST_SIZE = 1024
};

/* Measured steps fall below the expected ones by more than this only with heavy tails. */
static const double HOPELESS_FACTOR = 2;

cb_status cb_check_start(cb_lab *lab) {
    const size_t count = lab->system.outputs * lab->system.columns;
    bool is_zero = count > 0;
    for (size_t i = 0; is_zero && i < count; i++) {
        is_zero = lab->stats.solution[i] == 0;
    }
    if (is_zero) {
        return cb_fail(lab->context, CB_ERROR_INPUT,
                       "the least-squares solution for this y is zero, which is where a run "
                       "starts: check y, or plant a solution instead (--planted)");
    }
    return CB_OK;
}

double cb_first_loss(cb_lab *lab) {
    /* At the optimum y + r = Xw*, so this needs no subtraction of nearly equal losses. */
    const cb_system *system = &lab->system;
    double sum = 0;
    for (size_t i = 0; i < system->stored.count * system->outputs; i++) {
        const double fitted = system->y[i] + lab->stats.residuals[i];
        sum += fitted * fitted;
    }
    cb_sum(&lab->group, &sum, 1);
    cb_broadcast(lab->context, &sum, sizeof sum);
    return sum / 2 / (double)system->rows;
}

void cb_warn_of_poor_fit(cb_lab *lab, double target, double excess_loss) {
    const double constant = lab->system.constant_fit_loss;
    const double loss = lab->stats.optimum_loss + excess_loss;
    if (lab->system.outputs == 0 || !(loss > constant)) {
        return;
    }
    const cb_data_options *data = &lab->session->options->data;
    const bool has_offset = data->center || data->standardize || data->intercept;
    const bool could_do_better = lab->stats.optimum_loss < constant;
    cb_warn(lab->context, "worse_than_mean",
            "at the target %g the fit is still worse than the mean of y (a loss of %.3g against "
            "%.3g): %s%s%s",
            target, loss, constant, has_offset ? "" : "give --center or --standardize",
            !has_offset && could_do_better ? ", or " : "",
            could_do_better || has_offset ? "take a tighter --target" : "");
}

cb_status cb_check_experiment(cb_lab *lab) {
    const cb_options *options = lab->session->options;
    CB_TRY(cb_check_start(lab));
    if (options->metric == CB_METRIC_ERROR && !lab->stats.exact && lab->system.outputs == 0) {
        cb_warn(lab->context, "error_may_not_move",
                "this system is too wide to find its row space, and the part of the start outside "
                "it never moves, so the error may level off: --metric loss is not affected");
    }
    if (options->metric == CB_METRIC_LOSS && lab->system.outputs > 0) {
        const double first_loss = cb_first_loss(lab);
        for (size_t i = 0; i < options->targets.count; i++) {
            const double target = options->targets.items[i];
            cb_warn_of_poor_fit(lab, target, target * first_loss);
        }
    }
    return CB_OK;
}

bool cb_is_hopeless(const cb_lab *lab, double predicted_steps) {
    return !(predicted_steps <= HOPELESS_FACTOR * (double)lab->session->options->steps);
}

/* Whether the spread of H's eigenvalues may be down to the columns' units or means. */
static bool standardizing_may_help(const cb_lab *lab) {
    const cb_stats *stats = &lab->stats;
    return !lab->session->options->data.standardize &&
           (!stats->exact || stats->lambda_max > 1e3 * stats->eigenvalues[stats->dimension - 1]);
}

/* Lists the batches that have the outcome, and returns the fewest steps predicted for them. */
static double list_batches(const cb_node *list, cb_outcome outcome, char *text) {
    double fewest = INFINITY;
    int64_t previous = 0;
    for (size_t i = 0; i < cb_count(list); i++) {
        const cb_node *item = cb_item(list, i);
        if (!cb_has_outcome(item, outcome) || cb_get_int(item, "batch") == previous) {
            continue;
        }
        previous = cb_get_int(item, "batch");
        const double steps = cb_get_real(item, "predicted_steps");
        cb_text_append(text, LIST_SIZE, "%s%" PRId64, text[0] == '\0' ? "" : ", ", previous);
        if (isfinite(steps)) {
            cb_text_append(text, LIST_SIZE, " (needs about %s steps)", cb_phrase_count(steps).text);
        }
        fewest = fmin(fewest, steps);
    }
    return fewest;
}

static void warn_of_shortfall(cb_lab *lab, const cb_node *list, double target, cb_outcome outcome) {
    char batches[LIST_SIZE] = "";
    const double fewest = list_batches(list, outcome, batches);
    if (batches[0] == '\0') {
        return;
    }
    const bool skipped = outcome == CB_OUTCOME_SKIPPED;
    const double allowed = (double)lab->session->options->steps;
    char more_steps[sizeof(cb_phrase) + 32] = "more --steps";
    if (isfinite(fewest) && fewest > allowed) {
        snprintf(more_steps, sizeof more_steps, "--steps %.2g", 2 * fewest);
    }
    cb_warn(
        lab->context, skipped ? "skipped" : "unreached",
        "%s the target %g within %s steps: batch %s. What would help: %s%sa looser --target, or "
        "%s",
        skipped ? "skipped, as they cannot reach" : "did not reach", target,
        cb_phrase_count(allowed).text, batches,
        standardizing_may_help(lab) ? "--standardize, " : "",
        lab->system.outputs > 0 ? "a larger --batch, " : "", more_steps);
}

void cb_warn_of_skipped(cb_lab *lab, const cb_node *list, double target) {
    warn_of_shortfall(lab, list, target, CB_OUTCOME_SKIPPED);
}

void cb_warn_of_unreached(cb_lab *lab, const cb_node *list, double target) {
    warn_of_shortfall(lab, list, target, CB_OUTCOME_UNREACHED);
}

void cb_warn_if_diverged(cb_lab *lab, const cb_node *run) {
    const cb_node *steps = cb_get(run, "step");
    if (cb_has_outcome(run, CB_OUTCOME_DIVERGED) && cb_count(steps) > 0) {
        cb_warn(lab->context, "diverged",
                "batch %" PRId64 " diverged at alpha %.4g, by step %" PRId64
                "; alpha_safe = %.4g never does (--alpha safe)",
                cb_get_int(run, "batch"), cb_get_real(run, "alpha"),
                steps->integers[steps->count - 1],
                cb_alpha_safe(&lab->moments, cb_get_real(run, "batch")));
    }
}
