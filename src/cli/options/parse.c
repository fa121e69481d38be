/* From the words of a command line to the request's trees. */
#include "cli/options/invocation.h"
#include "cli/options/request.h"
#include "cli/options/unknown.h"
#include "cli/options/values.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>

static bool is_idle(cb_command command, const cb_option *option) {
    return (option->idle_in >> command & 1) != 0;
}

static cb_node *record_of(const cb_request *request, const cb_option *option) {
    return is_idle(request->options.command, option) ? request->idle
           : option->kind == CB_VALUE_TAG            ? request->tags
           : option->is_setting                      ? request->settings
                                                     : request->circumstances;
}

/* Gives every option of the command its place in the record, in the table's order. */
static cb_status record_defaults(cb_context *context, cb_request *request) {
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (!cb_takes(request->options.command, option) || option->kind == CB_VALUE_TAG) {
            continue;
        }
        cb_node *record = record_of(request, option);
        if (option->fallback != NULL) {
            CB_TRY(cb_record_value(context, option, option->fallback, record));
        } else if (option->kind == CB_VALUE_NONE) {
            cb_put_bool(record, cb_option_key(option).text, false);
        } else {
            cb_put_null(record, cb_option_key(option).text);
        }
    }
    return CB_OK;
}

static cb_status refuse_missing_value(cb_context *context, const cb_option *option) {
    return cb_fail(context, CB_ERROR_INPUT, "--%s needs a value: --%s %s", option->name,
                   option->name, option->value);
}

static cb_status take_option(cb_context *context, poptContext parser, const cb_option *option,
                             cb_request *request) {
    /* Letting the last one count would leave the first in X, unnoticed. */
    if (strcmp(option->name, "y-column") == 0 &&
        !cb_has_text(record_of(request, option), "y_column", "")) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--y-column is given twice; for several outputs, put them in a --y-file");
    }
    char *text = poptGetOptArg(parser);
    /* popt would take the next option for the value that is missing. */
    const bool missing = option->kind != CB_VALUE_NONE &&
                         (text == NULL || text[0] == '\0' || strncmp(text, "--", 2) == 0);
    const cb_status status =
        missing ? refuse_missing_value(context, option)
                : cb_record_value(context, option, text, record_of(request, option));
    free(text);
    return status;
}

static cb_status take_options(cb_context *context, poptContext parser, cb_request *request) {
    int found = 0;
    while ((found = poptGetNextOpt(parser)) > 0) {
        CB_TRY(take_option(context, parser, &cb_option_table[found - 1], request));
    }
    if (found == -1) {
        return CB_OK;
    }
    const char *word = poptBadOption(parser, POPT_BADOPTION_NOALIAS);
    if (found == POPT_ERROR_BADOPT) {
        cb_explain_unknown_option(context, request->options.command, word);
        return CB_ERROR_INPUT;
    }
    return cb_fail(context, CB_ERROR_INPUT, "%.200s %s", word,
                   found == POPT_ERROR_NOARG         ? "needs a value"
                   : found == POPT_ERROR_UNWANTEDARG ? "has a value, but the option takes none"
                                                     : poptStrerror(found));
}

static void take_operands(poptContext parser, cb_request *request) {
    const char **operands = poptGetArgs(parser);
    size_t count = 0;
    while (operands != NULL && operands[count] != NULL) {
        count++;
    }
    cb_put_texts(request->circumstances, "sources", operands, count,
                 "the files or the generator, as given");
}

/* popt would put a later word in the place of this sequence, or loop for ever. */
static cb_status refuse_substitutions(cb_context *context, int argc, const char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strstr(argv[i], "!#:+") != NULL) {
            return cb_fail(context, CB_ERROR_INPUT, "'%.200s': no argument may contain !#:+",
                           argv[i]);
        }
    }
    return CB_OK;
}

static cb_status take_words(cb_context *context, int argc, const char **argv, cb_request *request) {
    const cb_command command = request->options.command;
    size_t rows = 0;
    while (cb_option_table[rows].name != NULL) {
        rows++;
    }
    struct poptOption *known = calloc(rows + 1, sizeof *known);
    struct poptOption *next = known;
    for (size_t row = 0; known != NULL && row < rows; row++) {
        const cb_option *option = &cb_option_table[row];
        if (cb_takes(command, option) || is_idle(command, option)) {
            *next++ = (struct poptOption){
                .longName = option->name,
                .shortName = option->letter,
                .argInfo = option->kind == CB_VALUE_NONE ? POPT_ARG_NONE : POPT_ARG_STRING,
                .val = (int)row + 1};
        }
    }
    poptContext parser = known == NULL ? NULL : poptGetContext(NULL, argc, argv, known, 0);
    if (parser == NULL) {
        free(known);
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the options");
    }
    const cb_status status = take_options(context, parser, request);
    if (status == CB_OK) {
        take_operands(parser, request);
    }
    poptFreeContext(parser);
    free(known);
    return status;
}

static bool has_word(int argc, const char **argv, const char *word) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], word) == 0) {
            return true;
        }
    }
    return false;
}

static bool find_command(const char *word, cb_command *command) {
    for (*command = 0; *command <= CB_COMMAND_SHOW; ++*command) {
        if (strcmp(word, cb_command_name(*command)) == 0) {
            return true;
        }
    }
    return false;
}

/* --help and --version count wherever they stand, and whatever else is wrong with the line. */
static cb_status choose_action(cb_context *context, int argc, const char **argv,
                               cb_request *request) {
    if (argc < 2) {
        return cb_fail(context, CB_ERROR_INPUT, "no command was given. See `critbatch --help`");
    }
    const bool by_word = strcmp(argv[1], "help") == 0;
    const bool help = by_word || has_word(argc, argv, "--help") || has_word(argc, argv, "-h");
    const char *name = by_word && argc > 2 ? argv[2] : argv[1];
    const bool known = find_command(name, &request->options.command);
    if (help) {
        request->action = known ? CB_ACTION_COMMAND_HELP : CB_ACTION_HELP;
    } else if (has_word(argc, argv, "--version")) {
        request->action = CB_ACTION_VERSION;
    } else if (!known) {
        cb_explain_unknown_command(context, name);
        return CB_ERROR_INPUT;
    }
    return CB_OK;
}

cb_status cb_request_parse(cb_context *context, int argc, const char **argv, cb_request *request) {
    *request = (cb_request){.settings = cb_tree_new(CB_OBJECT),
                            .circumstances = cb_tree_new(CB_OBJECT),
                            .tags = cb_tree_new(CB_OBJECT),
                            .idle = cb_tree_new(CB_OBJECT)};
    CB_TRY(choose_action(context, argc, argv, request));
    if (request->action != CB_ACTION_COMMAND) {
        return CB_OK;
    }
    CB_TRY(refuse_substitutions(context, argc, argv));
    CB_TRY(record_defaults(context, request));
    CB_TRY(take_words(context, argc - 1, argv + 1, request));
    cb_record_invocation(argc, argv, request->circumstances);
    if (cb_tree_failed(request->settings) || cb_tree_failed(request->circumstances) ||
        cb_tree_failed(request->tags)) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the options");
    }
    return cb_request_settle(context, request);
}

void cb_request_free(cb_request *request) {
    cb_tree_free(&request->settings);
    cb_tree_free(&request->circumstances);
    cb_tree_free(&request->tags);
    cb_tree_free(&request->idle);
}
