#include "commands/in_session.h"

#include "commands/commands.h"
#include "options/methods.h"
#include "session/machine.h"
#include "session/workers.h"

static cb_status (*const COMMANDS[CB_COMMANDS])(cb_session *session) = {
    [CB_COMMAND_STATS] = cb_command_stats,     [CB_COMMAND_RUN] = cb_command_run,
    [CB_COMMAND_PREDICT] = cb_command_predict, [CB_COMMAND_SWEEP] = cb_command_sweep,
    [CB_COMMAND_SCALE] = cb_command_scale,     [CB_COMMAND_PLAN] = cb_command_plan};

/* The command sees options whose methods all have their workers. */
static cb_status run_command(cb_session *session) {
    const cb_options *given = session->options;
    cb_method methods[CB_MOST_METHODS];
    CB_TRY(cb_fill_in_workers(session, methods));
    cb_options filled = *given;
    filled.methods.items = methods;
    session->options = &filled;
    const cb_status status = COMMANDS[given->command](session);
    session->options = given;
    return status;
}

cb_status cb_run_in_session(cb_context *context, const cb_options *options, cb_names outdated,
                            cb_node **result) {
    for (size_t i = 0; i < cb_count(options->ignored); i++) {
        cb_notice(context, "--%s has no effect on %s", options->ignored->children[i]->key,
                  cb_command_name(options->command));
    }
    if (cb_takes_data(options->command)) {
        cb_warn_of_unused_tasks(context);
    }
    cb_session session;
    cb_status status = cb_session_open(context, options, &session);
    session.outdated = outdated;
    if (status == CB_OK) {
        status = run_command(&session);
    }
    status = cb_session_close(&session, status);
    if (status != CB_OK && status != CB_STOPPED && !session.is_unsaved) {
        cb_tree_free(&session.result);
    }
    *result = session.result;
    return status;
}
