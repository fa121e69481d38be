/* The fit of steps = steps_min · (1 + b_knee / batch), in the log of the steps. Local. */
#ifndef CB_EXPERIMENT_KNEE_H
#define CB_EXPERIMENT_KNEE_H

#include "records/sweep.h"

/* Sets and saves the sweep's `knee`, from the measured steps of its points or, where they have
 * none because it is a prediction, their predicted ones. Its message advises no batch above
 * `most_batch`. */
void cb_fit_knee(cb_sweep *sweep, double most_batch);

/* Warns where the fit is not `ok`, and where the steps do not follow its form. */
void cb_warn_of_knee(cb_context *context, const cb_sweep *sweep);

#endif
