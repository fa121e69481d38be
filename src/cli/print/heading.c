/* The lines that open every result: the data as it was understood, and where the command ran. */
#include "cli/print/page.h"
#include "cli/print/result.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>

enum {
    INDENT = 9,
    MOST_SOURCES_SHOWN = 5,
    LINE_SIZE = 512
};

static const char *text_at(const cb_node *texts, size_t index) {
    return index < cb_count(texts) && texts->kind == CB_TEXTS ? texts->texts[index] : "";
}

static void print_sources(const cb_node *data) {
    const cb_node *sources = cb_get(data, "sources");
    const size_t count = cb_count(sources);
    for (size_t i = 0; i < count && i < MOST_SOURCES_SHOWN; i++) {
        cb_print_hanging(i == 0 ? "Data" : "", INDENT, "%s (%s)", text_at(sources, i),
                         text_at(cb_get(data, "formats"), i));
    }
    if (count > MOST_SOURCES_SHOWN) {
        cb_print_hanging("", INDENT, "and %zu more", count - MOST_SOURCES_SHOWN);
    }
}

static void print_shape(const cb_node *data) {
    static const char *const steps[][2] = {{"center", "centred"},
                                           {"standardize", "standardized"},
                                           {"intercept", "with an intercept"},
                                           {"normalize_rows", "rows normalized"}};
    const cb_node *preprocessing = cb_get(data, "preprocessing");
    char line[LINE_SIZE] = "";
    if (cb_get_int(data, "dropped_rows") > 0) {
        cb_text_append(line, sizeof line, ", after %s with missing values had been dropped",
                       cb_phrase_counted(cb_get_real(data, "dropped_rows"), "row").text);
    }
    const char *joint = "; ";
    if (!isnan(cb_get_real(preprocessing, "divide"))) {
        cb_text_append(line, sizeof line, "; divided by %g", cb_get_real(preprocessing, "divide"));
        joint = ", ";
    }
    for (size_t i = 0; i < CB_LENGTH(steps); i++) {
        if (cb_get_bool(preprocessing, steps[i][0])) {
            cb_text_append(line, sizeof line, "%s%s", joint, steps[i][1]);
            joint = ", ";
        }
    }
    cb_print_hanging("X", INDENT, "%s by %s%s",
                     cb_phrase_counted(cb_get_real(data, "rows"), "row").text,
                     cb_phrase_counted(cb_get_real(data, "columns"), "column").text, line);
}

static void print_y(const cb_node *data) {
    const double outputs = cb_get_real(data, "outputs");
    const bool one_hot = cb_get_bool(cb_get(data, "preprocessing"), "one_hot");
    if (outputs == 0) {
        cb_print_hanging("y", INDENT, "none: the error is planted");
    } else if (outputs == 1) {
        cb_print_hanging("y", INDENT, "%s", cb_get_text(data, "y_source"));
    } else {
        cb_print_hanging("y", INDENT, "%s; %s%s", cb_get_text(data, "y_source"),
                         cb_phrase_counted(outputs, "output").text,
                         one_hot ? ", one for each class" : "");
    }
}

static void print_machine(const cb_node *machine) {
    char line[LINE_SIZE] = "";
    if (cb_get_text(machine, "kernel")[0] != '\0') {
        cb_text_append(line, sizeof line, ", %s kernel", cb_get_text(machine, "kernel"));
    }
    if (cb_get_text(machine, "slurm_job_id")[0] != '\0') {
        cb_text_append(line, sizeof line, ", Slurm job %s", cb_get_text(machine, "slurm_job_id"));
    }
    cb_print_hanging("Machine", INDENT, "%s on %s%s%s",
                     cb_phrase_counted(cb_get_real(machine, "ranks"), "rank").text,
                     cb_phrase_counted(cb_get_real(machine, "nodes"), "node").text, line,
                     cb_has_text(machine, "timings", "simulated") ? "; the times are simulated"
                     : cb_has_text(machine, "timings", "shared_cores")
                         ? "; the ranks shared cores, so the times mean little"
                         : "");
}

void cb_print_heading(const cb_node *result) {
    const cb_node *data = cb_get(result, "data");
    if (cb_count(data) > 0) {
        print_sources(data);
        print_shape(data);
        print_y(data);
    }
    if (!cb_has_text(result, "command", "plan")) {
        print_machine(cb_get(result, "machine"));
    }
    const cb_node *tags = cb_get(result, "tags");
    for (size_t i = 0; i < cb_count(tags) && tags->kind == CB_OBJECT; i++) {
        const char *key = tags->children[i]->key;
        cb_print_hanging(i == 0 ? "Tags" : "", INDENT, "%s=%s", key, cb_get_text(tags, key));
    }
    if (cb_has_text(result, "status", "running")) {
        cb_print_hanging("Status", INDENT, "running, or killed: these are the results so far");
    } else if (!cb_has_text(result, "status", "complete")) {
        cb_print_hanging("Status", INDENT, "stopped: these are the results so far");
    }
}
