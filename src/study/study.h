/* Runs one command. */
#ifndef CB_STUDY_STUDY_H
#define CB_STUDY_STUDY_H

#include "base/context.h"
#include "study/options.h"

/* Collective; `plan` and `show` also take a context without MPI. On CB_OK and CB_STOPPED, rank 0's
 * `result` is the tree to print. The caller frees it whatever the status. */
cb_status cb_study(cb_context *context, const cb_options *options, cb_node **result);

#endif
