#include "options/values.h"

#include "options/methods.h"
#include "util/numbers.h"
#include "util/utf8.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TAG_KEY = 255
};

/* One option on its way into the record. */
typedef struct reading {
    cb_context *context;
    const cb_option *option;
    cb_node *record;
    const char *key;
} reading;

/* The items of a list, without repeats. */
typedef struct item_list {
    size_t count;
    union {
        int64_t counts[CB_MOST_LIST_ITEMS];
        double numbers[CB_MOST_LIST_ITEMS];
        cb_phrase words[CB_MOST_LIST_ITEMS];
    };
} item_list;

static cb_status refuse(const reading *in, const char *text, const char *wanted) {
    return cb_fail(in->context, CB_ERROR_INPUT, "--%s: '%.200s' is not %s", in->option->name, text,
                   wanted);
}

static cb_status out_of_memory(const reading *in) {
    return cb_fail(in->context, CB_ERROR_MACHINE, "out of memory for --%s", in->option->name);
}

static cb_status read_count(const reading *in, const char *text, int64_t *count) {
    const cb_option *option = in->option;
    if (cb_word_as_count(text, count) && *count >= option->least && *count <= option->most) {
        return CB_OK;
    }
    char wanted[160] = "";
    cb_text_append(wanted, sizeof wanted, "a whole number from %d to %s%s", (int)option->least,
                   option->most == INT64_MAX ? "2^63 - 1"
                                             : cb_phrase_count((double)option->most).text,
                   option->kind == CB_VALUE_COUNTS ? ". Write a list as 1,8,100, or as 1..1024 "
                                                     "for doublings"
                                                   : "");
    return refuse(in, text, wanted);
}

static cb_status add_item(const reading *in, item_list *list, const void *item, size_t size) {
    char *items = (char *)list->words;
    for (size_t i = 0; i < list->count; i++) {
        if (memcmp(items + i * size, item, size) == 0) {
            return CB_OK;
        }
    }
    if (list->count == CB_MOST_LIST_ITEMS) {
        return cb_fail(in->context, CB_ERROR_INPUT, "--%s: a list may have at most %d items",
                       in->option->name, CB_MOST_LIST_ITEMS);
    }
    memcpy(items + list->count++ * size, item, size);
    return CB_OK;
}

static cb_status add_counts(const reading *in, char *text, item_list *list) {
    char *dots = strstr(text, "..");
    const char *upper = text;
    if (dots != NULL && dots != text && dots[2] != '\0' && dots[2] != '.') {
        *dots = '\0';
        upper = dots + 2;
    }
    int64_t count = 0;
    int64_t last = 0;
    CB_TRY(read_count(in, text, &count));
    CB_TRY(read_count(in, upper, &last));
    if (last < count) {
        return cb_fail(in->context, CB_ERROR_INPUT, "--%s: %s..%s runs backwards; write %s..%s",
                       in->option->name, text, upper, upper, text);
    }
    for (; count <= last; count *= 2) {
        CB_TRY(add_item(in, list, &count, sizeof count));
    }
    return CB_OK;
}

static cb_status add_target(const reading *in, const char *text, item_list *list) {
    double target = 0;
    if (!cb_word_as_number(text, &target) || target <= 0) {
        return refuse(in, text,
                      "a target: a share of the start between 0 and 1, such as 1e-2, or for the "
                      "other metrics a value above 0");
    }
    return add_item(in, list, &target, sizeof target);
}

bool cb_word_as_alpha(const char *text, cb_alpha_choice *alpha) {
    for (cb_alpha_rule rule = CB_ALPHA_SAFE; rule <= CB_ALPHA_BEST; rule++) {
        if (strcmp(text, cb_alpha_rule_names[rule]) == 0) {
            *alpha = (cb_alpha_choice){.rule = rule};
            return true;
        }
    }
    alpha->rule = CB_ALPHA_NUMBER;
    return cb_word_as_number(text, &alpha->number) && alpha->number > 0;
}

