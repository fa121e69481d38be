/* The fit of steps = steps_min · (1 + b_knee / batch), in the log of the steps. Local. */
#ifndef CB_STUDY_KNEE_H
#define CB_STUDY_KNEE_H

#include "base/context.h"

/* Fits one item of `sweeps` from its `points`: their measured steps or, where it has none because
 * it is a prediction, their predicted ones. Sets fit_status, fit_message, misfit, b_knee,
 * b_knee_low, b_knee_high and steps_min, and warns where the fit is not `ok`. */
void cb_fit_knee(cb_context *context, cb_node *sweep);

/* Sets those keys to null, for a sweep that is not finished. */
void cb_clear_knee(cb_node *sweep);

#endif
