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

static void write_command(FILE *line, const cb_source *source) {
    char output[CB_MESSAGE_SIZE] = "";
    cb_text_append(output, sizeof output, "%s.h5", source->path);
    fputs("critbatch-convert ", line);
    cb_write_shell_word(line, source->path);
    write_option(line, "-o", output);
    write_option(line, "--dataset", source->dataset);
    const cb_data_options *options = source->options;
    if (options != NULL) {
        write_option(line, "--y-column", options->y_column);
        write_option(line, "--y-dataset", options->y_files.count == 0 ? options->y_dataset : NULL);
        write_list(line, "--drop-columns", options->drop_columns);
        write_list(line, "--encode", options->encode);
    }
}

cb_status cb_advise_convert(cb_context *context, const cb_source *source) {
    char command[CB_MESSAGE_SIZE + 1] = "";
    FILE *line = fmemopen(command, CB_MESSAGE_SIZE, "w");
    if (line != NULL) {
        write_command(line, source);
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
