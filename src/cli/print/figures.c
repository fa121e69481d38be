#include "cli/print/figures.h"

#include "cli/print/page.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void cb_print_figure(const char *name, cb_phrase value, const char *meaning) {
    if (value.text[0] != '\0') {
        printf("  %-17s %15s   %s\n", name, value.text, meaning);
    }
}

const char *cb_method_of(const cb_node *item) {
    return cb_has_word(item, "method", "") ? "sgd" : cb_node_text(item, "method");
}

bool cb_has_methods(const cb_node *list) {
    bool found = false;
    for (size_t i = 0; i < cb_node_count(list, ""); i++) {
        found |= strcmp(cb_method_of(cb_node_child(list, i)), "sgd") != 0;
    }
    return found;
}

cb_phrase cb_cell_of_batch(const cb_node *item, const char *key) {
    if (cb_node_find(item, key) != NULL) {
        return cb_cell_figure(item, key);
    }
    const cb_node *root = item;
    while (cb_node_parent(root) != NULL) {
        root = cb_node_parent(root);
    }
    const cb_node *batches = cb_node_find(root, "batches");
    for (size_t i = 0; i < cb_node_count(batches, ""); i++) {
        if (cb_node_int(cb_node_child(batches, i), "batch") == cb_node_int(item, "batch")) {
            return cb_cell_figure(cb_node_child(batches, i), key);
        }
    }
    return (cb_phrase){""};
}

void cb_print_prediction_notes(const cb_node *result) {
    const cb_node *exact = cb_node_find(result, "stats/exact");
    if (exact != NULL && !cb_node_bool(exact, "") &&
        !isnan(cb_node_real(result, "batches/0/alpha_max"))) {
        putchar('\n');
        cb_print_paragraph("On a system this wide, alpha_max and all that is predicted or expected "
                           "are only estimates, mostly within a factor of 2. sweep measures them.");
    }
    const char *asked = cb_node_text(result, "options/sampling");
    const char *followed =
        cb_node_text(cb_node_child(cb_node_find(result, "batches"), 0), "sampling");
    if (followed[0] != '\0' && strcmp(asked, followed) != 0) {
        putchar('\n');
        cb_print_paragraph(
            strcmp(asked, "shuffle") == 0
                ? "The formulas are those of %s sampling, not %s, and predictions "
                  "are upper estimates. So a predicted best alpha may be far too small: sweep "
                  "measures it."
                : "The formulas and predictions are those of %s sampling, not %s.",
            followed, asked);
    }
}

bool cb_has_shares(const cb_node *object) {
    return strchr(cb_node_text(object, "metric"), '-') == NULL;
}

cb_phrase cb_metric_words(const cb_node *object) {
    if (cb_has_shares(object)) {
        return cb_phrase_of(cb_has_word(object, "metric", "error") ? "error" : "excess loss");
    }
    cb_phrase words = cb_phrase_of("%.30s", cb_node_text(object, "metric"));
    words.text[strcspn(words.text, "-")] = ' ';
    return words;
}

cb_phrase cb_goal_words(const cb_node *sweep) {
    if (isnan(cb_node_real(sweep, "target"))) {
        return cb_phrase_of("the goal of the table");
    }
    return cb_phrase_of("%s %s of %g", cb_has_shares(sweep) ? "an" : "a",
                        cb_metric_words(sweep).text, cb_node_real(sweep, "target"));
}

bool cb_has_word(const cb_node *node, const char *key, const char *word) {
    return strcmp(cb_node_text(node, key), word) == 0;
}

cb_phrase cb_phrase_rows_seen(const cb_node *item, const char *key, double steps) {
    const double rows = cb_node_real(item, key);
    return cb_phrase_many(isnan(rows) ? (steps < 1 ? 1 : steps) * cb_node_real(item, "batch")
                                      : rows);
}

cb_phrase cb_cell_date(const cb_node *item, const char *key) {
    const char *time = cb_node_text(item, key);
    return strlen(time) > strlen("YYYY-MM-DDTHH:MM")
               ? cb_phrase_of("%.10s %.5s", time, time + strlen("YYYY-MM-DDT"))
               : cb_phrase_of("no date");
}
