/* A y that holds classes, as numbers or as names. Collective; ranks fail together. */
#ifndef CB_DATA_CLASSES_H
#define CB_DATA_CLASSES_H

#include "data/raw.h"

/* Turns y into one output for each class of the training rows. `test` is NULL, or their held-out
 * rows, from `test_name`; there a row of another class gets no 1, with a warning. */
cb_status cb_make_one_hot(cb_context *context, cb_raw_system *training, const char *test_name,
                          cb_raw_system *test);

cb_status cb_warn_of_classes(cb_context *context, const cb_raw_system *raw);

#endif
