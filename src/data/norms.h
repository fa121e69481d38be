/* The last step of preprocessing: the length of each row. */
#ifndef CB_DATA_NORMS_H
#define CB_DATA_NORMS_H

#include "data/system.h"

/* Collective. Fills `norms2`, after dividing the rows of X by their norms if `options` asks for
 * that; `divisors` then gets what each was divided by. Refuses an X that is all zero, or whose
 * fourth powers would leave the range of doubles. */
cb_status cb_measure_rows(cb_context *context, const cb_data_options *options, cb_system *system,
                          double *divisors);

#endif
