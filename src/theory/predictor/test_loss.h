/* The loss on the held-out rows, as a function of the mean ē and of the model's coordinates. */
#ifndef CB_THEORY_PREDICTOR_TEST_LOSS_H
#define CB_THEORY_PREDICTOR_TEST_LOSS_H

#include "theory/predictor/building.h"
#include "theory/predictor/model.h"

/* Collective. Fills in the model's `test_losses` and the mean's `test_terms`, in one pass over the
 * held-out rows. `starts` are as cb_mean_find gives them. */
cb_status cb_measure_test_loss(const cb_building *building, const cb_forms *forms,
                               const double *starts, const cb_mean *mean, const cb_model *model);

#endif
