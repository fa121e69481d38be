#include "cli/print/result.h"

#include "cli/print/figures.h"
#include "cli/print/parts.h"

#include <stdio.h>

static void print_experiment(const cb_node *result) {
    cb_print_heading(result);
    if (cb_node_count(result, "plan") > 0) {
        cb_print_plan(result);
    } else if (cb_has_word(result, "command", "stats")) {
        cb_print_stats(result);
    } else if (cb_has_word(result, "command", "scale")) {
        cb_print_scale(result);
    } else if (cb_node_count(result, "sweeps") > 0) {
        cb_print_sweeps(result);
    } else {
        cb_print_runs(result);
    }
}

void cb_print_result(const cb_node *result, bool brief) {
    if (brief && cb_node_count(result, "plan") > 0) {
        cb_print_recommendation(result);
    } else if (cb_has_word(result, "command", "show")) {
        puts(cb_node_text(result, "command_line"));
    } else if (cb_has_word(result, "command", "list")) {
        cb_print_list(result);
    } else if (cb_has_word(result, "command", "diff")) {
        cb_print_diff(result);
    } else {
        print_experiment(result);
    }
}
