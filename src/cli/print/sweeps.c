/* `sweep`, `predict` without --alpha, and the merged sweeps of `plan`. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>

static const char *how_found(const cb_node *sweep) {
    return cb_node_bool(sweep, "measured")                ? "measured"
           : cb_has_word(sweep, "predictor", "estimated") ? "estimated"
                                                          : "predicted";
}

static cb_phrase interval(const cb_node *point, const char *key) {
    if (isnan(cb_node_real(point, key))) {
        return (cb_phrase){""};
    }
    return cb_phrase_of("%s to %s%s", cb_cell_steps(point, key).text,
                        cb_node_bool(point, "interval_open") ? "over " : "",
                        cb_cell_steps(point, "steps_high").text);
}

static cb_phrase rows_seen(const cb_node *point, const char *key) {
    const double measured = cb_node_real(point, "steps");
    const double steps = isnan(measured) ? cb_node_real(point, "predicted_steps") : measured;
    return cb_has_word(point, "outcome", "reached") ? cb_phrase_rows_seen(point, key, steps)
                                                    : (cb_phrase){""};
}

static cb_phrase failure(const cb_node *point, const char *key) {
    return cb_has_word(point, key, "reached") ? (cb_phrase){""} : cb_cell_text(point, key);
}

static bool fits_poorly(const cb_node *sweep) {
    const cb_node *follows = cb_node_find(sweep, "follows_form");
    return cb_node_kind(follows) == CB_BOOL && !cb_node_bool(follows, "");
}

void cb_print_fit(const cb_node *sweep, bool names_method) {
    char text[1024] = "";
    if (!isnan(cb_node_real(sweep, "b_knee"))) {
        cb_text_append(text, sizeof text, "the %s critical batch size is b_knee = %s",
                       how_found(sweep), cb_cell_steps(sweep, "b_knee").text);
        if (!isnan(cb_node_real(sweep, "b_knee_high"))) {
            cb_text_append(
                text, sizeof text, " (%s %s to %s)",
                cb_node_bool(sweep, "measured") ? "95% interval" : "the fit alone allows",
                cb_cell_steps(sweep, "b_knee_low").text, cb_cell_steps(sweep, "b_knee_high").text);
        }
        cb_text_append(
            text, sizeof text, ". The steps %s %s (1 + b_knee/batch), with a misfit of %s.",
            fits_poorly(sweep) ? "do not follow" : "follow", cb_cell_steps(sweep, "steps_min").text,
            cb_cell_percent(sweep, "misfit").text);
    } else {
        const bool fitted = cb_node_text(sweep, "fit_status")[0] != '\0';
        cb_text_append(text, sizeof text, "b_knee is not %s.", fitted ? "known" : "fitted yet");
    }
    if (!isnan(cb_node_real(sweep, "b_c"))) {
        cb_text_append(text, sizeof text, " The preconditioned rows have b_c = %s and d_eff = %s.",
                       cb_cell_figure(sweep, "b_c").text, cb_cell_figure(sweep, "d_eff").text);
    }
    putchar('\n');
    cb_print_paragraph(
        "For %s%s%s%s, %s", names_method ? cb_method_of(sweep) : "", names_method ? " and " : "",
        cb_goal_words(sweep).text,
        cb_has_shares(sweep) && !isnan(cb_node_real(sweep, "target")) ? " of its start" : "", text);
    if (cb_node_text(sweep, "fit_message")[0] != '\0') {
        cb_print_paragraph("Note: %s.", cb_node_text(sweep, "fit_message"));
    }
}

static void print_knees(const cb_node *sweeps) {
    for (size_t i = 0; i < cb_node_count(sweeps, ""); i++) {
        const cb_node *sweep = cb_node_child(sweeps, i);
        char meaning[80] = "";
        cb_text_append(meaning, sizeof meaning, "%s, for the whole way to %s", how_found(sweep),
                       cb_goal_words(sweep).text);
        cb_print_figure("b_knee", cb_cell_figure(sweep, "b_knee"), meaning);
    }
}

/* The fit and its interval are about the system that was drawn. */
static void print_seed_note(const cb_node *result) {
    const cb_node *generator = cb_node_find(result, "data/generator");
    if (cb_node_int(result, "data/outputs") > 0 && cb_node_int(generator, "rows") > 0 &&
        isnan(cb_node_real(generator, "signal"))) {
        putchar('\n');
        cb_print_paragraph("Another seed= draws another solution, which may move b_knee several "
                           "times over. signal=P fixes the solution.");
    }
}

static cb_phrase method_cell(const cb_node *sweep, const char *key) {
    return cb_has_word(sweep, key, "") ? cb_phrase_of("%s", cb_method_of(sweep))
                                       : cb_cell_text(sweep, key);
}

static cb_phrase many(const cb_node *sweep, const char *key) {
    return cb_phrase_many(cb_node_real(sweep, key));
}

static cb_phrase remark(const cb_node *sweep, const char *key) {
    return !cb_has_word(sweep, key, "ok")
               ? cb_cell_text(sweep, key)
               : cb_phrase_of("%s", fits_poorly(sweep) ? "poor_fit" : "");
}

void cb_print_sweeps(const cb_node *result) {
    static const cb_column points[] = {{"batch", "batch", cb_cell_whole, false},
                                       {"alpha", "alpha", cb_cell_figure, false},
                                       {"beta", "beta", cb_cell_beta, false},
                                       {"alpha_max", "alpha_max", cb_cell_of_batch, false},
                                       {"steps", "steps", cb_cell_steps, false},
                                       {"95% interval", "steps_low", interval, false},
                                       {"predicted", "predicted_steps", cb_cell_steps, false},
                                       {"rows seen", "rows_seen", rows_seen, false},
                                       {"", "outcome", failure, true},
                                       {0}};
    static const cb_column methods[] = {{"method", "method", method_cell, true},
                                        {"target", "target", cb_cell_figure, false},
                                        {"b_knee", "b_knee", cb_cell_steps, false},
                                        {"steps_min", "steps_min", cb_cell_steps, false},
                                        {"rows at batch 1", "rows_at_batch_1", many, false},
                                        {"", "fit_status", remark, true},
                                        {0}};
    const cb_node *sweeps = cb_node_find(result, "sweeps");
    const bool has_methods = cb_has_methods(sweeps);
    for (size_t i = 0; i < cb_node_count(sweeps, ""); i++) {
        cb_print_fit(cb_node_child(sweeps, i), has_methods);
        cb_print_table(points, cb_node_find(cb_node_child(sweeps, i), "points"));
    }
    if (cb_node_count(result, "stats") > 0) { /* a table of training runs has none */
        puts(has_methods ? "\nCritical batch sizes of plain SGD, by formula:"
                         : "\nCritical batch sizes, side by side:");
        print_knees(has_methods ? NULL : sweeps);
        cb_print_critical_batches(result);
    }
    cb_print_prediction_notes(result);
    print_seed_note(result);
    if (has_methods) {
        puts("\nThe methods, side by side:");
        cb_print_table(methods, sweeps);
    }
}
