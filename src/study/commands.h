/* The commands. Each is collective, and fills the session's result. */
#ifndef CB_STUDY_COMMANDS_H
#define CB_STUDY_COMMANDS_H

#include "study/session.h"

cb_status cb_command_stats(cb_session *session);
cb_status cb_command_run(cb_session *session);
cb_status cb_command_predict(cb_session *session);
cb_status cb_command_sweep(cb_session *session);
cb_status cb_command_scale(cb_session *session);
cb_status cb_command_plan(cb_session *session);

#endif
