/* The commands, one file each. They are collective unless marked. */
#ifndef CB_COMMANDS_COMMANDS_H
#define CB_COMMANDS_COMMANDS_H

#include "experiment/experiment.h"

/* These fill the session's result. */
cb_status cb_command_stats(cb_session *session);
cb_status cb_command_run(cb_session *session);
cb_status cb_command_predict(cb_session *session);
cb_status cb_command_sweep(cb_session *session);
cb_status cb_command_scale(cb_session *session);
cb_status cb_command_plan(cb_session *session);

/* Runs three of those, and gives the result of the last that ran, as cb_dispatch does. */
cb_status cb_command_study(cb_context *context, const cb_options *options, cb_node **result);

/* Local. These only read archives, and so have no session. */
cb_status cb_command_show(cb_context *context, const cb_options *options, cb_node **result);
cb_status cb_command_list(cb_context *context, const cb_options *options, cb_node **result);
cb_status cb_command_diff(cb_context *context, const cb_options *options, cb_node **result);

/* The body of `run`, for a problem that outlives the command. */
cb_status cb_run_experiment(cb_experiment *experiment);

#endif
