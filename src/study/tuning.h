/* Chooses the alpha of one point of a sweep, by racing ladders of alphas. */
#ifndef CB_STUDY_TUNING_H
#define CB_STUDY_TUNING_H

#include "study/trial.h"

/* Collective. `model` gives the rules, the seed and the number of repeats, but the races use
 * repeats of their own. Sets the point's `alpha`, `tried_alphas` and `tried_steps`; a predicted
 * `alpha` in it is where the search starts. May return CB_STOPPED, and then goes on from there. */
cb_status cb_tune_alpha(cb_lab *lab, const cb_trial *model, cb_node *point);

#endif
