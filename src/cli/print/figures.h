/* What the parts of a printed result share. */
#ifndef CB_CLI_PRINT_FIGURES_H
#define CB_CLI_PRINT_FIGURES_H

#include <critbatch/result.h>

#include "util/text.h"

/* A named figure on one line; nothing where `value` is empty. */
void cb_print_figure(const char *name, cb_phrase value, const char *meaning);

/* A cell with the item's value of `key`, or in an older archive that in `batches` for its batch. */
cb_phrase cb_cell_of_batch(const cb_node *item, const char *key);

/* The label of a run or a sweep. An archive from before there were methods has none. */
const char *cb_method_of(const cb_node *item);

/* Whether any item of the list has another method than plain SGD. */
bool cb_has_methods(const cb_node *list);

/* Says where predictions are estimates, or the formulas are of another sampling than was asked for.
 */
void cb_print_prediction_notes(const cb_node *result);

/* Whether the targets of the `metric` of `object` are shares of its start. */
bool cb_has_shares(const cb_node *object);

/* "excess loss" or "test accuracy", by that metric. */
cb_phrase cb_metric_words(const cb_node *object);

/* "an excess loss of 0.01", or "a test accuracy of 0.8". */
cb_phrase cb_goal_words(const cb_node *sweep);

/* "2026-03-01 14:05" for an ISO 8601 time, and "no date" where there is none. */
cb_phrase cb_cell_date(const cb_node *item, const char *key);

bool cb_has_word(const cb_node *node, const char *key, const char *word);

/* The rows under `key`. An archive from before that key has only the steps. */
cb_phrase cb_phrase_rows_seen(const cb_node *item, const char *key, double steps);

#endif