/* Numbers are spelt in one way, so that --resume takes 1e-1 for 0.1. */
static cb_status add_alpha(const reading *in, const char *text, item_list *list) {
    cb_alpha_choice alpha;
    if (!cb_word_as_alpha(text, &alpha)) {
        return refuse(in, text, "a step size: a positive number, safe, article or best");
    }
    cb_phrase word = {""};
    cb_text_append(word.text, sizeof word.text, "%s",
                   alpha.rule == CB_ALPHA_NUMBER ? cb_phrase_exact(alpha.number).text : text);
    return add_item(in, list, &word, sizeof word);
}

/* Adds to the texts that the record already has. */
static cb_status append_texts(const reading *in, const char *const *texts, size_t count) {
    const cb_node *old = cb_get(in->record, in->key);
    const size_t before = cb_count(old);
    const char **all = calloc(before + count + 1, sizeof *all);
    if (all == NULL) {
        return out_of_memory(in);
    }
    for (size_t i = 0; i < before + count; i++) {
        all[i] = i < before ? old->texts[i] : texts[i - before];
    }
    cb_node *holder = cb_tree_new(CB_OBJECT); /* since replacing the key frees the old texts */
    const cb_node *joined = cb_put_texts(holder, in->key, all, before + count, in->option->help);
    cb_put_copy(in->record, in->key, joined);
    cb_tree_free(&holder);
    free(all);
    return joined != NULL ? CB_OK : out_of_memory(in);
}

static cb_status record_items(const reading *in, char *const *items, size_t count) {
    const cb_value_kind kind = in->option->kind;
    item_list list = {.count = 0};
    for (size_t i = 0; i < count; i++) {
        CB_TRY(kind == CB_VALUE_COUNTS    ? add_counts(in, items[i], &list)
               : kind == CB_VALUE_TARGETS ? add_target(in, items[i], &list)
                                          : add_alpha(in, items[i], &list));
    }
    if (kind == CB_VALUE_COUNTS) {
        cb_put_ints(in->record, in->key, list.counts, list.count, in->option->help);
    } else if (kind == CB_VALUE_TARGETS) {
        cb_put_reals(in->record, in->key, list.numbers, list.count, in->option->help);
    } else {
        const char *words[CB_MOST_LIST_ITEMS];
        for (size_t i = 0; i < list.count; i++) {
            words[i] = list.words[i].text;
        }
        cb_put_texts(in->record, in->key, words, list.count, in->option->help);
    }
    return CB_OK;
}

static cb_status record_methods(const reading *in, const char *text) {
    const cb_node *old = cb_get(in->record, in->key);
    cb_method_texts all = {.takes_any = in->option->words == NULL};
    cb_status status = CB_OK;
    for (size_t i = 0; status == CB_OK && i <= cb_count(old); i++) {
        status = cb_add_methods(in->context, i < cb_count(old) ? old->texts[i] : text, &all);
    }
    if (status != CB_OK) {
        return cb_fail(in->context, status, "--%s: %s", in->option->name,
                       in->context->journal->message);
    }
    const char *texts[CB_MOST_METHODS];
    for (size_t i = 0; i < all.count; i++) {
        texts[i] = all.items[i];
    }
    cb_put_texts(in->record, in->key, texts, all.count, in->option->help);
    return CB_OK;
}

static char *trimmed(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--) {
        text[length - 1] = '\0';
    }
    return text;
}

static cb_status record_list(const reading *in, const char *text) {
    char *copy = strdup(text);
    char **items = calloc(strlen(text) + 1, sizeof *items);
    cb_status status = copy != NULL && items != NULL ? CB_OK : out_of_memory(in);
    size_t count = 0;
    for (char *rest = copy; status == CB_OK && rest != NULL; count++) {
        items[count] = trimmed(strsep(&rest, ","));
        if (items[count][0] == '\0') {
            status = refuse(in, text, "a list: one of its items is empty");
        }
    }
    if (status == CB_OK) {
        status = in->option->kind == CB_VALUE_NAMES
                     ? append_texts(in, (const char *const *)items, count)
                     : record_items(in, items, count);
    }
    free(items);
    free(copy);
    return status;
}

int cb_choice_number(const cb_option *option, const char *text) {
    const char *choice = option->value;
    for (int number = 0; *choice != '\0'; number++) {
        const size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            return number;
        }
        choice += length + (choice[length] == '|');
    }
    return -1;
}

