/* Whether a linear method is stable at a constant alpha and batch: its mean must be, and steady
 * noise must renew less than itself. All is in the units of the eigenbasis, and local. */
#ifndef CB_THEORY_PREDICTOR_STABILITY_H
#define CB_THEORY_PREDICTOR_STABILITY_H

#include "theory/predictor/moments.h"

/* The stretch has no average, and its level is not read. `scratch` has room for order × (order + 1)
 * values. */
bool cb_is_stable(cb_worker *worker, const cb_stretch *stretch, double *scratch);

#endif
