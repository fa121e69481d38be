/* The program: reads the command line, calls the library, and prints what it returns. */
#include <critbatch/critbatch.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/parse.h"
#include "cli/print/json.h"
#include "cli/print/result.h"
#include "cli/signals.h"
#include "util/text.h"

#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARCHIVES_DIFFER = 3
};

static cb_status finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return CB_OK;
    }
    cb_say("error: cannot write to standard output: ", strerror(errno));
    return CB_ERROR_MACHINE;
}

static cb_status print_result(const cb_node *options, const cb_node *result) {
    if (!cb_node_bool(options, "json")) {
        cb_print_result(result, cb_node_bool(options, "brief"));
    } else if (!cb_print_json(result)) {
        cb_say("error: ", "out of memory for printing the result");
        return CB_ERROR_MACHINE;
    }
    return finish_output();
}

/* It stopped while loading, and is not the scale of a study, whose sweep is saved by then. */
static bool has_saved_nothing(const cb_node *options, const cb_node *result) {
    return cb_node_find(result, "data") == NULL &&
           (strcmp(cb_node_text(result, "command"), "scale") != 0 ||
            strcmp(cb_node_text(result, "options/output"), cb_node_text(options, "output")) == 0);
}

/* It names the output, which a job script may have chosen, and would choose anew. */
static void say_how_to_go_on(const cb_node *options, const cb_node *result, const char *cause) {
    const char *output = cb_node_text(options, "output");
    char line[2 * PATH_MAX] = "";
    if (cb_node_find(options, "resume") == NULL) {
        cb_text_append(line, sizeof line, "%s. The figures are not complete", cause);
    } else if (*output == '\0') {
        cb_text_append(line, sizeof line, "%s. With -o FILE it could have been resumed", cause);
    } else if (cb_node_bool(options, "force") && has_saved_nothing(options, result)) {
        cb_text_append(line, sizeof line, "%s. Nothing was saved yet, so repeat the command",
                       cause);
    } else {
        cb_text_append(line, sizeof line,
                       "%s. To go on, repeat the command with --resume%s, and "
                       "-o still naming %s",
                       cause, cb_node_bool(options, "force") ? " in place of --force" : "", output);
    }
    cb_say("", line);
}

/* Returns the exit status. */
static int report(const cb_node *options, const cb_result *result, cb_status status) {
    const cb_node *tree = cb_result_tree(result);
    if (tree == NULL) {
        if (cb_result_unsaved_tree(result) != NULL) {
            print_result(options, cb_result_unsaved_tree(result));
        }
        cb_say("error: ", cb_result_message(result));
        return (int)status;
    }
    const cb_status printed = print_result(options, tree);
    if (printed != CB_OK) {
        return (int)printed;
    }
    if (status == CB_STOPPED) {
        say_how_to_go_on(options, tree, cb_result_message(result));
    }
    const cb_node *same = cb_node_find(tree, "same");
    return same != NULL && !cb_node_bool(same, "") ? ARCHIVES_DIFFER : (int)status;
}

static int run_command(MPI_Comm comm, bool speaks, const cb_options *options,
                       cb_listener listener) {
    cb_console console = {0};
    if (speaks) {
        cb_console_open(&console, &listener);
    }
    cb_result *result = NULL;
    const cb_status status = cb_execute(comm, options, &listener, &result);
    cb_console_clear(&console);
    const int exit_status = speaks ? report(cb_options_tree(options), result, status) : (int)status;
    cb_result_destroy(&result);
    return exit_status;
}

/* For a process that has not started MPI. */
static int act_alone(const cb_request *request) {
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
    return (int)finish_output();
}

/* The lowest rank whose command line is at fault speaks, and all leave with its status. */
static int act_together(const cb_request *request, cb_status parsed, cb_listener listener) {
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
        status = run_command(MPI_COMM_WORLD, rank == 0, request->options, listener);
    }
    MPI_Bcast(&status, 1, MPI_INT, refuser % ranks, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return status;
}

int main(int argc, char **argv) {
    cb_ignore_write_signals();
    /* We close every file. HDF5's own clean-up only complains, once it has met a damaged one. */
    H5dont_atexit();
    /* Before 1.14.4, only this keeps HDF5 from locking the files that an input links to. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", false);

    cb_request request;
    const cb_status parsed = cb_parse_request(argc, (const char **)argv, &request);
    int status = (int)parsed;

    /* A refusal goes through MPI too where a launcher would kill rank 0 before it has spoken. */
    if (parsed != CB_OK ? cb_has_mpi_launcher() : cb_options_use_ranks(request.options)) {
        const cb_listener listener = {.stop_signal = cb_catch_stop_signals()};
        cb_start_mpi(&argc, &argv);
        status = act_together(&request, parsed, listener);
        MPI_Finalize();
    } else if (cb_is_first_task() && parsed == CB_OK) {
        status = act_alone(&request);
    } else if (cb_is_first_task()) {
        cb_say("error: ", cb_request_message(&request));
    }
    cb_options_destroy(&request.options);
    return status;
}
