#include "options/write_back.h"

#include "util/numbers.h"
#include "util/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const cb_node *cb_as_given(const cb_node *recorded, const char *key) {
    const cb_node *defaults = cb_get(recorded, "defaults");
    for (size_t i = 0; i < cb_count(defaults) && defaults->kind == CB_TEXTS; i++) {
        if (strcmp(defaults->texts[i], key) == 0) {
            return NULL;
        }
    }
    return cb_get(recorded, key);
}

void cb_append_value(char *text, size_t size, const cb_node *value) {
    if (value->kind == CB_INT) {
        cb_text_append(text, size, "%" PRId64, value->integer);
    } else if (value->kind == CB_REAL) {
        cb_text_append(text, size, "%s", cb_phrase_exact(value->real).text);
    } else if (value->kind == CB_TEXT) {
        cb_text_append(text, size, "%s", value->text);
    }
    for (size_t i = 0; i < value->count; i++) {
        const char *comma = i == 0 ? "" : ",";
        if (value->kind == CB_INTS) {
            cb_text_append(text, size, "%s%" PRId64, comma, value->integers[i]);
        } else if (value->kind == CB_REALS) {
            cb_text_append(text, size, "%s%s", comma, cb_phrase_exact(value->reals[i]).text);
        } else if (value->kind == CB_TEXTS) {
            cb_text_append(text, size, "%s%s", comma, value->texts[i]);
        }
    }
}

static bool write_path(FILE *stream, const char *head, int head_length, const char *path,
                       const char *directory) {
    const bool is_relative = *path != '/' && *directory != '\0';
    char *word = NULL;
    if (asprintf(&word, "%.*s%s%s%s", head_length, head, is_relative ? directory : "",
                 is_relative ? "/" : "", path) < 0) {
        return false;
    }
    cb_write_shell_word(stream, word);
    free(word);
    return true;
}

bool cb_write_sources(FILE *stream, const char *before, const cb_node *sources, bool is_generator,
                      const char *directory) {
    static const char field[] = "spectrum=";
    bool written = true;
    for (size_t i = 0; i < cb_count(sources) && sources->kind == CB_TEXTS; i++) {
        const char *source = sources->texts[i];
        const char *found = is_generator ? strstr(source, field) : NULL;
        const char *path = found != NULL ? found + strlen(field) : source;
        /* A comma would end the generator's field. */
        const bool stays = is_generator && (found == NULL || strchr(directory, ',') != NULL);
        fputs(before, stream);
        written &= write_path(stream, source, (int)(path - source), path, stays ? "" : directory);
    }
    return written;
}

static bool write_word(FILE *stream, const char *before, const cb_option *option, const char *text,
                       const char *directory) {
    const bool is_path = option->kind == CB_VALUE_FILE || option->kind == CB_VALUE_FILES;
    fprintf(stream, "%s--%s=", before, option->name);
    return write_path(stream, "", 0, text, is_path ? directory : "");
}

bool cb_write_option(FILE *stream, const char *before, const cb_option *option,
                     const cb_node *record, const char *directory) {
    const cb_node *value = cb_get(record, cb_option_key(option).text);
    const cb_kind kind = value != NULL ? value->kind : CB_NULL;
    if (kind == CB_BOOL && value->integer != 0) {
        fprintf(stream, "%s--%s", before, option->name);
    }
    if (kind == CB_NULL || kind == CB_BOOL) {
        return true;
    }
    if (kind == CB_TEXT) {
        return write_word(stream, before, option, value->text, directory);
    }
    if (kind == CB_TEXTS && option->kind != CB_VALUE_ALPHAS) { /* the option adds up */
        bool written = true;
        for (size_t i = 0; i < value->count; i++) {
            written &= write_word(stream, before, option, value->texts[i], directory);
        }
        return written;
    }
    char text[CB_MOST_LIST_ITEMS * sizeof(cb_phrase)] = "";
    cb_append_value(text, sizeof text, value);
    cb_text_append(text, sizeof text, "%s", option->kind == CB_VALUE_TIME ? "s" : "");
    return write_word(stream, before, option, text, directory);
}
