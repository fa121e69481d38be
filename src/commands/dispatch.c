#include "commands/dispatch.h"

#include "base/collective.h"
#include "commands/commands.h"
#include "options/conflicts.h"
#include "options/methods.h"
#include "session/machine.h"
#include "session/same_experiment.h"
#include "session/workers.h"

static cb_status (*const COMMANDS[CB_COMMANDS])(cb_session *session) = {
    [CB_COMMAND_STATS] = cb_command_stats,     [CB_COMMAND_RUN] = cb_command_run,
    [CB_COMMAND_PREDICT] = cb_command_predict, [CB_COMMAND_SWEEP] = cb_command_sweep,
    [CB_COMMAND_SCALE] = cb_command_scale,     [CB_COMMAND_PLAN] = cb_command_plan};

/* Ranks that were given unlike settings would wait for each other for ever. */
static cb_status check_ranks_agree(cb_context *context, const cb_options *options) {
    cb_command command = options->command;
    cb_broadcast(context, &command, sizeof command);
    cb_node *first = context->rank == 0 ? cb_tree_copy(options->record) : NULL;
    cb_status status = cb_broadcast_tree(context, &first);
    const cb_differences differences = cb_compare_settings(command, first, options->record);
    cb_tree_free(&first);
    if (status == CB_OK && (command != options->command || differences.text[0] != '\0')) {
        status = cb_fail(context, CB_ERROR_INPUT, "ranks 0 and %d have different options: %s",
                         context->rank,
                         command != options->command ? "the command differs" : differences.text);
    }
    return cb_agree(context, status);
}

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

cb_status cb_dispatch(cb_context *context, const cb_options *options, cb_node **result) {
    *result = NULL;
    CB_TRY(cb_agree(context, cb_check_conflicts(context, options)));
    CB_TRY(check_ranks_agree(context, options));
    for (size_t i = 0; i < cb_count(options->ignored); i++) {
        cb_notice(context, "--%s has no effect on %s", options->ignored->children[i]->key,
                  cb_command_name(options->command));
    }
    if (options->command == CB_COMMAND_SHOW) {
        return cb_command_show(context, options, result);
    }
    if (cb_takes_data(options->command)) {
        cb_warn_of_unused_tasks(context);
    }
    cb_session session;
    cb_status status = cb_session_open(context, options, &session);
    if (status == CB_OK) {
        status = run_command(&session);
    }
    status = cb_session_close(&session, status);
    *result = session.result;
    return status;
}
