#include "cli/print/result.h"

#include "cli/print/page.h"
#include "cli/print/table.h"

#include <stdio.h>
#include <string.h>

void cb_print_figure(const char *name, cb_phrase value, const char *meaning) {
    if (value.text[0] != '\0') {
        printf("  %-17s %15s   %s\n", name, value.text, meaning);
    }
}

cb_phrase cb_cell_of_batch(const cb_node *item, const char *key) {
    const cb_node *root = item;
    while (root->parent != NULL) {
        root = root->parent;
    }
    const cb_node *batches = cb_get(root, "batches");
    for (size_t i = 0; i < cb_count(batches); i++) {
        if (cb_get_int(cb_item(batches, i), "batch") == cb_get_int(item, "batch")) {
            return cb_cell_figure(cb_item(batches, i), key);
        }
    }
    return (cb_phrase){""};
}

void cb_print_sampling_note(const cb_node *result) {
    const char *asked = cb_get_text(cb_get(result, "options"), "sampling");
    const char *followed = cb_get_text(cb_item(cb_get(result, "batches"), 0), "sampling");
    if (followed[0] != '\0' && strcmp(asked, followed) != 0) {
        putchar('\n');
        cb_print_paragraph("The formulas and predictions are those of %s sampling, not %s.",
                           followed, asked);
    }
}

cb_phrase cb_phrase_counted(double count, const char *noun) {
    return cb_phrase_of("%s %s%s", cb_phrase_count(count).text, noun, count == 1 ? "" : "s");
}

const char *cb_metric_words(const cb_node *object) {
    return cb_has_text(object, "metric", "error") ? "error" : "excess loss";
}

void cb_print_result(const cb_node *result) {
    cb_print_heading(result);
    if (cb_count(cb_get(result, "plan")) > 0) {
        cb_print_plan(result);
    }
    if (cb_has_text(result, "command", "stats")) {
        cb_print_stats(result);
    } else if (cb_has_text(result, "command", "scale")) {
        cb_print_scale(result);
    } else if (cb_count(cb_get(result, "sweeps")) > 0) {
        cb_print_sweeps(result);
    } else {
        cb_print_runs(result);
    }
}
