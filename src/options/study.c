#include "options/study.h"

#include "options/settle.h"
#include "options/table.h"

#include <limits.h>
#include <string.h>

/* To the scale, --steps and --repeats would be those of its timings. The plan takes the tightest
 * target and all methods unasked. */
static bool is_withheld(cb_command command, const char *name) {
    static const struct {
        cb_command command;
        const char *name;
    } withheld[] = {{CB_COMMAND_SCALE, "steps"},
                    {CB_COMMAND_SCALE, "repeats"},
                    {CB_COMMAND_PLAN, "target"},
                    {CB_COMMAND_PLAN, "metric"},
                    {CB_COMMAND_PLAN, "method"}};
    bool found = false;
    for (size_t i = 0; i < CB_LENGTH(withheld); i++) {
        found |= withheld[i].command == command && strcmp(withheld[i].name, name) == 0;
    }
    return found;
}

static bool reaches(cb_command command, const char *name) {
    const cb_option *option = cb_find_option(command, name);
    return option != NULL && cb_takes(command, option) && !is_withheld(command, name);
}

static void take_options(const cb_options *options, cb_options *part) {
    cb_put_all(part->given, options->given);
    cb_put_all(part->tags, options->tags);
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        const cb_phrase key = cb_option_key(option);
        const cb_node *value = cb_get(options->given, key.text);
        if (value == NULL || reaches(part->command, option->name)) {
            continue;
        }
        cb_remove(part->given, key.text);
        if (part->command == CB_COMMAND_PREDICT && cb_accepts(part->command, option) &&
            !reaches(CB_COMMAND_SCALE, option->name)) {
            cb_put_copy(part->ignored, key.text, value);
        }
    }
    if (cb_takes_data(part->command)) {
        part->data.arrays = options->data.arrays;
        part->data.test.arrays = options->data.test.arrays;
    }
}

cb_status cb_split_study(cb_context *context, const cb_options *options, cb_study *study) {
    static const char *const files[CB_STUDY_PARTS] = {"sweep.h5", "scale.h5", "plan.h5"};
    const cb_command commands[CB_STUDY_PARTS] = {options->predicted ? CB_COMMAND_PREDICT
                                                                    : CB_COMMAND_SWEEP,
                                                 CB_COMMAND_SCALE, CB_COMMAND_PLAN};
    *study = (cb_study){0};
    for (cb_study_part i = 0; i < CB_STUDY_PARTS; i++) {
        cb_options *part = &study->parts[i];
        cb_start_options(part, commands[i]);
        take_options(options, part);
        char path[2 * PATH_MAX] = ""; /* what is cut here is refused as too long */
        cb_text_append(path, sizeof path, "%s%s%s", options->output,
                       strchr(options->output, '\0')[-1] == '/' ? "" : "/", files[i]);
        cb_put_text(part->given, "output", path);
        if (i == CB_STUDY_PLAN) {
            cb_put_texts(part->given, "sources", study->archives, i, "the archives");
            /* A plan takes no time, so it is made anew, and its options may change. */
            cb_put_bool(part->given, "force", options->force || options->resume);
        }
        CB_TRY(cb_settle_options(context, part));
        study->archives[i] = part->output;
    }
    return CB_OK;
}

void cb_release_study(cb_study *study) {
    for (cb_study_part i = 0; i < CB_STUDY_PARTS; i++) {
        cb_release_options(&study->parts[i]);
    }
}
