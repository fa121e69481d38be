#include "data/categories.h"

#include "data/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cb_status cb_mark_encoded(cb_context *context, const size_t *places, size_t count,
                          cb_categories *categories) {
    categories->places = CB_TAKE(&categories->pool, size_t, count);
    categories->words = CB_TAKE(&categories->pool, cb_vocabulary, count);
    CB_TRY(cb_pool_agree(context, &categories->pool, "the columns of --encode"));
    memcpy(categories->places, places, count * sizeof *places);
    categories->count = count;
    return CB_OK;
}

static int by_size(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

cb_vocabulary *cb_words_at(const cb_categories *categories, size_t place) {
    const size_t *found =
        categories->count == 0
            ? NULL
            : bsearch(&place, categories->places, categories->count, sizeof place, by_size);
    return found == NULL ? NULL : &categories->words[found - categories->places];
}

bool cb_encodes_just(const cb_categories *categories, const size_t *places, size_t count) {
    return count == categories->count &&
           (count == 0 || memcmp(places, categories->places, count * sizeof *places) == 0);
}

cb_status cb_refuse_many_values(cb_context *context, const char *source, const char *column) {
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s: --encode takes at most %d different values in a column, and '%.200s' has "
                   "more; leave it out with --drop-columns",
                   source, CB_MAX_CATEGORIES, column);
}

cb_status cb_refuse_many_classes(cb_context *context) {
    return cb_fail(context, CB_ERROR_INPUT,
                   "--one-hot takes at most %d classes, and y has more different values",
                   CB_MAX_CATEGORIES);
}

static const cb_word *first_name(const cb_vocabulary *vocabulary) {
    for (size_t i = 0; i < vocabulary->count; i++) {
        if (vocabulary->words[i].is_name) {
            return &vocabulary->words[i];
        }
    }
    return NULL;
}

/* Of `count` cells that lie `stride` apart. `meanings` has room for every code. */
static void replace_codes(cb_vocabulary *vocabulary, bool keeps_words, double *meanings,
                          double *cells, size_t count, size_t stride) {
    keeps_words = keeps_words || first_name(vocabulary) != NULL;
    for (size_t i = 0; i < vocabulary->count; i++) {
        const cb_word *word = &vocabulary->words[i];
        meanings[word->code] = keeps_words ? (double)i : word->number;
    }
    for (size_t i = 0; vocabulary->count > 0 && i < count; i++) {
        double *cell = &cells[i * stride];
        *cell = isnan(*cell) ? *cell : meanings[(size_t)*cell];
    }
    vocabulary->count = keeps_words ? vocabulary->count : 0;
}

/* A name among class numbers is as likely a slip as a class. */
static void warn_of_stray_name(cb_context *context, const cb_vocabulary *classes) {
    size_t numbers = 0;
    for (size_t i = 0; i < classes->count; i++) {
        numbers += isfinite(classes->words[i].number) != 0;
    }
    const cb_word *name = first_name(classes);
    if (name != NULL && 2 * numbers > classes->count) {
        cb_warn(context, "name_among_class_numbers",
                "most classes of y are numbers, but '%.200s' is not, so all are taken as names; "
                "mend it if it is no class",
                name->text);
    }
}

/* Without blanks and a final full stop, and in lower case. */
static void fold(const char *text, char *key) {
    for (const char *at = text; *at != '\0'; at++) {
        if (strncmp(at, "\xc2\xa0", 2) == 0) { /* a no-break space */
            at++;
        } else if (*at != ' ' && strcmp(at, ".") != 0) {
            *key++ = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        }
    }
    *key = '\0';
}

static void warn_of_similar_words(cb_context *context, const char *column,
                                  const cb_vocabulary *vocabulary) {
    cb_vocabulary keys = {0};
    for (size_t i = 0; i < vocabulary->count && !keys.pool.failed; i++) {
        char key[CB_MAX_WORD_BYTES + 1];
        fold(vocabulary->words[i].text, key);
        const size_t first = cb_vocabulary_add(&keys, (cb_word){.text = key});
        if (first != i && !keys.pool.failed) {
            cb_warn(context, "similar_values",
                    "%.200s has both '%.200s' and '%.200s', which count as two values; spell them "
                    "alike if they are one",
                    column, vocabulary->words[first].text, vocabulary->words[i].text);
            break;
        }
    }
    cb_pool_release(&keys.pool);
}

cb_status cb_settle_categories(cb_context *context, const char *source,
                               const cb_categories *training, cb_categories *categories, cb_rows *x,
                               cb_rows *y) {
    double *meanings = CB_TAKE(&categories->pool, double, CB_MAX_CATEGORIES);
    CB_TRY(cb_pool_agree(context, &categories->pool, "the words of a column"));
    for (size_t k = 0; k < categories->count; k++) {
        const size_t place = categories->places[k];
        cb_vocabulary *words = &categories->words[k];
        CB_TRY(cb_vocabulary_share(context, words));
        if (words->count > CB_MAX_CATEGORIES) {
            return cb_refuse_many_values(context, source, categories->names[place]);
        }
        replace_codes(words, training != NULL && training->words[k].count > 0, meanings,
                      (double *)x->values + place, x->count, x->columns);
        warn_of_similar_words(context, categories->names[place], words);
    }
    cb_vocabulary *classes = &categories->classes;
    CB_TRY(cb_vocabulary_share(context, classes));
    if (classes->count > CB_MAX_CATEGORIES) {
        return cb_refuse_many_classes(context);
    }
    warn_of_stray_name(context, classes);
    replace_codes(classes, training != NULL && training->classes.count > 0, meanings, y->values,
                  y->count * y->columns, 1);
    warn_of_similar_words(context, "y", classes);
    return CB_OK;
}

void cb_categories_release(cb_categories *categories) {
    for (size_t k = 0; k < categories->count; k++) {
        cb_pool_release(&categories->words[k].pool);
    }
    cb_pool_release(&categories->classes.pool);
    cb_pool_release(&categories->pool);
}
