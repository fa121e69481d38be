#include "session/same_experiment.h"

#include "options/values.h"
#include "options/write_back.h"

#include <string.h>

enum {
    MOST_SETTINGS = 64
};

static bool is_setting(cb_command command, const cb_option *option) {
    return cb_takes(command, option) &&
           (option->role == CB_ROLE_SETTING || option->role == CB_ROLE_PROBLEM);
}

static bool is_null(const cb_node *value) {
    return cb_tree_equal(value, NULL);
}

void cb_record_options(const cb_options *options, cb_node *recorded) {
    const char *defaults[MOST_SETTINGS];
    size_t count = 0;
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        const cb_node *value = cb_get(options->record, cb_option_key(option).text);
        if (is_setting(options->command, option) && value != NULL && is_null(value) &&
            count < MOST_SETTINGS) {
            defaults[count++] = value->key;
        }
    }
    cb_put_all(recorded, options->record);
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

void cb_renew_options(const cb_options *options, cb_node *recorded) {
    for (size_t i = 0; i < cb_count(options->record); i++) {
        const cb_node *value = options->record->children[i];
        /* A null setting is one that the data has decided since; the others are the same. */
        const bool was_decided = is_null(value) && !is_null(cb_get(recorded, value->key)) &&
                                 as_given(recorded, value->key) == NULL;
        /* An option that the archive's version did not have stays out: see cb_began_without. */
        if (!was_decided && cb_get(recorded, value->key) != NULL) {
            cb_put_copy(recorded, value->key, value);
        }
    }
}

static void append_value(cb_differences *found, const cb_node *value) {
    if (is_null(value) || value->kind == CB_BOOL) {
        cb_text_append(found->text, sizeof found->text, "%s",
                       is_null(value)        ? "not given"
                       : value->integer != 0 ? "on"
                                             : "off");
    } else {
        cb_append_value(found->text, sizeof found->text, value);
    }
}

static void compare(cb_differences *found, const char *prefix, const char *key,
                    const cb_node *first, const cb_node *second) {
    if (cb_tree_equal(first, second)) {
        return;
    }
    char *text = found->text;
    cb_text_append(text, sizeof found->text, "%s%s", text[0] == '\0' ? "" : "; ", prefix);
    for (const char *letter = key; *letter != '\0'; letter++) {
        cb_text_append(text, sizeof found->text, "%c", *letter == '_' ? '-' : *letter);
    }
    cb_text_append(text, sizeof found->text, " is ");
    append_value(found, first);
    cb_text_append(text, sizeof found->text, " in the first and ");
    append_value(found, second);
    cb_text_append(text, sizeof found->text, " in the second");
}

static void compare_option(cb_differences *found, const cb_option *option, const cb_node *first,
                           const cb_node *second) {
    cb_journal journal = {0};
    cb_context alone;
    cb_context_open(&alone, MPI_COMM_NULL, &journal);
    cb_node *defaults = cb_tree_new(CB_OBJECT);
    cb_record_default(&alone, option, defaults);

    const cb_phrase key = cb_option_key(option);
    const cb_node *values[] = {as_given(first, key.text), as_given(second, key.text)};
    for (size_t i = 0; i < CB_LENGTH(values); i++) {
        values[i] = is_null(values[i]) ? cb_get(defaults, key.text) : values[i];
    }
    compare(found, "--", key.text, values[0], values[1]);
    cb_tree_free(&defaults);
}

cb_differences cb_compare_settings(cb_command command, const cb_node *first,
                                   const cb_node *second) {
    cb_differences found = {""};
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (is_setting(command, option)) {
            compare_option(&found, option, first, second);
        }
    }
    return found;
}

/* Every step of preprocessing is off by default, also one that a later version added. */
static void compare_step(cb_differences *found, const char *key, const cb_node *first,
                         const cb_node *second) {
    static const cb_node off = {.kind = CB_BOOL};
    const cb_node *values[] = {cb_get(first, key), cb_get(second, key)};
    for (size_t i = 0; i < CB_LENGTH(values); i++) {
        const cb_node *other = values[1 - i];
        if (is_null(values[i]) && other != NULL && other->kind == CB_BOOL) {
            values[i] = &off;
        }
    }
    compare(found, "--", key, values[0], values[1]);
}

cb_differences cb_compare_problems(const cb_node *first_data, const cb_node *first_options,
                                   const cb_node *second_data, const cb_node *second_options) {
    static const char *const figures[] = {"rows",     "columns",   "outputs",
                                          "checksum", "test_rows", "test_checksum"};
    const cb_node *steps[] = {cb_get(first_data, "preprocessing"),
                              cb_get(second_data, "preprocessing")};
    cb_differences found = {""};
    for (size_t side = 0; side < CB_LENGTH(steps); side++) {
        for (size_t i = 0; i < cb_count(steps[side]) && steps[side]->kind == CB_OBJECT; i++) {
            const char *key = steps[side]->children[i]->key;
            if (side == 0 || cb_get(steps[0], key) == NULL) {
                compare_step(&found, key, steps[0], steps[1]);
            }
        }
    }
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (option->role == CB_ROLE_PROBLEM) {
            compare_option(&found, option, first_options, second_options);
        }
    }
    for (size_t i = 0; i < CB_LENGTH(figures); i++) {
        compare(&found, "", figures[i], cb_get(first_data, figures[i]),
                cb_get(second_data, figures[i]));
    }
    return found;
}
