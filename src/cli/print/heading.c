/* The lines that open every result: the data as it was understood, and where the command ran. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"

#include <math.h>
#include <stdio.h>

enum {
    INDENT = 9,
    MOST_SOURCES_SHOWN = 5,
    LINE_SIZE = 512
};

static const char *text_at(const cb_node *texts, size_t index) {
    const char *const *all = cb_node_texts(texts, "");
    return all != NULL && index < cb_node_count(texts, "") ? all[index] : "";
}

static void print_sources(const cb_node *data) {
    const cb_node *sources = cb_node_find(data, "sources");
    const size_t count = cb_node_count(sources, "");
    for (size_t i = 0; i < count && i < MOST_SOURCES_SHOWN; i++) {
        cb_print_hanging(i == 0 ? "Data" : "", INDENT, "%s (%s)", text_at(sources, i),
                         text_at(cb_node_find(data, "formats"), i));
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
    const cb_node *preprocessing = cb_node_find(data, "preprocessing");
    char line[LINE_SIZE] = "";
    if (cb_node_int(data, "dropped_rows") > 0) {
        cb_text_append(line, sizeof line, ", after %s with missing values had been dropped",
                       cb_phrase_counted(cb_node_real(data, "dropped_rows"), "row").text);
    }
    const char *joint = "; ";
    if (!isnan(cb_node_real(preprocessing, "divide"))) {
        cb_text_append(line, sizeof line, "; divided by %g", cb_node_real(preprocessing, "divide"));
        joint = ", ";
    }
    for (size_t i = 0; i < CB_LENGTH(steps); i++) {
        if (cb_node_bool(preprocessing, steps[i][0])) {
            cb_text_append(line, sizeof line, "%s%s", joint, steps[i][1]);
            joint = ", ";
        }
    }
    const double rows = cb_node_real(data, "rows");
    cb_print_hanging("X", INDENT, "%s by %s%s",
                     isnan(rows) ? "endless rows" : cb_phrase_counted(rows, "row").text,
                     cb_phrase_counted(cb_node_real(data, "columns"), "column").text, line);
}

static void print_y(const cb_node *data) {
    const double outputs = cb_node_real(data, "outputs");
    const bool one_hot = cb_node_bool(data, "preprocessing/one_hot");
    if (outputs == 0) {
        cb_print_hanging("y", INDENT, "none: the error is planted");
    } else if (outputs == 1) {
        cb_print_hanging("y", INDENT, "%s", cb_node_text(data, "y_source"));
    } else {
        cb_print_hanging("y", INDENT, "%s; %s%s", cb_node_text(data, "y_source"),
                         cb_phrase_counted(outputs, "output").text,
                         one_hot ? ", one for each class" : "");
    }
}

static void print_test(const cb_node *data) {
    const double rows = cb_node_real(data, "test_rows");
    const cb_node *sources = cb_node_find(data, "test/sources");
    const size_t count = cb_node_count(sources, "");
    if (isnan(rows)) {
        return;
    }
    char line[LINE_SIZE] = "";
    if (count > 1) {
        cb_text_append(line, sizeof line, " and %zu more", count - 1);
    }
    if (cb_node_int(data, "test/dropped_rows") > 0) {
        cb_text_append(line, sizeof line, ", after %s with missing values had been dropped",
                       cb_phrase_counted(cb_node_real(data, "test/dropped_rows"), "row").text);
    }
    cb_print_hanging("Test", INDENT, "%s %s%s%s", cb_phrase_counted(rows, "row").text,
                     count > 0 ? "from " : "held out from the data", text_at(sources, 0), line);
}

static cb_phrase job_of(const cb_node *item) {
    const char *job = cb_node_text(item, "slurm_job_id");
    return cb_phrase_of("%s%s", *job != '\0' ? ", Slurm job " : "", job);
}

static void print_attempts(const cb_node *attempts) {
    for (size_t i = 0; i < cb_node_count(attempts, ""); i++) {
        const cb_node *attempt = cb_node_child(attempts, i);
        const cb_phrase seconds = cb_cell_seconds(attempt, "seconds");
        cb_print_hanging(i == 0 ? "Tries" : "", INDENT, "%s%s: %s%s%s on %s%s",
                         cb_cell_date(attempt, "started").text,
                         cb_has_word(attempt, "started", "") ? "" : " UTC", seconds.text,
                         seconds.text[0] != '\0' ? ", " : "",
                         cb_phrase_counted(cb_node_real(attempt, "ranks"), "rank").text,
                         cb_phrase_counted((double)cb_node_count(attempt, "hosts"), "node").text,
                         job_of(attempt).text);
    }
}

static void print_machine(const cb_node *machine, bool was_resumed) {
    char line[LINE_SIZE] = "";
    if (cb_node_text(machine, "kernel")[0] != '\0') {
        cb_text_append(line, sizeof line, ", %s kernel", cb_node_text(machine, "kernel"));
    }
    cb_text_append(line, sizeof line, "%s", job_of(machine).text);
    cb_print_hanging("Machine", INDENT, "%s%s on %s%s%s", was_resumed ? "in the last try, " : "",
                     cb_phrase_counted(cb_node_real(machine, "ranks"), "rank").text,
                     cb_phrase_counted(cb_node_real(machine, "nodes"), "node").text, line,
                     cb_has_word(machine, "timings", "simulated") ? "; the times are simulated"
                     : cb_has_word(machine, "timings", "shared_cores")
                         ? "; the ranks shared cores, so the times mean little"
                         : "");
}

void cb_print_heading(const cb_node *result) {
    const cb_node *data = cb_node_find(result, "data");
    if (cb_node_count(data, "") > 0) {
        print_sources(data);
        print_shape(data);
        print_y(data);
        print_test(data);
    }
    if (cb_node_real(result, "options/ridge") > 0) {
        cb_print_hanging("Ridge", INDENT, "%g", cb_node_real(result, "options/ridge"));
    }
    if (!cb_has_word(result, "command", "plan")) {
        print_machine(cb_node_find(result, "machine"), cb_node_count(result, "attempts") > 1);
    }
    if (cb_node_count(result, "attempts") > 1) {
        print_attempts(cb_node_find(result, "attempts"));
    } else if (!cb_has_word(result, "created", "") && !cb_has_word(result, "options/output", "")) {
        cb_print_hanging("Date", INDENT, "%s UTC", cb_cell_date(result, "created").text);
    }
    const cb_node *tags = cb_node_find(result, "tags");
    for (size_t i = 0; i < cb_node_count(tags, "") && cb_node_kind(tags) == CB_OBJECT; i++) {
        const char *key = cb_node_key(cb_node_child(tags, i));
        cb_print_hanging(i == 0 ? "Tags" : "", INDENT, "%s=%s", key,
                         cb_node_text(cb_node_child(tags, i), ""));
    }
    if (cb_has_word(result, "status", "running")) {
        cb_print_hanging("Status", INDENT, "running, or killed: these are the results so far");
    } else if (!cb_has_word(result, "status", "complete")) {
        cb_print_hanging("Status", INDENT, "stopped: these are the results so far");
    }
}
