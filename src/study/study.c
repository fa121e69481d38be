#include "study/study.h"

#include "base/collective.h"
#include "study/commands.h"

static cb_status dispatch(cb_session *session) {
    switch (session->options->command) {
    case CB_COMMAND_STATS:
        return cb_command_stats(session);
    case CB_COMMAND_RUN:
        return cb_command_run(session);
    case CB_COMMAND_PREDICT:
        return cb_command_predict(session);
    case CB_COMMAND_SWEEP:
        return cb_command_sweep(session);
    case CB_COMMAND_SCALE:
        return cb_command_scale(session);
    default:
        return cb_command_plan(session);
    }
}

cb_status cb_study(cb_context *context, const cb_options *options, cb_node **result) {
    *result = NULL;
    if (options->command == CB_COMMAND_SHOW) {
        const char *path = options->data.sources.items[0];
        return cb_agree(context,
                        context->rank == 0 ? cb_archive_read(context, path, result) : CB_OK);
    }
    cb_session session;
    cb_status status = cb_session_open(context, options, &session);
    if (status == CB_OK) {
        status = dispatch(&session);
    }
    status = cb_session_close(&session, status);
    *result = session.result;
    return status;
}
