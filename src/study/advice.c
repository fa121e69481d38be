#include "study/advice.h"

#include "base/collective.h"
#include "study/run_entry.h"

#include <inttypes.h>
#include <math.h>

enum {
    LIST_SIZE = 1024
};

/* Measured steps fall below the expected ones by more than this only with heavy tails. */
static const double HOPELESS_FACTOR = 2;

/* Days of running, even at a microsecond a step. */
static const double MOST_FEASIBLE_STEPS = 1e12;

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

static void warn_of_poor_fit(cb_lab *lab, double target, double excess_loss) {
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
            warn_of_poor_fit(lab, target, target * first_loss);
        }
    }
    return CB_OK;
}

void cb_review_fit(cb_lab *lab, double target) {
    const cb_node *runs = cb_get(lab->session->result, "runs");
    double least_loss = NAN;
    for (size_t i = 0; i < cb_count(runs); i++) {
        const cb_node *run = cb_item(runs, i);
        const cb_node *loss = cb_get(run, "loss");
        if (cb_has_outcome(run, CB_OUTCOME_REACHED) && cb_get_real(run, "target") == target) {
            least_loss = fmin(least_loss, loss->reals[loss->count - 1]);
        }
    }
    if (lab->session->options->metric == CB_METRIC_ERROR) {
        warn_of_poor_fit(lab, target, least_loss);
    }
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

/* The items of a list that have one outcome. */
typedef struct shortfall {
    char batches[LIST_SIZE];
    double fewest_steps; /* predicted */
    double most_steps;
    bool has_fixed_alpha; /* one that was not chosen for the target */
} shortfall;

static shortfall shortfall_in(const cb_node *list, cb_outcome outcome) {
    shortfall found = {.fewest_steps = NAN, .most_steps = NAN};
    int64_t previous = 0;
    for (size_t i = 0; i < cb_count(list); i++) {
        const cb_node *item = cb_item(list, i);
        if (!cb_has_outcome(item, outcome)) {
            continue;
        }
        found.fewest_steps = fmin(found.fewest_steps, cb_get_real(item, "predicted_steps"));
        found.most_steps = fmax(found.most_steps, cb_get_real(item, "predicted_steps"));
        found.has_fixed_alpha |=
            cb_get(item, "alpha_rule") != NULL && !cb_has_text(item, "alpha_rule", "best");
        if (cb_get_int(item, "batch") != previous) {
            previous = cb_get_int(item, "batch");
            cb_text_append(found.batches, LIST_SIZE, "%s%" PRId64,
                           found.batches[0] == '\0' ? "" : ", ", previous);
        }
    }
    return found;
}

static void append_remedies(const cb_lab *lab, const shortfall *found, char *text) {
    if (standardizing_may_help(lab)) {
        cb_text_append(text, CB_MESSAGE_SIZE, "--standardize, ");
    }
    if (found->has_fixed_alpha) {
        cb_text_append(text, CB_MESSAGE_SIZE, "%s",
                       lab->system.outputs > 0
                           ? "--alpha best (with y, too large an alpha stalls), "
                           : "--alpha best, ");
    }
    cb_text_append(text, CB_MESSAGE_SIZE, "a looser --target");
    if (!(found->fewest_steps > (double)lab->session->options->steps)) {
        cb_text_append(text, CB_MESSAGE_SIZE, ", or more --steps");
    } else if (found->fewest_steps < MOST_FEASIBLE_STEPS) {
        cb_text_append(text, CB_MESSAGE_SIZE, ", or --steps %.1e", 2 * found->fewest_steps);
    }
}

static void warn_of_shortfall(cb_lab *lab, const cb_node *list, double target, cb_outcome outcome) {
    const shortfall found = shortfall_in(list, outcome);
    if (found.batches[0] == '\0') {
        return;
    }
    const bool skipped = outcome == CB_OUTCOME_SKIPPED;
    char text[CB_MESSAGE_SIZE] = "";
    cb_text_append(text, sizeof text, "batch %s: %s the target %g within --steps %" PRId64,
                   found.batches, skipped ? "skipped, with no hope of" : "did not reach", target,
                   lab->session->options->steps);
    if (isfinite(found.fewest_steps)) {
        const bool is_range = found.most_steps > found.fewest_steps;
        cb_text_append(text, sizeof text, "; the predicted need is %s%s%s steps",
                       cb_phrase_count(found.fewest_steps).text, is_range ? " to " : "",
                       is_range ? cb_phrase_count(found.most_steps).text : "");
    }
    cb_text_append(text, sizeof text, ". What would help: ");
    append_remedies(lab, &found, text);
    cb_warn(lab->context, skipped ? "skipped" : "unreached", "%s", text);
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
