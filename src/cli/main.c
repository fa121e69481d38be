/* The program: reads the command line, calls the library, and prints what it returns. */
#include "base/collective.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/options/request.h"
#include "cli/print/json.h"
#include "cli/print/result.h"
#include "cli/signals.h"
#include "study/study.h"

#include <errno.h>
#include <hdf5.h>
#include <stdio.h>
#include <string.h>

static cb_status finish_output(cb_context *context) {
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return CB_OK;
    }
    return cb_fail(context, CB_ERROR_MACHINE, "cannot write to standard output: %s",
                   strerror(errno));
}

static cb_status print_result(cb_context *context, const cb_request *request,
                              const cb_node *result) {
    if (request->options.command == CB_COMMAND_SHOW) {
        const cb_node *warnings = cb_get(result, "warnings");
        for (size_t i = 0; i < cb_count(warnings); i++) {
            cb_say("warning: ", cb_get_text(cb_item(warnings, i), "message"));
        }
    }
    if (!request->json) {
        cb_print_result(result);
    } else if (!cb_print_json(result)) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for printing the result");
    }
    return finish_output(context);
}

static cb_status run_command(cb_context *context, const cb_request *request) {
    const bool speaks = context->rank == 0;
    CB_TRY(cb_agree(context, speaks ? cb_request_protect_inputs(context, request) : CB_OK));
    cb_console console = {0};
    if (speaks) {
        cb_console_open(&console, &context->journal->listener);
    }
    for (size_t i = 0; i < cb_count(request->idle); i++) {
        cb_notice(context, "--%s has no effect on %s", request->idle->children[i]->key,
                  cb_command_name(request->options.command));
    }
    if (cb_takes_data(request->options.command)) {
        cb_warn_of_unused_tasks(context);
    }
    cb_node *result = NULL;
    const cb_status status = cb_study(context, &request->options, &result);
    cb_console_clear(&console);
    context->journal->listener = (cb_listener){0};

    const bool prints = speaks && result != NULL && (status == CB_OK || status == CB_STOPPED);
    const cb_status printed =
        cb_agree(context, prints ? print_result(context, request, result) : CB_OK);
    cb_tree_free(&result);
    return printed != CB_OK ? printed : status;
}

static cb_status act(cb_context *context, const cb_request *request) {
    switch (request->action) {
    case CB_ACTION_COMMAND:
        return run_command(context, request);
    case CB_ACTION_COMMAND_HELP:
        cb_print_command_help(request->options.command);
        break;
    case CB_ACTION_HELP:
        cb_print_help();
        break;
    case CB_ACTION_VERSION:
        puts("critbatch " CB_VERSION);
        break;
    }
    return finish_output(context);
}

static void explain_status(cb_context *context, const cb_request *request, cb_status status) {
    if (status == CB_STOPPED) {
        cb_explain(context, "%s. %s", context->journal->message,
                   request->options.command == CB_COMMAND_STATS ? "The figures are not complete"
                   : request->options.output == NULL ? "With -o FILE it could have been resumed"
                   : request->options.resume         ? "Repeat the command to go on"
                   : request->options.force ? "To go on, repeat it with --resume for --force"
                                            : "To go on, repeat the command with --resume");
        cb_say("", context->journal->message);
    } else if (status != CB_OK) {
        cb_say("error: ", context->journal->message);
    }
}

int main(int argc, char **argv) {
    cb_ignore_write_signals();
    /* We close every file. HDF5's own clean-up only complains, once it has met a damaged one. */
    H5dont_atexit();

    cb_journal journal = {0};
    cb_context context;
    cb_context_open(&context, MPI_COMM_NULL, &journal);
    cb_request request;
    cb_status status = cb_request_parse(&context, argc, (const char **)argv, &request);

    /* A refusal goes through MPI too where a launcher would kill rank 0 before it has spoken. */
    const bool with_mpi = status != CB_OK ? cb_has_mpi_launcher()
                                          : request.action == CB_ACTION_COMMAND &&
                                                cb_takes_data(request.options.command);
    if (with_mpi) {
        journal.listener.stop_signal = cb_catch_stop_signals();
        cb_start_mpi(&argc, &argv);
        cb_context_open(&context, MPI_COMM_WORLD, &journal);
        status = cb_agree(&context, status);
    }
    const bool speaks = with_mpi ? context.rank == 0 : cb_is_first_task();
    if (status == CB_OK && (with_mpi || speaks)) {
        status = act(&context, &request);
    }
    if (speaks) {
        explain_status(&context, &request, status);
    }
    cb_request_free(&request);
    cb_journal_clear(&journal);
    if (with_mpi) {
        MPI_Barrier(context.comm);
        cb_context_close(&context);
        MPI_Finalize();
    }
    return (int)status;
}
