/* Puts into words how two results differ. Local. */
#ifndef CB_STUDY_DIFFERENCE_H
#define CB_STUDY_DIFFERENCE_H

#include "base/tree.h"

/* Adds "--log-every is 5 in the first and not given in the second" to `text`, after a semicolon if
 * it is not the first. `prefix` is "--" for an option and "" for a figure. */
void cb_add_difference(char *text, size_t size, const char *prefix, const char *key,
                       const cb_node *first, const cb_node *second);

#endif