static cb_status record_choice(const reading *in, const char *text) {
    if (cb_choice_number(in->option, text) >= 0) {
        cb_put_text(in->record, in->key, text);
        return CB_OK;
    }
    char wanted[128] = "one of ";
    for (const char *letter = in->option->value; *letter != '\0'; letter++) {
        cb_text_append(wanted, sizeof wanted, *letter == '|' ? ", " : "%c", *letter);
    }
    return refuse(in, text, wanted);
}

static cb_status record_number(const reading *in, const char *text) {
    const bool positive = in->option->kind == CB_VALUE_POSITIVE;
    const double most = (double)in->option->most;
    double number = 0;
    if (cb_word_as_number(text, &number) && (positive ? number > 0 : number >= 0) &&
        (most == 0 || number <= most)) {
        cb_put_real(in->record, in->key, number);
        return CB_OK;
    }
    char wanted[64] = "";
    cb_text_append(wanted, sizeof wanted, "a number %s", positive ? "above 0" : "from 0");
    if (most != 0) {
        cb_text_append(wanted, sizeof wanted, " to %g", most);
    } else if (!positive) {
        cb_text_append(wanted, sizeof wanted, " up");
    }
    return refuse(in, text, wanted);
}

static cb_status record_time(const reading *in, const char *text) {
    double seconds = 0;
    if (cb_word_as_time(text, &seconds)) {
        cb_put_real(in->record, in->key, seconds);
        return CB_OK;
    }
    if (cb_word_as_number(text, &seconds) && seconds >= 0) {
        return cb_fail(in->context, CB_ERROR_INPUT,
                       "--%s: '%s' needs a unit, since Slurm would read minutes: write %ss, %sm "
                       "or %sh",
                       in->option->name, text, text, text, text);
    }
    return refuse(in, text, "a time such as 0.5s, 10m, 4h, 2d or 04:00:00");
}

static cb_status record_tag(const reading *in, const char *text) {
    const size_t length = strcspn(text, "=");
    if (length == 0 || text[length] != '=' || length > LONGEST_TAG_KEY) {
        return refuse(in, text, "KEY=VALUE, with a key of 1 to 255 bytes");
    }
    char key[LONGEST_TAG_KEY + 1] = "";
    memcpy(key, text, length);
    /* As the archive will have it, so that a resumed command finds the same key. */
    char *valid = cb_utf8_copy(key, CB_KEEP_CONTROLS);
    if (valid == NULL) {
        return out_of_memory(in);
    }
    cb_put_text(in->record, valid, text + length + 1);
    free(valid);
    return CB_OK;
}

cb_status cb_record_value(cb_context *context, const cb_option *option, const char *text,
                          cb_node *record) {
    const cb_phrase key = cb_option_key(option);
    const reading in = {context, option, record, key.text};
    int64_t count = 0;
    switch (option->kind) {
    case CB_VALUE_FLAG:
        cb_put_bool(record, in.key, true);
        return CB_OK;
    case CB_VALUE_TEXT:
    case CB_VALUE_FILE:
        cb_put_text(record, in.key, text);
        return CB_OK;
    case CB_VALUE_FILES:
        return append_texts(&in, &text, 1);
    case CB_VALUE_CHOICE:
    case CB_VALUE_SWITCH:
    case CB_VALUE_WORD:
        return record_choice(&in, text);
    case CB_VALUE_COUNT:
        CB_TRY(read_count(&in, text, &count));
        cb_put_int(record, in.key, count);
        return CB_OK;
    case CB_VALUE_POSITIVE:
    case CB_VALUE_NUMBER:
        return record_number(&in, text);
    case CB_VALUE_TIME:
        return record_time(&in, text);
    case CB_VALUE_METHODS:
        return record_methods(&in, text);
    case CB_VALUE_TAG:
        return record_tag(&in, text);
    default:
        return record_list(&in, text);
    }
}

cb_status cb_record_default(cb_context *context, const cb_option *option, cb_node *record) {
    if (option->fallback != NULL) {
        return cb_record_value(context, option, option->fallback, record);
    }
    if (option->kind == CB_VALUE_FLAG) {
        cb_put_bool(record, cb_option_key(option).text, false);
    } else {
        cb_put_null(record, cb_option_key(option).text);
    }
    return CB_OK;
}
