/* Runs a command that has one archive, from opening its session to closing it. */
#ifndef CB_COMMANDS_IN_SESSION_H
#define CB_COMMANDS_IN_SESSION_H

#include "options/options.h"

/* Collective. Its first commit removes the `outdated` files. `*result` is as for cb_dispatch. */
cb_status cb_run_in_session(cb_context *context, const cb_options *options, cb_names outdated,
                            cb_node **result);

#endif
