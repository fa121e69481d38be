#include "data/formats/convert_advice.h"

#include "util/shell.h"

#include <string.h>

static void write_option(FILE *line, const char *name, const char *value) {
    if (value != NULL && value[0] != '\0') {
        /* Python takes a word such as -1,-2 for an option, though not a plain -1. */
        const bool needs_sign = value[0] == '-' && value[1 + strspn(value + 1, "0123456789")] != 0;
        fprintf(line, " %s%c", name, needs_sign ? '=' : ' ');
        cb_write_shell_word(line, value);
    }
}

static void write_list(FILE *line, const char *name, cb_names list) {
    char joined[CB_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < list.count; i++) {
        cb_text_append(joined, sizeof joined, "%s%s", i > 0 ? "," : "", list.items[i]);
    }
    write_option(line, name, joined);
}

/* Without a name they are operands. */
static void write_files(FILE *line, const char *name, cb_names paths) {
    for (size_t i = 0; i < paths.count; i++) {
        fprintf(line, "%s %s", name, paths.items[i][0] == '-' ? "./" : "");
        cb_write_shell_word(line, paths.items[i]);
    }
}

/* The output goes in the working directory, since the data's own may be closed to the user. */
static void write_command(FILE *line, const char *path, const cb_data_options *options) {
    char output[CB_MESSAGE_SIZE] = "";
    cb_text_append(output, sizeof output, "%s.h5", basename(path));
    fputs("critbatch-convert", line);
    write_files(line, "", options->sources);
    write_option(line, "-o", output);
    write_option(line, "--dataset", options->dataset);
    write_option(line, "--y-column", options->y_column);
    write_files(line, " --y-file", options->y_files);
    write_option(line, "--y-dataset", options->y_dataset);
    write_list(line, "--drop-columns", options->drop_columns);
    write_list(line, "--encode", options->encode);
    write_files(line, " --test", options->test.files);
    write_option(line, "--test-dataset", options->test.dataset);
    write_files(line, " --test-y-file", options->test.y_files);
    write_option(line, "--test-y-dataset", options->test.y_dataset);
    if (options->skip_lines > 0) {
        fprintf(line, " --skip-lines %lld", (long long)options->skip_lines);
    }
    fprintf(line, "%s%s%s", options->one_hot ? " --one-hot" : "",
            options->planted ? " --planted" : "",
            options->drop_missing_rows ? " --missing drop-row" : "");
}

cb_status cb_advise_convert(cb_context *context, const cb_source *source) {
    char command[CB_MESSAGE_SIZE + 1] = "";
    FILE *line = fmemopen(command, CB_MESSAGE_SIZE, "w");
    if (line != NULL) {
        const cb_data_options alone = {.sources = {&source->path, 1}};
        const cb_data_options *options = source->options != NULL ? source->options : &alone;
        write_command(line, source->path, options->is_test ? options->given : options);
        fclose(line);
    }
    /* A command that was cut short would do something else. */
    static const char lead[] = "; convert it with\n";
    char *message = context->journal->message;
    const bool fits =
        line != NULL && strlen(message) + sizeof lead + strlen(command) <= CB_MESSAGE_SIZE;
    cb_text_append(message, CB_MESSAGE_SIZE, "%s%s", lead,
                   fits ? command : "critbatch-convert --help");
    return CB_ERROR_INPUT;
}
