#include "cli/print/table.h"

#include "cli/print/page.h"
#include "util/utf8.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COLUMNS = 16,
    GAP = 2
};

typedef struct layout {
    const cb_column *columns;
    int widths[MOST_COLUMNS];
    int gap;
} layout;

/* Blanks wait until something follows them, so that no line ends in one. */
static void print_cell(const char *text, int width, bool flush_left, int *blanks) {
    const int padding = width - cb_text_width(text, strlen(text));
    *blanks += flush_left ? 0 : padding;
    if (text[0] != '\0') {
        printf("%*s%s", *blanks, "", text);
        *blanks = 0;
    }
    *blanks += flush_left ? padding : 0;
}

/* The headings, where `item` is NULL. */
static void print_row(const layout *table, const cb_node *item) {
    int blanks = GAP;
    for (size_t j = 0; table->columns[j].heading != NULL; j++) {
        const cb_column *column = &table->columns[j];
        if (table->widths[j] > 0) {
            const cb_phrase cell = item == NULL ? cb_phrase_of("%s", column->heading)
                                                : column->cell(item, column->key);
            const char *text = cell.text[0] != '\0' || column->is_words ? cell.text : "-";
            print_cell(text, table->widths[j], column->is_words, &blanks);
            blanks += table->gap;
        }
    }
    putchar('\n');
}

/* 0 for a column without any entry. */
static int width_of(const cb_column *column, const cb_node *list, size_t first, size_t end) {
    int widest = 0;
    for (size_t i = first; i < end; i++) {
        const cb_phrase cell = column->cell(cb_node_child(list, i), column->key);
        const int width = cb_text_width(cell.text, strlen(cell.text));
        widest = width > widest ? width : widest;
    }
    const int heading = (int)strlen(column->heading);
    return widest > 0 && heading > widest ? heading : widest;
}

/* Prints the headings. Columns move closer if the page is too narrow for them. */
static layout start_table(const cb_column *columns, const cb_node *list, size_t first, size_t end) {
    layout table = {.columns = columns};
    int width = 0;
    for (size_t j = 0; columns[j].heading != NULL; j++) {
        table.widths[j] = width_of(&columns[j], list, first, end);
        width += table.widths[j] > 0 ? GAP + table.widths[j] : 0;
    }
    table.gap = width > CB_PAGE_WIDTH ? 1 : GAP;
    if (first < end) {
        putchar('\n');
        print_row(&table, NULL);
    }
    return table;
}

void cb_print_table(const cb_column *columns, const cb_node *list) {
    cb_print_rows(columns, list, 0, cb_node_count(list, ""));
}

void cb_print_rows(const cb_column *columns, const cb_node *list, size_t first, size_t end) {
    const layout table = start_table(columns, list, first, end);
    for (size_t i = first; i < end; i++) {
        print_row(&table, cb_node_child(list, i));
    }
}

/* The first item from `from` on that has this method, or the count. */
static size_t next_with(const cb_node *list, size_t from, const char *method) {
    while (from < cb_node_count(list, "") &&
           strcmp(cb_node_text(cb_node_child(list, from), "method"), method) != 0) {
        from++;
    }
    return from;
}

void cb_print_in_order(const cb_column *columns, const cb_node *list, bool names_methods) {
    const layout table = start_table(columns, list, 0, cb_node_count(list, ""));
    const char *last = "";
    for (size_t i = 0; i < cb_node_count(list, ""); i++) {
        const char *method = cb_node_text(cb_node_child(list, i), "method");
        if (names_methods && strcmp(method, last) != 0) {
            cb_print_hanging("", GAP, "with %s:", method);
        }
        print_row(&table, cb_node_child(list, i));
        last = method;
    }
}

void cb_print_by_method(const cb_column *columns, const cb_node *list, bool names_methods) {
    const size_t count = cb_node_count(list, "");
    const layout table = start_table(columns, list, 0, count);
    for (size_t first = 0; first < count; first++) {
        const char *method = cb_node_text(cb_node_child(list, first), "method");
        if (next_with(list, 0, method) < first) {
            continue;
        }
        if (names_methods) {
            cb_print_hanging("", GAP, "with %s:", method);
        }
        for (size_t i = first; i < count; i = next_with(list, i + 1, method)) {
            print_row(&table, cb_node_child(list, i));
        }
    }
}

cb_phrase cb_phrase_figure(double value) {
    if (isnan(value)) {
        return (cb_phrase){""};
    }
    return value >= 1e3 && value < 1e9 ? cb_phrase_count(value) : cb_phrase_of("%.4g", value);
}

cb_phrase cb_phrase_many(double count) {
    if (isnan(count)) {
        return (cb_phrase){""};
    }
    return count < 1e7 ? cb_phrase_count(count) : cb_phrase_of("%.2e", count);
}

cb_phrase cb_cell_text(const cb_node *item, const char *key) {
    char *safe = cb_utf8_copy(cb_node_text(item, key), CB_ESCAPE_CONTROLS);
    const cb_phrase cell = cb_phrase_of("%s", safe != NULL ? safe : "");
    free(safe);
    return cell;
}

cb_phrase cb_cell_whole(const cb_node *item, const char *key) {
    const double value = cb_node_real(item, key);
    return isnan(value) ? (cb_phrase){""} : cb_phrase_of("%.0f", value);
}

cb_phrase cb_cell_figure(const cb_node *item, const char *key) {
    return cb_phrase_figure(cb_node_real(item, key));
}

cb_phrase cb_cell_beta(const cb_node *item, const char *key) {
    const double beta = cb_node_real(item, key);
    return isnan(beta) ? (cb_phrase){""} : cb_phrase_of("%.10g", beta);
}

cb_phrase cb_cell_steps(const cb_node *item, const char *key) {
    const double steps = cb_node_real(item, key);
    if (steps > 0 && steps < 0.095) {
        return cb_phrase_of("%.2g", steps);
    }
    return steps < 99.95 ? cb_phrase_of("%.1f", steps) : cb_phrase_many(steps);
}

cb_phrase cb_cell_seconds(const cb_node *item, const char *key) {
    const double seconds = cb_node_real(item, key);
    return isnan(seconds) ? (cb_phrase){""} : cb_phrase_seconds(seconds);
}

cb_phrase cb_cell_bytes(const cb_node *item, const char *key) {
    const double bytes = cb_node_real(item, key);
    return isnan(bytes) ? (cb_phrase){""} : cb_phrase_bytes(bytes);
}

cb_phrase cb_cell_percent(const cb_node *item, const char *key) {
    const double share = cb_node_real(item, key);
    if (isnan(share)) {
        return (cb_phrase){""};
    }
    return cb_phrase_of("%.*f%%", share < 0.0995 ? 1 : 0, 100 * share);
}

cb_phrase cb_cell_factor(const cb_node *item, const char *key) {
    const double factor = cb_node_real(item, key);
    return isnan(factor) ? (cb_phrase){""} : cb_phrase_of("%.2f", factor);
}
