/* A list of a result as a table for people, on standard output. */
#ifndef CB_CLI_PRINT_TABLE_H
#define CB_CLI_PRINT_TABLE_H

#include <critbatch/result.h>

#include "util/text.h"

/* The cell for `key` of one item of the list; empty where there is nothing to say. */
typedef cb_phrase cb_cell_writer(const cb_node *item, const char *key);

typedef struct cb_column {
    const char *heading;
    const char *key;
    cb_cell_writer *cell;
    bool is_words; /* set flush left */
} cb_column;

/* `columns` ends with a row of zeros. A column without any entry is left out. */
void cb_print_table(const cb_column *columns, const cb_node *list);

/* The same for the items from `first` up to `end`. */
void cb_print_rows(const cb_column *columns, const cb_node *list, size_t first, size_t end);

/* The whole list, method by method, and if `names_methods` each under a line with its label, which
 * is too long for a column. */
void cb_print_by_method(const cb_column *columns, const cb_node *list, bool names_methods);

/* The same in the order of the list, with such a line wherever the method changes. */
void cb_print_in_order(const cb_column *columns, const cb_node *list, bool names_methods);

/* Four digits or so, as a count from 1000 up; empty for NAN. */
cb_phrase cb_phrase_figure(double value);

/* A count that stays narrow; empty for NAN. */
cb_phrase cb_phrase_many(double count);

cb_cell_writer cb_cell_text;
cb_cell_writer cb_cell_whole; /* without commas, as an option takes it */
cb_cell_writer cb_cell_figure;
cb_cell_writer cb_cell_beta; /* with digits enough to tell it from 1 */
cb_cell_writer cb_cell_steps;
cb_cell_writer cb_cell_seconds;
cb_cell_writer cb_cell_bytes;
cb_cell_writer cb_cell_percent;
cb_cell_writer cb_cell_factor;

#endif
