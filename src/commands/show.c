/* `show`: the result that an archive holds, or the line that repeats it. */
#include "commands/commands.h"
#include "options/repeat.h"

#include <stdlib.h>

static cb_status put_command_line(cb_context *context, const char *path, const cb_node *archive,
                                  cb_node *result) {
    char *line = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&line, &size);
    cb_status status = stream != NULL ? cb_write_repeat(context, stream, archive) : CB_OK;
    if (stream == NULL || fclose(stream) != 0) {
        status = cb_fail(context, CB_ERROR_MACHINE, "out of memory");
    }
    cb_put_text(result, "command", "show");
    cb_put_text(result, "command_line", line);
    free(line);
    return status == CB_OK ? CB_OK
                           : cb_fail(context, status, "no command line can repeat %s: %s", path,
                                     context->journal->message);
}

cb_status cb_command_show(cb_context *context, const cb_options *options, cb_node **result) {
    const char *path = options->data.sources.items[0];
    CB_TRY(cb_archive_read(context, path, result));
    if (!options->shows_command) {
        cb_warn_again(context, cb_get(*result, "warnings"));
        return CB_OK;
    }
    cb_node *archive = *result;
    *result = cb_tree_new(CB_OBJECT);
    const cb_status status = put_command_line(context, path, archive, *result);
    cb_tree_free(&archive);
    return status;
}
