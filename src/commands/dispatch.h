/* Runs one command. */
#ifndef CB_COMMANDS_DISPATCH_H
#define CB_COMMANDS_DISPATCH_H

#include "options/options.h"

/* Collective. Rank 0's `result` is the command's. After a failure it is NULL, unless it is whole
 * and only could not be written. The caller frees it whatever the status. */
cb_status cb_dispatch(cb_context *context, const cb_options *options, cb_node **result);

#endif
