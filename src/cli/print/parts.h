/* The parts of a printed result, one for each kind of figure. */
#ifndef CB_CLI_PRINT_PARTS_H
#define CB_CLI_PRINT_PARTS_H

#include <critbatch/result.h>

void cb_print_heading(const cb_node *result);
void cb_print_stats(const cb_node *result);
void cb_print_runs(const cb_node *result);
void cb_print_sweeps(const cb_node *result);
void cb_print_scale(const cb_node *result);
void cb_print_plan(const cb_node *result);
void cb_print_recommendation(const cb_node *result);
void cb_print_list(const cb_node *result);
void cb_print_diff(const cb_node *result);

/* A sweep's b_knee, in a paragraph. */
void cb_print_fit(const cb_node *sweep, bool names_method);

/* The critical batch sizes by formula, side by side. */
void cb_print_critical_batches(const cb_node *result);

#endif
