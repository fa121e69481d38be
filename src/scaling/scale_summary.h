/* What follows from the timings in a result's `scale`. Local. */
#ifndef CB_SCALING_SCALE_SUMMARY_H
#define CB_SCALING_SCALE_SUMMARY_H

#include "scaling/cost_model.h"

/* The item of `layouts` or `skipped` with these ranks, or NULL. */
cb_node *cb_find_ranks(const cb_node *list, int64_t ranks);

/* The item of `points` or `weak_points` with this method, these ranks and this batch, or NULL. */
cb_node *cb_find_timed(const cb_node *list, const char *label, int64_t ranks, int64_t batch);

/* Refuses a `scale` from an archive whose lists are missing or whose timings are impossible. */
cb_status cb_check_scale(cb_context *context, const cb_node *scale);

/* Fits and describes `model`, and gives each point its model_seconds, speedup and efficiency.
 * `form` is as for cb_fit_cost_model. */
void cb_summarize_scale(cb_node *result, cb_allreduce_form form);

/* Warns if the timings of a summarized `scale` are from ranks that shared cores or, once they are
 * final, are noisy or do not follow the model. */
void cb_warn_of_timings(cb_context *context, const cb_node *scale, bool is_final);

#endif
