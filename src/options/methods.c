#include "options/methods.h"

#include "methods/label.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cb_status cb_read_method(cb_context *context, const char *text, bool takes_any, cb_method *method) {
    const cb_status status = cb_parse_method(context, text, method);
    if (status != CB_ERROR_INPUT || !takes_any || strlen(text) >= CB_LABEL_SIZE) {
        return status;
    }
    *method = cb_plain_sgd;
    snprintf(method->label, sizeof method->label, "%s", text);
    return CB_OK;
}

static cb_status add_method(cb_context *context, const char *text, cb_method_texts *texts) {
    cb_method method;
    CB_TRY(cb_read_method(context, text, texts->takes_any, &method));
    const size_t length = strlen(method.label);
    char spelt[CB_LABEL_SIZE] = "";
    cb_text_append(spelt, sizeof spelt, "%s%s", method.label,
                   !method.wants_best_beta             ? ""
                   : strchr(method.label, ':') == NULL ? ":beta=best"
                                                       : ",beta=best");
    for (size_t i = 0; i < texts->count; i++) {
        const char *known = texts->items[i];
        if (strcmp(known, spelt) == 0) {
            return CB_OK;
        }
        if (strncmp(known, method.label, length) == 0 &&
            (known[length] == '\0' || strcmp(known + length + 1, "beta=best") == 0)) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s and %s would have the same label; give one of them", known, spelt);
        }
    }
    if (texts->count == CB_MOST_METHODS) {
        return cb_fail(context, CB_ERROR_INPUT, "a command takes at most %d methods",
                       CB_MOST_METHODS);
    }
    memcpy(texts->items[texts->count++], spelt, sizeof spelt);
    return CB_OK;
}

/* The first value FIRST..LAST of a field that takes one, or NULL. */
static const char *find_range(const char *text, int64_t *first, int64_t *last) {
    for (const char *field = strchr(text, ':'); field != NULL; field = strchr(field, ',')) {
        if (!cb_field_takes_range(++field)) {
            continue;
        }
        const char *value = strchr(field, '=') + 1;
        cb_phrase range = cb_phrase_of("%.*s", (int)strcspn(value, ","), value);
        char *dots = strstr(range.text, "..");
        if (dots != NULL) {
            *dots = '\0';
            return cb_word_as_count(range.text, first) && cb_word_as_count(dots + 2, last) ? value
                                                                                           : NULL;
        }
    }
    return NULL;
}

cb_status cb_add_methods(cb_context *context, const char *text, cb_method_texts *texts) {
    int64_t first = 0;
    int64_t last = 0;
    const char *range = find_range(text, &first, &last);
    if (range == NULL) {
        return add_method(context, text, texts);
    }
    if (first < 1 || last < first || last > INT64_MAX / 2) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: a range of doublings must rise from at least 1, as in 1..256", text);
    }
    for (int64_t value = first; value <= last; value *= 2) {
        char *one = NULL;
        if (asprintf(&one, "%.*s%" PRId64 "%s", (int)(range - text), text, value,
                     range + strcspn(range, ",")) < 0) {
            return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the methods");
        }
        const cb_status status = cb_add_methods(context, one, texts);
        free(one);
        CB_TRY(status);
    }
    return CB_OK;
}
