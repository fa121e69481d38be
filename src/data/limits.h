/* The largest input that is read. docs/input.md states the same figures. */
#ifndef CB_DATA_LIMITS_H
#define CB_DATA_LIMITS_H

#include <stdint.h>

#define CB_MAX_ROWS INT64_C(1000000000000)
#define CB_MAX_COLUMNS INT64_C(100000000)
#define CB_MAX_ENDLESS_COLUMNS INT64_C(1000000000000000)
#define CB_MAX_LINE_BYTES (INT64_C(256) << 20)

/* A zip archive may unpack to this size, or to this many times its own. */
#define CB_MAX_ZIP_BYTES (INT64_C(1) << 30)
#define CB_MAX_ZIP_RATIO 1000

/* The classes of --one-hot, or the values of a column of --encode; and the length of one. */
#define CB_MAX_CATEGORIES 10000
#define CB_MAX_WORD_BYTES 1000

/* Moments take fourth powers of the preprocessed rows and sum them, so ‖x‖ and |y| must stay
 * below the first figure, and the longest row must reach the second. */
#define CB_MAX_MAGNITUDE 1e60
#define CB_MIN_MAGNITUDE 1e-60
#define CB_MAX_RIDGE 1e120 /* which is added to squares */

/* Sums of a column's squares must not underflow, so its largest value must reach this, or be 0. */
#define CB_MIN_COLUMN_MAGNITUDE 1e-100

#endif
