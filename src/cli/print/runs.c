/* `run`, and `predict --alpha`. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static cb_phrase alpha_rule(const cb_node *run, const char *key) {
    return cb_has_word(run, key, "number") ? (cb_phrase){""} : cb_cell_text(run, key);
}

/* To the target where it was reached, and otherwise as far as the run got. */
static cb_phrase steps_taken(const cb_node *run, const char *key) {
    const size_t points = cb_node_count(run, "step");
    const int64_t *steps = cb_node_ints(run, "step");
    if (!isnan(cb_node_real(run, key)) || points == 0 || steps == NULL) {
        return cb_cell_steps(run, key);
    }
    return cb_phrase_many((double)steps[points - 1]);
}

static cb_phrase rows_seen(const cb_node *run, const char *key) {
    return cb_phrase_rows_seen(run, key, cb_node_real(run, "steps_to_target"));
}

static cb_phrase share_left(const cb_node *run, const char *key) {
    const size_t points = cb_node_count(run, key);
    const double *curve = cb_node_reals(run, key);
    if (points == 0 || curve == NULL || curve[0] == 0) {
        return (cb_phrase){""};
    }
    const double share = curve[points - 1] / curve[0];
    return isfinite(share) ? cb_phrase_of("%.2e", share) : cb_phrase_of("overflow");
}

/* With a target, the expected steps say more, and the line has no room for both. */
static cb_phrase expected_share_left(const cb_node *run, const char *key) {
    return isnan(cb_node_real(run, "target")) ? share_left(run, key) : (cb_phrase){""};
}

static cb_phrase needed_steps(const cb_node *run, const char *key) {
    return cb_has_word(run, "outcome", "reached") ? (cb_phrase){""} : cb_cell_steps(run, key);
}

static const cb_column MEASURED[] = {{"batch", "batch", cb_cell_whole, false},
                                     {"alpha", "alpha", cb_cell_figure, false},
                                     {"", "alpha_rule", alpha_rule, true},
                                     {"beta", "beta", cb_cell_beta, false},
                                     {"outcome", "outcome", cb_cell_text, true},
                                     {"steps", "steps_to_target", steps_taken, false},
                                     {"expected", "predicted_steps", cb_cell_steps, false},
                                     {"rows seen", "rows_to_target", rows_seen, false},
                                     {"error", "error", share_left, false},
                                     {"expected", "predicted_error", expected_share_left, false},
                                     {"loss", "loss", share_left, false},
                                     {"expected", "predicted_loss", expected_share_left, false},
                                     {"time", "seconds", cb_cell_seconds, false},
                                     {0}};

static const cb_column PREDICTED[] = {{"batch", "batch", cb_cell_whole, false},
                                      {"alpha", "alpha", cb_cell_figure, false},
                                      {"", "alpha_rule", alpha_rule, true},
                                      {"beta", "beta", cb_cell_beta, false},
                                      {"alpha_max", "alpha_max", cb_cell_of_batch, false},
                                      {"outcome", "outcome", cb_cell_text, true},
                                      {"steps", "steps_to_target", steps_taken, false},
                                      {"needs", "predicted_steps", needed_steps, false},
                                      {"error", "predicted_error", share_left, false},
                                      {"loss", "predicted_loss", share_left, false},
                                      {0}};

static cb_phrase last_value(const cb_node *run, const char *key) {
    const double *curve = cb_node_reals(run, key);
    const size_t points = cb_node_count(run, key);
    return curve == NULL || points == 0 ? (cb_phrase){""} : cb_phrase_of("%.5g", curve[points - 1]);
}

static const cb_column SCORES[] = {
    {"batch", "batch", cb_cell_whole, false},
    {"alpha", "alpha", cb_cell_figure, false},
    {"train loss", "train_loss", last_value, false},
    {"expected train loss", "predicted_train_loss", last_value, false},
    {"test loss", "test_loss", last_value, false},
    {"expected", "predicted_test_loss", last_value, false},
    {"test accuracy", "test_accuracy", last_value, false},
    {"b_simple", "b_simple", last_value, false},
    {0}};

