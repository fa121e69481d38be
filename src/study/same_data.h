/* Whether two results describe the same data. Local. */
#ifndef CB_STUDY_SAME_DATA_H
#define CB_STUDY_SAME_DATA_H

#include "base/tree.h"

/* Compares checksum, shape, preprocessing, use of y and sampling. Where they differ, `difference`
 * says how, as in "--center is on in the first and off in the second". */
bool cb_same_data(const cb_node *first, const cb_node *second, char *difference, size_t size);

#endif
