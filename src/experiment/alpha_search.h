/* Chooses the alpha of one point of a sweep, by racing several at a time, and its beta too where
 * neither the user nor the predictor has. */
#ifndef CB_EXPERIMENT_ALPHA_SEARCH_H
#define CB_EXPERIMENT_ALPHA_SEARCH_H

#include "experiment/runner/runner.h"

/* Collective. `model` gives the method and the rules, but the races use repeats of their own. Sets
 * the point's `alpha`, `beta` and what was tried, after the one alpha that it may have tried
 * already. The search starts from a predicted `alpha` in it, or else from what `before` found: the
 * point of a smaller batch, or NULL. May return CB_STOPPED, and then goes on from there. */
cb_status cb_search_alpha(cb_experiment *experiment, const cb_task *model,
                          const cb_sweep_point *before, cb_sweep_point *point);

#endif
