/* --encode: a column of categories becomes a 0/1 column for each of its values. */
#ifndef CB_DATA_ENCODE_H
#define CB_DATA_ENCODE_H

#include "data/raw.h"

/* Collective; ranks fail together. Widens X by the values of the training rows, and sets the names
 * and checksums anew. `test` is NULL, or their held-out rows, where any other value gives zeros. */
cb_status cb_encode_columns(cb_context *context, const cb_data_options *options,
                            cb_raw_system *training, const char *test_name, cb_raw_system *test);

#endif
