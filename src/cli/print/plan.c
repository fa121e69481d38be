/* `plan`. The answer comes last, where it stays on the screen. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const cb_node *plan_of(const cb_node *item) {
    while (cb_node_parent(item) != NULL) {
        item = cb_node_parent(item);
    }
    return cb_node_find(item, "plan");
}

static bool is_same_choice(const cb_node *first, const cb_node *second) {
    return cb_node_int(first, "ranks") == cb_node_int(second, "ranks") &&
           strcmp(cb_method_of(first), cb_method_of(second)) == 0;
}

static cb_phrase marks(const cb_node *choice, const char *key) {
    const cb_node *plan = plan_of(choice);
    const cb_node *ties = cb_node_find(plan, "ties");
    bool is_tied = false;
    for (size_t i = 0; i < cb_node_count(ties, ""); i++) {
        is_tied |= is_same_choice(cb_node_child(ties, i), choice);
    }
    const bool is_limit = cb_node_bool(plan, "ranks_limit_reached") &&
                          cb_node_int(choice, "ranks") == cb_node_int(plan, "ranks_limit");
    return cb_phrase_of("%s%s%s",
                        is_same_choice(choice, plan) ? "*"
                        : is_tied                    ? "="
                                                     : "",
                        is_limit ? "!" : "", cb_node_bool(choice, key) ? "?" : "");
}

/* As the recommendation writes them. */
static cb_phrase steps(const cb_node *choice, const char *key) {
    return cb_phrase_count(ceil(cb_node_real(choice, key)));
}

/* The wider half of the interval. */
static cb_phrase doubt(const cb_node *choice, const char *key) {
    const double seconds = cb_node_real(choice, key);
    const double share = fmax(cb_node_real(choice, "seconds_high") / seconds - 1,
                              1 - cb_node_real(choice, "seconds_low") / seconds);
    return share > 0 ? cb_phrase_of("%.0f%%", 100 * share) : (cb_phrase){""};
}

/* With the setup, unless the archive is from before that was counted. */
static cb_phrase core_hours(const cb_node *choice, const char *key) {
    const double hours = cb_node_real(choice, cb_node_find(choice, key) ? key : "core_hours");
    return hours < 100 ? cb_phrase_of("%.2g", hours) : cb_phrase_figure(hours);
}

static void print_choices(const cb_node *plan) {
    static const cb_column columns[] = {{"", "extrapolated", marks, true},
                                        {"ranks", "ranks", cb_cell_whole, false},
                                        {"nodes", "nodes", cb_cell_whole, false},
                                        {"batch", "batch", cb_cell_whole, false},
                                        {"alpha", "alpha", cb_cell_figure, false},
                                        {"beta", "beta", cb_cell_beta, false},
                                        {"steps", "steps", steps, false},
                                        {"time", "seconds", cb_cell_seconds, false},
                                        {"+-", "seconds", doubt, false},
                                        {"speed-up", "speedup", cb_cell_factor, false},
                                        {"efficiency", "efficiency", cb_cell_percent, false},
                                        {"core-hours", "charged_core_hours", core_hours, false},
                                        {0}};
    static const char *const legend[] = {"=might be the best instead",
                                         "!is where ranks stop paying",
                                         "?is extrapolated beyond what was measured"};
    const cb_node *choices = cb_node_find(plan, "choices");
    cb_print_in_order(columns, choices, cb_node_count(plan, "methods") > 1);
    char text[256] = "* is the recommendation";
    for (size_t k = 0; k < CB_LENGTH(legend); k++) {
        bool is_used = false;
        for (size_t i = 0; i < cb_node_count(choices, ""); i++) {
            const cb_phrase marked = marks(cb_node_child(choices, i), "extrapolated");
            is_used |= strchr(marked.text, legend[k][0]) != NULL;
        }
        if (is_used) {
            cb_text_append(text, sizeof text, "; %c %s", legend[k][0], legend[k] + 1);
        }
    }
    putchar('\n');
    cb_print_paragraph("%s.%s", text,
                       cb_node_real(plan, "setup_seconds") > 0 &&
                               cb_node_find(plan, "charged_core_hours") != NULL
                           ? " Only core-hours include the setup."
                           : "");
}

static const cb_node *choice_on(const cb_node *method, int64_t ranks) {
    const cb_node *choices = cb_node_find(method, "choices");
    for (size_t i = 0; i < cb_node_count(choices, ""); i++) {
        if (cb_node_int(cb_node_child(choices, i), "ranks") == ranks) {
            return cb_node_child(choices, i);
        }
    }
    return NULL;
}

static const cb_node *fastest_of(const cb_node *method) {
    return choice_on(method, cb_node_int(method, "ranks_limit"));
}

static cb_phrase fastest_batch(const cb_node *method, const char *key) {
    return cb_cell_whole(fastest_of(method), key);
}

static cb_phrase fastest_time(const cb_node *method, const char *key) {
    return cb_cell_seconds(fastest_of(method), key);
}

static cb_phrase fastest_share(const cb_node *method, const char *key) {
    return cb_cell_percent(fastest_of(method), key);
}

static cb_phrase time_on_planned_ranks(const cb_node *method, const char *key) {
    return cb_cell_seconds(choice_on(method, cb_node_int(plan_of(method), "ranks")), key);
}

static cb_phrase remark(const cb_node *method, const char *key) {
    return cb_phrase_of("%s", fastest_of(method) == NULL              ? "no choice"
                              : cb_node_bool(fastest_of(method), key) ? "?"
                                                                      : "");
}

static void print_methods(const cb_node *plan) {
    const cb_phrase planned =
        cb_phrase_of("on %s", cb_phrase_counted(cb_node_real(plan, "ranks"), "rank").text);
    const cb_column columns[] = {{"method", "method", cb_cell_text, true},
                                 {"b_knee", "b_knee", cb_cell_steps, false},
                                 {planned.text, "seconds", time_on_planned_ranks, false},
                                 {"best ranks", "ranks_limit", cb_cell_whole, false},
                                 {"batch", "batch", fastest_batch, false},
                                 {"time", "seconds", fastest_time, false},
                                 {"efficiency", "efficiency", fastest_share, false},
                                 {"", "extrapolated", remark, true},
                                 {0}};
    puts("\nEach method on the recommended ranks, and at its fastest (? is extrapolated):");
    cb_print_table(columns, cb_node_find(plan, "methods"));
}

void cb_print_recommendation(const cb_node *result) {
    cb_print_paragraph("%s", cb_node_text(result, "plan/recommendation"));
}

void cb_print_plan(const cb_node *result) {
    const cb_node *plan = cb_node_find(result, "plan");
    const cb_node *sweeps = cb_node_find(result, "sweeps");
    bool has_prediction = false;
    for (size_t i = 0; i < cb_node_count(sweeps, ""); i++) {
        const cb_node *sweep = cb_node_child(sweeps, i);
        has_prediction |= !cb_node_bool(sweep, "measured");
        if (strcmp(cb_method_of(sweep), cb_method_of(plan)) == 0 &&
            strcmp(cb_goal_words(sweep).text, cb_goal_words(plan).text) == 0) {
            cb_print_fit(sweep, cb_has_methods(sweeps));
        }
    }
    if (has_prediction) {
        cb_print_prediction_notes(result);
    }
    print_choices(plan);
    if (cb_node_count(plan, "methods") > 1) {
        print_methods(plan);
    }
    putchar('\n');
    cb_print_recommendation(result);
    if (cb_node_count(plan, "slurm") > 0) {
        putchar('\n');
        cb_print_hanging("Slurm", 9, "%s", cb_node_text(plan, "slurm/options"));
    }
}
