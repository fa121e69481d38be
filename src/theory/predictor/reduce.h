/* Every batch and alpha costs a few factorisations, so the model is first made small. */
#ifndef CB_THEORY_PREDICTOR_REDUCE_H
#define CB_THEORY_PREDICTOR_REDUCE_H

#include "theory/predictor/model.h"

/* Local. Projects a model on far fewer coordinates. For SGD alone `axes` is 0, and they are in
 * order of falling rate. Otherwise it counts the full model's diagonal coordinates. The full
 * curvature must be zero CB_SNAPSHOTS or more places from its diagonal. CB_STOPPED after a signal.
 */
cb_status cb_model_reduce(cb_context *context, const cb_model *full, size_t axes,
                          cb_model *reduced);

#endif
