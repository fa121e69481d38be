#include "data/vocabulary.h"

#include "base/collective.h"
#include "data/limits.h"

#include <string.h>

/* How many of the words come before `text`. */
static size_t position_of(const cb_vocabulary *vocabulary, const char *text) {
    size_t low = 0;
    for (size_t high = vocabulary->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(vocabulary->words[middle].text, text) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_at(const cb_vocabulary *vocabulary, size_t at, const char *text) {
    return at < vocabulary->count && strcmp(vocabulary->words[at].text, text) == 0;
}

double cb_vocabulary_find(const cb_vocabulary *vocabulary, const char *text) {
    const size_t at = position_of(vocabulary, text);
    return is_at(vocabulary, at, text) ? (double)at : -1;
}

static bool is_full(const cb_vocabulary *vocabulary) {
    return vocabulary->count > CB_MAX_CATEGORIES || vocabulary->pool.failed;
}

static bool insert(cb_vocabulary *vocabulary, size_t at, cb_word word) {
    if (vocabulary->words == NULL) {
        vocabulary->words = CB_TAKE(&vocabulary->pool, cb_word, CB_MAX_CATEGORIES + 1);
    }
    word.text = cb_pool_text(&vocabulary->pool, word.text);
    if (vocabulary->words == NULL || word.text == NULL) {
        return false;
    }
    cb_word *place = vocabulary->words + at;
    memmove(place + 1, place, (vocabulary->count - at) * sizeof word);
    word.code = (uint32_t)vocabulary->count++;
    *place = word;
    return true;
}

uint32_t cb_vocabulary_add(cb_vocabulary *vocabulary, cb_word word) {
    if (is_full(vocabulary)) {
        return 0;
    }
    const size_t at = position_of(vocabulary, word.text);
    if (!is_at(vocabulary, at, word.text) && !insert(vocabulary, at, word)) {
        return 0;
    }
    vocabulary->words[at].is_shared |= word.is_shared;
    return vocabulary->words[at].code;
}

/* Writes each word that only this rank may know, followed by its text. Without `bytes` it only
 * counts them. */
static size_t pack_unshared(const cb_vocabulary *vocabulary, char *bytes) {
    size_t size = 0;
    for (size_t i = 0; i < vocabulary->count; i++) {
        const cb_word *word = &vocabulary->words[i];
        const size_t length = strlen(word->text) + 1;
        if (!word->is_shared && bytes != NULL) {
            memcpy(bytes + size, word, sizeof *word);
            memcpy(bytes + size + sizeof *word, word->text, length);
        }
        size += word->is_shared ? 0 : sizeof *word + length;
    }
    return size;
}

static cb_status take_from(cb_context *context, int sender, size_t size, cb_vocabulary *vocabulary,
                           cb_pool *pool) {
    cb_broadcast_from(context, sender, &size, sizeof size);
    char *bytes = CB_TAKE(pool, char, size);
    CB_TRY(cb_pool_agree(context, pool, "the words of a column"));
    if (context->rank == sender) {
        pack_unshared(vocabulary, bytes);
    }
    cb_broadcast_from(context, sender, bytes, size);
    for (size_t at = 0; at < size;) {
        cb_word word;
        memcpy(&word, bytes + at, sizeof word);
        word.text = bytes + at + sizeof word;
        word.is_shared = true;
        cb_vocabulary_add(vocabulary, word);
        at += sizeof word + strlen(word.text) + 1;
    }
    return CB_OK;
}

/* In each round the lowest rank that has news tells it, so a few words take a few rounds on any
 * number of ranks. */
cb_status cb_vocabulary_share(cb_context *context, cb_vocabulary *vocabulary) {
    while (!cb_any(context, is_full(vocabulary))) {
        const size_t size = pack_unshared(vocabulary, NULL);
        int sender = size > 0 ? context->rank : context->ranks;
        cb_allreduce(context, &sender, 1, MPI_INT, MPI_MIN);
        if (sender == context->ranks) {
            return CB_OK;
        }
        cb_pool pool = {0};
        const cb_status status = take_from(context, sender, size, vocabulary, &pool);
        cb_pool_release(&pool);
        CB_TRY(status);
    }
    vocabulary->count = CB_MAX_CATEGORIES + 1;
    return cb_pool_agree(context, &vocabulary->pool, "the words of a column");
}
