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

void cb_renew_options(const cb_options *options, cb_node *recorded) {
    for (size_t i = 0; i < cb_count(options->record); i++) {
        const cb_node *value = options->record->children[i];
        /* A null setting is one that the data has decided since; the others are the same. */
        const bool was_decided = is_null(value) && !is_null(cb_get(recorded, value->key)) &&
                                 cb_as_given(recorded, value->key) == NULL;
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

void cb_add_difference(cb_node *list, const char *key, const cb_node *first,
                       const cb_node *second) {
    cb_node *item = cb_append(list);
    cb_put_text(item, "key", key);
    cb_put_copy(item, "first", first);
    cb_put_copy(item, "second", second);
}

static void compare(cb_differences *found, const char *prefix, const char *key,
                    const cb_node *first, const cb_node *second) {
    if (cb_tree_equal(first, second)) {
        return;
    }
    cb_phrase name = cb_phrase_of("%s%s", prefix, key);
    for (char *letter = name.text; *prefix != '\0' && (letter = strchr(letter, '_')) != NULL;) {
        *letter = '-';
    }
    cb_add_difference(found->list, name.text, first, second);
    char *text = found->text;
    cb_text_append(text, sizeof found->text, "%s%s is ", text[0] == '\0' ? "" : "; ", name.text);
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
    const cb_node *values[] = {cb_as_given(first, key.text), cb_as_given(second, key.text)};
    for (size_t i = 0; i < CB_LENGTH(values); i++) {
        values[i] = is_null(values[i]) ? cb_get(defaults, key.text) : values[i];
    }
    compare(found, "--", key.text, values[0], values[1]);
    cb_tree_free(&defaults);
}

cb_differences cb_compare_settings(cb_command command, const cb_node *first,
                                   const cb_node *second) {
    cb_differences found = {.text = ""};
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

static void compare_steps(cb_differences *found, const cb_node *first_data,
                          const cb_node *second_data) {
    const cb_node *steps[] = {cb_get(first_data, "preprocessing"),
                              cb_get(second_data, "preprocessing")};
    for (size_t side = 0; side < CB_LENGTH(steps); side++) {
        for (size_t i = 0; i < cb_count(steps[side]) && steps[side]->kind == CB_OBJECT; i++) {
            const char *key = steps[side]->children[i]->key;
            if (side == 0 || cb_get(steps[0], key) == NULL) {
                compare_step(found, key, steps[0], steps[1]);
            }
        }
    }
}

static void compare_figures(cb_differences *found, const cb_node *first_data,
                            const cb_node *second_data) {
    static const char *const figures[] = {"rows",     "columns",   "outputs",
                                          "checksum", "test_rows", "test_checksum"};
    for (size_t i = 0; i < CB_LENGTH(figures); i++) {
        compare(found, "", figures[i], cb_get(first_data, figures[i]),
                cb_get(second_data, figures[i]));
    }
}

cb_differences cb_compare_problems(const cb_node *first_data, const cb_node *first_options,
                                   const cb_node *second_data, const cb_node *second_options) {
    cb_differences found = {.text = ""};
    compare_steps(&found, first_data, second_data);
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (option->role == CB_ROLE_PROBLEM) {
            compare_option(&found, option, first_options, second_options);
        }
    }
    compare_figures(&found, first_data, second_data);
    return found;
}

void cb_list_data_differences(const cb_node *first, const cb_node *second, cb_node *list) {
    const cb_node *data[] = {cb_get(first, "data"), cb_get(second, "data")};
    cb_differences found = {.list = list};
    compare_figures(&found, data[0], data[1]);
    const bool rows_differ = found.text[0] != '\0';
    compare_steps(&found, data[0], data[1]);
    if (!rows_differ) {
        return;
    }
    compare(&found, "", "sources", cb_get(data[0], "sources"), cb_get(data[1], "sources"));
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (option->role == CB_ROLE_DATA &&
            cb_get(cb_get(data[0], "preprocessing"), cb_option_key(option).text) == NULL) {
            compare_option(&found, option, cb_get(first, "options"), cb_get(second, "options"));
        }
    }
}

void cb_list_option_differences(const cb_node *first, const cb_node *second, cb_node *list) {
    const cb_node *options[] = {cb_get(first, "options"), cb_get(second, "options")};
    const cb_command commands[] = {cb_command_called(cb_get_text(first, "command")),
                                   cb_command_called(cb_get_text(second, "command"))};
    cb_differences found = {.list = list};
    compare(&found, "", "command", cb_get(first, "command"), cb_get(second, "command"));
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        const cb_phrase key = cb_option_key(option);
        const cb_option *theirs = cb_find_option(commands[1], option->name);
        const bool is_shared =
            is_setting(commands[0], option) && theirs != NULL && is_setting(commands[1], theirs);
        /* A default that was spelt out in the other is no difference. */
        if ((is_shared || option->role == CB_ROLE_PROBLEM) &&
            !cb_tree_equal(cb_get(options[0], key.text), cb_get(options[1], key.text))) {
            compare_option(&found, option, options[0], options[1]);
        }
    }
}
