#include "options/options.h"

#include "options/conflicts.h"
#include "options/settle.h"
#include "options/unknown.h"
#include "options/values.h"
#include "util/shell.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first failure. NULL options are those for which there was no memory. */
static cb_status status_of(const cb_options *options) {
    return options != NULL ? options->status : CB_ERROR_MACHINE;
}

static cb_context context_of(cb_options *options) {
    cb_context context;
    cb_context_open(&context, MPI_COMM_NULL, &options->journal);
    return context;
}

/* Ends a change whose outcome is `status`. */
static cb_status settle(cb_options *options, cb_status status) {
    cb_context context = context_of(options);
    options->status = status == CB_OK ? cb_settle_options(&context, options) : status;
    return options->status;
}

cb_status cb_options_create(const char *command, cb_options **options) {
    cb_options *made = *options = calloc(1, sizeof *made);
    CB_TRY(status_of(made));
    cb_start_options(made, cb_command_called(command));
    if (made->command == CB_COMMANDS) {
        cb_context context = context_of(made);
        cb_explain_unknown_command(&context, command);
        return settle(made, CB_ERROR_INPUT);
    }
    return cb_options_set_sources(made, NULL, 0);
}

void cb_options_destroy(cb_options **options) {
    if (*options != NULL) {
        cb_release_options(*options);
        free(*options);
        *options = NULL;
    }
}

const char *cb_options_message(const cb_options *options) {
    return options != NULL ? options->journal.message : "out of memory for the options";
}

static cb_status set(cb_context *context, cb_options *options, const char *name,
                     const char *value) {
    const cb_option *option =
        cb_find_option(options->command, strncmp(name, "--", 2) == 0 ? name + 2 : name);
    if (option == NULL) {
        cb_explain_unknown_option(context, options->command, name);
        return CB_ERROR_INPUT;
    }
    if (option->kind == CB_VALUE_FLAG && value != NULL) {
        return cb_fail(context, CB_ERROR_INPUT, "--%s has a value, but the option takes none",
                       option->name);
    }
    if (option->kind != CB_VALUE_FLAG && (value == NULL || value[0] == '\0')) {
        return cb_fail(context, CB_ERROR_INPUT, "--%s needs a value: --%s %s", option->name,
                       option->name, option->value);
    }
    cb_node *record = !cb_takes(options->command, option) ? options->ignored
                      : option->kind == CB_VALUE_TAG      ? options->tags
                                                          : options->given;
    if (option->if_repeated != NULL && cb_get(record, cb_option_key(option).text) != NULL) {
        return cb_fail(context, CB_ERROR_INPUT, "--%s is given twice; %s", option->name,
                       option->if_repeated);
    }
    return cb_record_value(context, option, value, record);
}

cb_status cb_options_set(cb_options *options, const char *name, const char *value) {
    CB_TRY(status_of(options));
    cb_context context = context_of(options);
    return settle(options, set(&context, options, name, value));
}

cb_status cb_options_set_sources(cb_options *options, const char *const *sources, size_t count) {
    CB_TRY(status_of(options));
    cb_put_texts(options->given, "sources", sources, count, "the files or the generator, as given");
    char *directory = getcwd(NULL, 0); /* where relative paths start */
    cb_put_text(options->given, "directory", directory);
    free(directory);
    return settle(options, CB_OK);
}

static cb_arrays *arrays_of(cb_options *options, bool is_test) {
    return is_test ? &options->data.test.arrays : &options->data.arrays;
}

/* Loading checks the arrays, and writes to none of them: so they may shed their const. */
static cb_status set_y(cb_options *options, bool is_test, const double *y, size_t outputs) {
    CB_TRY(status_of(options));
    cb_arrays *arrays = arrays_of(options, is_test);
    arrays->y = (cb_rows){.type = CB_ROWS_DOUBLE,
                          .count = outputs > 0 ? arrays->x.count : 0,
                          .columns = outputs,
                          .values = outputs > 0 ? (void *)y : NULL};
    return CB_OK;
}

static cb_status set_x(cb_options *options, bool is_test, cb_rows x) {
    CB_TRY(status_of(options));
    cb_arrays *arrays = arrays_of(options, is_test);
    arrays->given = true;
    arrays->x = x;
    return set_y(options, is_test, arrays->y.values, arrays->y.columns);
}

static cb_status set_dense(cb_options *options, bool is_test, cb_dense_type type, const void *x,
                           size_t rows, size_t columns) {
    static const cb_row_type types[] = {[CB_DENSE_BYTES] = CB_ROWS_BYTE,
                                        [CB_DENSE_FLOATS] = CB_ROWS_FLOAT,
                                        [CB_DENSE_DOUBLES] = CB_ROWS_DOUBLE};
    CB_TRY(status_of(options));
    if ((size_t)type >= CB_LENGTH(types)) {
        cb_context context = context_of(options);
        return settle(options, cb_fail(&context, CB_ERROR_INPUT, "%d is no cb_dense_type", type));
    }
    return set_x(options, is_test, (cb_rows){types[type], rows, columns, (void *)x, NULL, NULL});
}

static cb_rows csr(const size_t *starts, const uint32_t *indices, const double *values, size_t rows,
                   size_t columns) {
    return (cb_rows){CB_ROWS_SPARSE,     rows, columns, (void *)values, (size_t *)starts,
                     (uint32_t *)indices};
}

cb_status cb_options_set_dense(cb_options *options, cb_dense_type type, const void *x, size_t rows,
                               size_t columns) {
    return set_dense(options, false, type, x, rows, columns);
}

cb_status cb_options_set_sparse(cb_options *options, const size_t *starts, const uint32_t *indices,
                                const double *values, size_t rows, size_t columns) {
    return set_x(options, false, csr(starts, indices, values, rows, columns));
}

cb_status cb_options_set_y(cb_options *options, const double *y, size_t outputs) {
    return set_y(options, false, y, outputs);
}

cb_status cb_options_set_test_dense(cb_options *options, cb_dense_type type, const void *x,
                                    size_t rows, size_t columns) {
    return set_dense(options, true, type, x, rows, columns);
}

cb_status cb_options_set_test_sparse(cb_options *options, const size_t *starts,
                                     const uint32_t *indices, const double *values, size_t rows,
                                     size_t columns) {
    return set_x(options, true, csr(starts, indices, values, rows, columns));
}

cb_status cb_options_set_test_y(cb_options *options, const double *y, size_t outputs) {
    return set_y(options, true, y, outputs);
}

cb_status cb_options_set_command_line(cb_options *options, const char *const *arguments,
                                      size_t count) {
    CB_TRY(status_of(options));
    char *line = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&line, &size);
    if (stream != NULL) {
        fputs("critbatch", stream);
        for (size_t i = 0; i < count; i++) {
            fputc(' ', stream);
            cb_write_shell_word(stream, arguments[i]);
        }
        fclose(stream);
    }
    cb_put_text(options->given, "command_line", line);
    free(line);
    cb_put_texts(options->given, "arguments", arguments, count,
                 "the words of the command line after the program's name");
    return settle(options, CB_OK);
}

cb_status cb_options_check(cb_options *options) {
    CB_TRY(status_of(options));
    cb_context context = context_of(options);
    options->status = cb_check_conflicts(&context, options);
    return options->status;
}

const cb_node *cb_options_tree(const cb_options *options) {
    return options != NULL ? options->record : NULL;
}

bool cb_options_use_ranks(const cb_options *options) {
    return options != NULL && cb_takes_data(options->command);
}
