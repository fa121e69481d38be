/* `scale`. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>

static cb_phrase spread(const cb_node *point, const char *key) {
    const double range =
        cb_node_real(point, "step_seconds_high") - cb_node_real(point, "step_seconds_low");
    const double share = range / cb_node_real(point, key);
    return isfinite(share) ? cb_phrase_of("%.0f%%", 100 * share) : (cb_phrase){""};
}

static cb_phrase byte_rate(const cb_node *model, const char *key) {
    const cb_phrase bytes = cb_cell_bytes(model, key);
    return bytes.text[0] == '\0' ? bytes : cb_phrase_of("%s/s", bytes.text);
}

static void print_model(const cb_node *model) {
    static const cb_column terms[] = {
        {"of each step, whatever its batch", "fixed_seconds", cb_cell_seconds, false},
        {"for each row of the rank that has most", "row_seconds", cb_cell_seconds, false},
        {"more for a row that the batch has not drawn before", "fetch_seconds", cb_cell_seconds,
         false},
        {"more for such a row, for each other rank on the node", "crowding_seconds",
         cb_cell_seconds, false},
        {"for each row of the batch, on every rank", "sampler_seconds", cb_cell_seconds, false},
        {"in the allreduce of a step", "message_bytes", cb_cell_bytes, false},
        {"is the form of that allreduce", "allreduce", cb_cell_text, false},
        {"for each round of it within a node", "node_latency", cb_cell_seconds, false},
        {"within a node", "node_bandwidth", byte_rate, false},
        {"for each round of it between nodes", "network_latency", cb_cell_seconds, false},
        {"between nodes", "network_bandwidth", byte_rate, false},
        {"of an allreduce is not hidden by delay=1", "unhidden", cb_cell_percent, false}};
    if (cb_node_count(model, "") == 0) {
        return;
    }
    printf("\nThe cost model, which misses the timings by %s (rms) and %s at worst:\n",
           cb_cell_percent(model, "misfit").text, cb_cell_percent(model, "worst_misfit").text);
    for (size_t i = 0; i < CB_LENGTH(terms); i++) {
        cb_print_figure(terms[i].key, terms[i].cell(model, terms[i].key), terms[i].heading);
    }
    const cb_node *updates = cb_node_find(model, "updates");
    for (size_t i = 0; i < cb_node_count(updates, ""); i++) {
        const cb_node *update = cb_node_child(updates, i);
        char meaning[128] = "";
        cb_text_append(meaning, sizeof meaning, "more in a step of %s",
                       cb_cell_text(update, "method").text);
        cb_print_figure("update", cb_phrase_seconds(fmax(0, cb_node_real(update, "seconds"))),
                        meaning);
    }
}

void cb_print_scale(const cb_node *result) {
    static const cb_column strong[] = {{"ranks", "ranks", cb_cell_whole, false},
                                       {"nodes", "nodes", cb_cell_whole, false},
                                       {"batch", "batch", cb_cell_whole, false},
                                       {"step", "step_seconds", cb_cell_seconds, false},
                                       {"spread", "step_seconds", spread, false},
                                       {"compute", "compute_seconds", cb_cell_seconds, false},
                                       {"wait", "wait_seconds", cb_cell_seconds, false},
                                       {"allreduce", "allreduce_seconds", cb_cell_seconds, false},
                                       {"model", "model_seconds", cb_cell_seconds, false},
                                       {"speed-up", "speedup", cb_cell_factor, false},
                                       {0}};
    static const cb_column weak[] = {{"ranks", "ranks", cb_cell_whole, false},
                                     {"rows per rank", "rows_per_rank", cb_cell_whole, false},
                                     {"batch", "batch", cb_cell_whole, false},
                                     {"step", "step_seconds", cb_cell_seconds, false},
                                     {"model", "model_seconds", cb_cell_seconds, false},
                                     {"efficiency", "efficiency", cb_cell_percent, false},
                                     {0}};
    const cb_node *scale = cb_node_find(result, "scale");
    const bool has_methods = cb_has_methods(cb_node_find(scale, "points"));
    if (cb_node_count(scale, "points") > 0) {
        puts("\nStrong scaling: the median time of a step, with the spread between its quartiles.");
        cb_print_by_method(strong, cb_node_find(scale, "points"), has_methods);
    }
    if (cb_node_count(scale, "weak_points") > 0 && cb_node_count(scale, "layouts") > 1) {
        puts("\nWeak scaling: the batch grows with the ranks.");
        cb_print_by_method(weak, cb_node_find(scale, "weak_points"), has_methods);
    }
    const cb_node *skipped = cb_node_find(scale, "skipped");
    for (size_t i = 0; i < cb_node_count(skipped, ""); i++) {
        const cb_node *layout = cb_node_child(skipped, i);
        putchar('\n');
        cb_print_paragraph("Not timed on %s: %s.",
                           cb_phrase_counted(cb_node_real(layout, "ranks"), "rank").text,
                           cb_node_text(layout, "reason"));
    }
    print_model(cb_node_find(scale, "model"));
}
