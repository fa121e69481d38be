#include "commands/dispatch.h"

#include "base/collective.h"
#include "commands/commands.h"
#include "commands/in_session.h"
#include "options/conflicts.h"
#include "session/same_experiment.h"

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

/* Rank 0 alone reads the archives. */
static cb_status read_archives(cb_context *context, const cb_options *options, cb_node **result) {
    static cb_status (*const readers[CB_COMMANDS])(cb_context *, const cb_options *, cb_node **) = {
        [CB_COMMAND_SHOW] = cb_command_show,
        [CB_COMMAND_LIST] = cb_command_list,
        [CB_COMMAND_DIFF] = cb_command_diff};
    cb_status status = CB_OK;
    if (context->rank == 0) {
        status = readers[options->command](context, options, result);
        if (status == CB_OK && cb_tree_failed(*result)) {
            status = cb_fail(context, CB_ERROR_MACHINE, "out of memory for the results");
        }
    }
    if (status != CB_OK) {
        cb_tree_free(result);
    }
    return cb_agree(context, status);
}

cb_status cb_dispatch(cb_context *context, const cb_options *options, cb_node **result) {
    *result = NULL;
    CB_TRY(cb_agree(context, cb_check_conflicts(context, options)));
    CB_TRY(check_ranks_agree(context, options));
    if (options->command == CB_COMMAND_STUDY) {
        return cb_command_study(context, options, result);
    }
    return options->command < CB_COMMAND_STUDY
               ? cb_run_in_session(context, options, (cb_names){0}, result)
               : read_archives(context, options, result);
}
