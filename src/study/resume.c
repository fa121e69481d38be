#include "study/resume.h"

#include "study/difference.h"
#include "study/same_data.h"

#include <string.h>

enum {
    MOST_SETTINGS = 32,
    DIFFERENCE_SIZE = 2048
};

void cb_record_options(const cb_options *options, cb_node *recorded) {
    const char *defaults[MOST_SETTINGS];
    size_t count = 0;
    for (size_t i = 0; i < cb_count(options->settings) && count < MOST_SETTINGS; i++) {
        if (options->settings->children[i]->kind == CB_NULL) {
            defaults[count++] = options->settings->children[i]->key;
        }
    }
    cb_put_all(recorded, options->settings);
    cb_put_all(recorded, options->circumstances);
    cb_put_texts(recorded, "defaults", defaults, count,
                 "the options that were not given and have no fixed default");
}

/* A setting as the user gave it, where `recorded` has it as it took effect. */
static const cb_node *as_given(const cb_node *recorded, const char *key) {
    const cb_node *defaults = cb_get(recorded, "defaults");
    for (size_t i = 0; i < cb_count(defaults) && defaults->kind == CB_TEXTS; i++) {
        if (strcmp(defaults->texts[i], key) == 0) {
            return NULL;
        }
    }
    return cb_get(recorded, key);
}

static cb_status refuse(cb_context *context, const cb_options *options, const char *what,
                        const char *difference) {
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s: cannot resume, since the archive and this command have different %s: %s. "
                   "Repeat the archive's command, or choose another -o",
                   options->output, what, difference);
}

cb_status cb_check_resumed_options(cb_context *context, const cb_options *options,
                                   const cb_node *archived) {
    const char *command = cb_command_name(options->command);
    if (!cb_has_text(archived, "command", command)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: cannot resume, since its command is `%s` and this one is `%s`",
                       options->output, cb_get_text(archived, "command"), command);
    }
    char difference[DIFFERENCE_SIZE] = "";
    for (size_t i = 0; i < cb_count(options->settings); i++) {
        const cb_node *now = options->settings->children[i];
        const cb_node *then = as_given(cb_get(archived, "options"), now->key);
        if (!cb_tree_equal(then, now)) {
            cb_add_difference(difference, sizeof difference, "--", now->key, then, now);
        }
    }
    if (difference[0] != '\0') {
        return refuse(context, options, "options", difference);
    }
    if (!cb_has_text(archived, "status", "complete") &&
        cb_get_int(cb_get(archived, "resume"), "version") != CB_RESUME_VERSION) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: cannot resume, since this version cannot use the state that critbatch "
                       "%s left in it. `critbatch show` still reads its results",
                       options->output, cb_get_text(cb_get(archived, "machine"), "version"));
    }
    return CB_OK;
}

cb_status cb_check_resumed_data(cb_context *context, const cb_options *options,
                                const cb_node *archived, const cb_node *data) {
    cb_node *now = cb_tree_new(CB_OBJECT);
    cb_put_copy(now, "data", data);
    cb_put_copy(now, "options", cb_get(archived, "options")); /* compared before */
    char difference[DIFFERENCE_SIZE];
    cb_status status = CB_OK;
    if (cb_tree_failed(now)) {
        status = cb_fail(context, CB_ERROR_MACHINE, "out of memory for the data's description");
    } else if (!cb_same_data(archived, now, difference, sizeof difference)) {
        status = refuse(context, options, "data", difference);
    }
    cb_tree_free(&now);
    return status;
}
