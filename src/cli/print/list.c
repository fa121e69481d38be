/* `list`: one line for each archive, however long, so that it suits grep. */
#include "cli/print/figures.h"
#include "cli/print/page.h"
#include "cli/print/parts.h"
#include "cli/print/table.h"
#include "util/utf8.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_METHODS_SHOWN = 3,
    MOST_PADDED = 80 /* a longer cell pushes the rest of its own line along, and no other */
};

typedef struct cell {
    char text[PATH_MAX];
} cell;

#define ADD(to, ...) cb_text_append((to)->text, sizeof(to)->text, __VA_ARGS__)

typedef void cell_writer(cell *to, const cb_node *archive, const char *key);

static void plain(cell *to, const cb_node *archive, const char *key) {
    ADD(to, "%s", cb_node_text(archive, key));
}

static void date(cell *to, const cb_node *archive, const char *key) {
    ADD(to, "%s", cb_cell_date(archive, key).text);
}

static void data(cell *to, const cb_node *archive, const char *key) {
    const char *const *sources = cb_node_texts(archive, key);
    const size_t count = sources != NULL ? cb_node_count(archive, key) : 0;
    if (count == 0) {
        ADD(to, "%s", isnan(cb_node_real(archive, "columns")) ? "a table of runs" : "arrays");
        return;
    }
    const bool has_folder = strchr(sources[0], '/') != NULL && !strstr(sources[0], "spectrum=");
    ADD(to, "%s", has_folder ? strrchr(sources[0], '/') + 1 : sources[0]);
    if (count > 1) {
        ADD(to, " +%zu", count - 1);
    }
}

static void methods(cell *to, const cb_node *archive, const char *key) {
    const char *const *labels = cb_node_texts(archive, key);
    const size_t count = labels != NULL ? cb_node_count(archive, key) : 0;
    for (size_t i = 0; i < count && i < MOST_METHODS_SHOWN; i++) {
        ADD(to, "%s%s", i > 0 ? " " : "", labels[i]);
    }
    if (count > MOST_METHODS_SHOWN) {
        ADD(to, " +%zu", count - MOST_METHODS_SHOWN);
    }
}

static void answer(cell *to, const cb_node *archive, const char *key) {
    const cb_node *found = cb_node_find(archive, key);
    if (cb_node_count(archive, "methods") > 1 && cb_node_find(found, "method") != NULL) {
        ADD(to, "%s: ", cb_node_text(found, "method"));
    }
    if (cb_node_find(found, "ranks") != NULL) {
        ADD(to, "%s, batch %s, %s", cb_phrase_counted(cb_node_real(found, "ranks"), "rank").text,
            cb_cell_whole(found, "batch").text, cb_cell_seconds(found, "seconds").text);
    } else if (cb_node_find(found, "b_knee") != NULL) {
        const cb_phrase knee = cb_cell_steps(found, "b_knee");
        ADD(to, "%sb_knee%s%s", *knee.text ? "" : "no ", *knee.text ? " " : "", knee.text);
        if (!isnan(cb_node_real(found, "target"))) {
            ADD(to, " to %s %g", cb_node_text(found, "metric"), cb_node_real(found, "target"));
        }
        ADD(to, "%s", strcmp(cb_node_text(archive, "status"), "complete") != 0 ? " so far" : "");
    } else if (!isnan(cb_node_real(found, "steps_to_target"))) {
        ADD(to, "%s steps at batch %s", cb_cell_steps(found, "steps_to_target").text,
            cb_cell_whole(found, "batch").text);
    } else if (cb_node_find(found, "outcome") != NULL) {
        ADD(to, "%s at batch %s", cb_node_text(found, "outcome"),
            cb_cell_whole(found, "batch").text);
    } else if (cb_node_find(found, "row_seconds") != NULL) {
        ADD(to, "%s a row", cb_cell_seconds(found, "row_seconds").text);
    } else if (cb_node_find(found, "b_c") != NULL) {
        ADD(to, "b_c %s", cb_cell_figure(found, "b_c").text);
    }
}

static void tags(cell *to, const cb_node *archive, const char *key) {
    const cb_node *all = cb_node_find(archive, key);
    for (size_t i = 0; i < cb_node_count(all, ""); i++) {
        const cb_node *tag = cb_node_child(all, i);
        ADD(to, "%s%s=%s", i > 0 ? " " : "", cb_node_key(tag), cb_node_text(tag, ""));
    }
}

static const struct {
    const char *heading;
    const char *key;
    cell_writer *write;
} COLUMNS[] = {{"created (UTC)", "created", date}, {"archive", "path", plain},
               {"command", "command", plain},      {"status", "status", plain},
               {"data", "sources", data},          {"methods", "methods", methods},
               {"answer", "answer", answer},       {"tags", "tags", tags}};

/* The heading where `archive` is NULL. The caller frees it. */
static char *text_of(const cb_node *archive, size_t column) {
    cell made;
    made.text[0] = '\0';
    if (archive != NULL) {
        COLUMNS[column].write(&made, archive, COLUMNS[column].key);
    }
    return cb_utf8_copy(archive == NULL      ? COLUMNS[column].heading
                        : *made.text != '\0' ? made.text
                                             : "-",
                        CB_ESCAPE_CONTROLS);
}

static int width_of(const char *text) {
    return text != NULL ? cb_text_width(text, strlen(text)) : 0;
}

void cb_print_list(const cb_node *result) {
    const cb_node *archives = cb_node_find(result, "archives");
    const size_t count = cb_node_count(archives, "");
    int widths[CB_LENGTH(COLUMNS)] = {0};
    for (size_t i = 0; i <= count; i++) {
        for (size_t j = 0; j + 1 < CB_LENGTH(COLUMNS); j++) {
            char *text = text_of(cb_node_child(archives, i), j);
            const int width = width_of(text);
            widths[j] = width > widths[j] && width <= MOST_PADDED ? width : widths[j];
            free(text);
        }
    }
    for (size_t i = 0; i <= count && count > 0; i++) {
        for (size_t j = 0; j < CB_LENGTH(COLUMNS); j++) {
            char *text = text_of(i > 0 ? cb_node_child(archives, i - 1) : NULL, j);
            const int padding = widths[j] > width_of(text) ? widths[j] - width_of(text) : 0;
            printf("%s%*s%s", text != NULL ? text : "", padding, "",
                   j + 1 < CB_LENGTH(COLUMNS) ? "  " : "\n");
            free(text);
        }
    }
}
