#include "options/settle.h"

#include "options/methods.h"
#include "options/values.h"

enum {
    STEPS_WITHOUT_TARGET = 1000,
    STEPS_WITH_TARGET = 1000000
};

static bool is_given(const cb_options *options, const char *key) {
    return cb_get(options->given, key) != NULL;
}

/* The defaults that depend on other options, and so are not in the table. */
static cb_status add_dependent_defaults(cb_context *context, cb_options *options) {
    const cb_command command = options->command;
    const bool has_curves = command == CB_COMMAND_RUN || is_given(options, "alpha");
    /* `predict --alpha --steps` asks for a curve of that length, as `run` would give it. */
    const bool has_length =
        has_curves && (is_given(options, "steps") || is_given(options, "epochs"));
    const bool needs_target = command == CB_COMMAND_PREDICT && !has_length;
    if (is_given(options, "epochs") && !is_given(options, "steps")) {
        cb_put_null(options->record, "steps");
    } else if (has_curves && !has_length) {
        const bool has_target = needs_target || is_given(options, "target");
        cb_put_int(options->record, "steps", has_target ? STEPS_WITH_TARGET : STEPS_WITHOUT_TARGET);
    }
    return needs_target && !is_given(options, "target")
               ? cb_record_default(context, cb_find_option(CB_COMMAND_SWEEP, "target"),
                                   options->record)
               : CB_OK;
}

static cb_names names_in(const cb_node *value) {
    return value == NULL || value->count == 0
               ? (cb_names){0}
               : (cb_names){(const char *const *)value->texts, value->count};
}

static cb_alpha_choices alphas_in(const cb_node *value, cb_pool *pool) {
    cb_alpha_choice *alphas = CB_TAKE(pool, cb_alpha_choice, cb_count(value));
    for (size_t i = 0; alphas != NULL && value != NULL && i < value->count; i++) {
        cb_word_as_alpha(value->texts[i], &alphas[i]);
    }
    return (cb_alpha_choices){alphas, cb_count(value)};
}

static cb_methods methods_in(cb_context *context, const cb_node *value, cb_pool *pool) {
    cb_method *methods = CB_TAKE(pool, cb_method, cb_count(value));
    for (size_t i = 0; methods != NULL && value != NULL && i < value->count; i++) {
        /* They were parsed before, so only memory can fail. */
        pool->failed |= cb_read_method(context, value->texts[i], true, &methods[i]) != CB_OK;
    }
    return (cb_methods){methods, cb_count(value)};
}

static void fill_member(cb_context *context, cb_options *options, const cb_option *option) {
    const cb_node *value = cb_get(options->record, cb_option_key(option).text);
    const bool is_set = value != NULL && value->kind != CB_NULL;
    void *member = (char *)options + option->offset;
    switch (option->kind) {
    case CB_VALUE_FLAG:
        *(bool *)member = is_set && value->integer != 0;
        break;
    case CB_VALUE_TEXT:
    case CB_VALUE_FILE:
    case CB_VALUE_WORD:
        *(const char **)member = is_set ? value->text : NULL;
        break;
    case CB_VALUE_FILES:
    case CB_VALUE_NAMES:
        *(cb_names *)member = names_in(value);
        break;
    case CB_VALUE_CHOICE:
        *(int *)member = is_set ? cb_choice_number(option, value->text) : 0;
        break;
    case CB_VALUE_SWITCH:
        *(bool *)member = is_set && cb_choice_number(option, value->text) == 1;
        break;
    case CB_VALUE_COUNT:
        *(int64_t *)member = is_set ? value->integer : (int64_t)option->unset;
        break;
    case CB_VALUE_COUNTS:
        *(cb_integers *)member = (cb_integers){is_set ? value->integers : NULL, cb_count(value)};
        break;
    case CB_VALUE_POSITIVE:
    case CB_VALUE_NUMBER:
    case CB_VALUE_TIME:
        *(double *)member = is_set ? value->real : option->unset;
        break;
    case CB_VALUE_TARGETS:
        *(cb_numbers *)member = (cb_numbers){is_set ? value->reals : NULL, cb_count(value)};
        break;
    case CB_VALUE_ALPHAS:
        *(cb_alpha_choices *)member = alphas_in(value, &options->pool);
        break;
    case CB_VALUE_METHODS:
        *(cb_methods *)member = methods_in(context, value, &options->pool);
        break;
    case CB_VALUE_TAG:
        break;
    }
}

cb_status cb_settle_options(cb_context *context, cb_options *options) {
    cb_tree_free(&options->record);
    cb_pool_release(&options->pool);
    options->record = cb_tree_new(CB_OBJECT);
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (cb_takes(options->command, option) && option->kind != CB_VALUE_TAG) {
            CB_TRY(cb_record_default(context, option, options->record));
        }
    }
    cb_put_all(options->record, options->given);
    CB_TRY(add_dependent_defaults(context, options));

    /* An option that the command does not take has the unset value of any of its rows. */
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        const cb_option *own = cb_find_option(options->command, option->name);
        if (own == NULL || own == option) {
            fill_member(context, options, option);
        }
    }
    options->data.sources = names_in(cb_get(options->record, "sources"));
    if (cb_tree_failed(options->record) || cb_tree_failed(options->given) ||
        cb_tree_failed(options->tags) || options->pool.failed) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the options");
    }
    return CB_OK;
}

void cb_start_options(cb_options *options, cb_command command) {
    *options = (cb_options){.command = command,
                            .given = cb_tree_new(CB_OBJECT),
                            .ignored = cb_tree_new(CB_OBJECT),
                            .tags = cb_tree_new(CB_OBJECT)};
}

void cb_release_options(cb_options *options) {
    cb_tree_free(&options->record);
    cb_tree_free(&options->given);
    cb_tree_free(&options->ignored);
    cb_tree_free(&options->tags);
    cb_pool_release(&options->pool);
}
