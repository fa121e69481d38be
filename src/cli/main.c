/* The program: reads the command line, calls the library, and prints what it returns. */
#include <critbatch/critbatch.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/parse.h"
#include "cli/print/json.h"
#include "cli/print/result.h"
#include "cli/signals.h"

#include <errno.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cb_status finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return CB_OK;
    }
    cb_say("error: cannot write to standard output: ", strerror(errno));
    return CB_ERROR_MACHINE;
}

static cb_status print_result(const cb_node *options, const cb_node *result) {
    if (!cb_node_bool(options, "json")) {
        cb_print_result(result);
    } else if (!cb_print_json(result)) {
        cb_say("error: ", "out of memory for printing the result");
        return CB_ERROR_MACHINE;
    }
    return finish_output();
}

static const char *how_to_go_on(const cb_node *options) {
    return cb_node_find(options, "resume") == NULL    ? "The figures are not complete"
           : *cb_node_text(options, "output") == '\0' ? "With -o FILE it could have been resumed"
           : cb_node_bool(options, "resume")          ? "Repeat the command to go on"
           : cb_node_bool(options, "force")           ? "To go on, replace --force with --resume"
                                            : "To go on, repeat the command with --resume";
}

static cb_status report(const cb_node *options, const cb_result *result, cb_status status) {
    if (status != CB_OK && status != CB_STOPPED) {
        cb_say("error: ", cb_result_message(result));
        return status;
    }
    const cb_status printed = print_result(options, cb_result_tree(result));
    if (printed == CB_OK && status == CB_STOPPED) {
        char line[256];
        snprintf(line, sizeof line, "%s. %s", cb_result_message(result), how_to_go_on(options));
        cb_say("", line);
    }
    return printed != CB_OK ? printed : status;
}

static cb_status run_command(MPI_Comm comm, bool speaks, const cb_options *options,
                             cb_listener listener) {
    cb_console console = {0};
    if (speaks) {
        cb_console_open(&console, &listener);
    }
    cb_result *result = NULL;
    cb_status status = cb_execute(comm, options, &listener, &result);
    cb_console_clear(&console);
    if (speaks) {
        status = report(cb_options_tree(options), result, status);
    }
    cb_result_destroy(&result);
    return status;
}

/* For a process that has not started MPI. */
static cb_status act_alone(const cb_request *request) {
    switch (request->action) {
    case CB_ACTION_COMMAND:
        return run_command(MPI_COMM_NULL, true, request->options, (cb_listener){0});
    case CB_ACTION_COMMAND_HELP:
        cb_print_command_help(request->command);
        break;
    case CB_ACTION_HELP:
        cb_print_help();
        break;
    case CB_ACTION_VERSION:
        printf("critbatch %s\n", cb_version());
        break;
    }
    return finish_output();
}

/* The lowest rank whose command line is at fault speaks, and all leave with its status. */
static cb_status act_together(const cb_request *request, cb_status parsed, cb_listener listener) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int refuser = parsed == CB_OK ? ranks : rank;
    MPI_Allreduce(MPI_IN_PLACE, &refuser, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    int status = (int)parsed;
    if (refuser == rank) {
        cb_say("error: ", cb_request_message(request));
    } else if (refuser == ranks) {
        status = (int)run_command(MPI_COMM_WORLD, rank == 0, request->options, listener);
    }
    MPI_Bcast(&status, 1, MPI_INT, refuser % ranks, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return (cb_status)status;
}

int main(int argc, char **argv) {
    cb_ignore_write_signals();
    /* We close every file. HDF5's own clean-up only complains, once it has met a damaged one. */
    H5dont_atexit();
    /* Before 1.14.4, only this keeps HDF5 from locking the files that an input links to. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", false);

    cb_request request;
    cb_status status = cb_parse_request(argc, (const char **)argv, &request);

    /* A refusal goes through MPI too where a launcher would kill rank 0 before it has spoken. */
    if (status != CB_OK ? cb_has_mpi_launcher() : cb_options_use_ranks(request.options)) {
        const cb_listener listener = {.stop_signal = cb_catch_stop_signals()};
        cb_start_mpi(&argc, &argv);
        status = act_together(&request, status, listener);
        MPI_Finalize();
    } else if (cb_is_first_task() && status == CB_OK) {
        status = act_alone(&request);
    } else if (cb_is_first_task()) {
        cb_say("error: ", cb_request_message(&request));
    }
    cb_options_destroy(&request.options);
    return (int)status;
}