static bool shows_scores(const cb_node *result) {
    return !cb_has_shares(cb_node_find(result, "options")) ||
           cb_node_int(result, "data/test_rows") > 0 || cb_node_bool(result, "options/noise_scale");
}

static const cb_node *least_by(const cb_node *runs, const char *key) {
    const cb_node *least = NULL;
    for (size_t i = 0; i < cb_node_count(runs, ""); i++) {
        const cb_node *run = cb_node_child(runs, i);
        if (cb_has_word(run, "outcome", "reached") && !isnan(cb_node_real(run, key)) &&
            (least == NULL || cb_node_real(run, key) < cb_node_real(least, key))) {
            least = run;
        }
    }
    return least;
}

static void print_summary(const cb_node *result, bool predicted) {
    const cb_node *options = cb_node_find(result, "options");
    const cb_node *runs = cb_node_find(result, "runs");
    const double target = cb_node_real(cb_node_child(runs, 0), "target");
    char text[1024] = "";
    if (isnan(target)) {
        const double epochs = cb_node_real(options, "epochs");
        const cb_phrase length = isnan(epochs)
                                     ? cb_phrase_counted(cb_node_real(options, "steps"), "step")
                                     : cb_phrase_of("%g epoch%s", epochs, epochs == 1 ? "" : "s");
        cb_text_append(text, sizeof text, "%s%s", length.text,
                       cb_has_methods(runs) ? "" : " of SGD");
    } else {
        cb_text_append(text, sizeof text, "Steps until the %s is %g%s",
                       cb_metric_words(options).text, target,
                       cb_has_shares(options) ? " of its start" : "");
    }
    cb_text_append(text, sizeof text, ", %s%s, with %s sampling.",
                   predicted ? "as expected on average" : "over ",
                   predicted ? ""
                             : cb_phrase_counted(cb_node_real(options, "repeats"), "repeat").text,
                   cb_node_text(options, "sampling"));
    const cb_node *soonest = cb_node_count(runs, "") > 1 ? least_by(runs, "seconds") : NULL;
    if (soonest != NULL) {
        cb_text_append(text, sizeof text, " Batch %s with alpha %s%s%s got there soonest, in %s.",
                       cb_cell_whole(soonest, "batch").text, cb_cell_figure(soonest, "alpha").text,
                       cb_has_methods(runs) ? " of " : "",
                       cb_has_methods(runs) ? cb_method_of(soonest) : "",
                       cb_cell_seconds(soonest, "seconds").text);
    }
    const cb_node *stats = cb_node_find(result, "stats");
    putchar('\n');
    cb_print_paragraph("%s The article's critical batch size b_c is %s%s.", text,
                       cb_node_bool(stats, "exact") ? "" : "about ",
                       cb_cell_figure(stats, "b_c").text);
}

void cb_print_runs(const cb_node *result) {
    const cb_node *runs = cb_node_find(result, "runs");
    if (cb_node_count(runs, "") == 0) {
        return;
    }
    const bool predicted = cb_has_word(result, "command", "predict");
    print_summary(result, predicted);
    const size_t count = cb_node_count(runs, "");
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *method = cb_method_of(cb_node_child(runs, first));
        while (end < count && strcmp(cb_method_of(cb_node_child(runs, end)), method) == 0) {
            end++;
        }
        if (cb_has_methods(runs)) {
            putchar('\n');
            cb_print_paragraph("Method %s:", method);
        }
        cb_print_rows(predicted ? PREDICTED : MEASURED, runs, first, end);
        cb_print_rows(SCORES, runs, first, shows_scores(result) ? end : first);
    }
    puts(cb_node_kind(cb_node_find(runs, "0/error")) == CB_NULL && !predicted
             ? "\nThe scores are those of the last step."
             : "\nThe error and the excess loss are those of the last step, as shares of their "
               "start.");
    cb_print_prediction_notes(result);
}
