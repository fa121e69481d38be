/* Decimal numbers, read the same way under any locale. Nothing here is collective. */
#ifndef CB_DATA_FORMATS_TEXT_NUMBER_H
#define CB_DATA_FORMATS_TEXT_NUMBER_H

#include "data/formats/text/span.h"

#include <stdint.h>

/* Reads the number that starts at `at`: a sign, digits around the decimal `mark`, and an exponent
 * after E or D. Gives the nearest double, which is infinite on overflow. Returns where the number
 * ends, or NULL if none starts here. */
const char *cb_scan_number(const char *at, const char *end, char mark, double *value);

/* Takes up to `most` finite numbers off the front of `text`, each with any spaces before it and a
 * delimiter right after it. Gives their count. This is where a large table's time goes. */
size_t cb_scan_numbers(cb_span *text, char mark, char delimiter, double *values, size_t most);

/* As cb_scan_number, for a run of digits. One of more than INT64_MAX gives INT64_MAX. */
const char *cb_scan_count(const char *at, const char *end, int64_t *count);

#endif
