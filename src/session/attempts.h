/* When a result was made, and by which tries: `created`, `updated` and `attempts[]`. Local. */
#ifndef CB_SESSION_ATTEMPTS_H
#define CB_SESSION_ATTEMPTS_H

#include "base/tree.h"

/* For a resumed result, before its `machine` is renewed. One from before there were attempts gets
 * the last try that `machine` tells of, without a date. */
void cb_keep_earlier_attempt(cb_node *result);

/* Adds a try that starts now, on the result's `machine`. */
void cb_begin_attempt(cb_node *result);

/* Notes that the last try has taken `seconds` up to now. */
void cb_update_attempt(cb_node *result, double seconds);

#endif
