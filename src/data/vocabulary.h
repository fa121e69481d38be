/* The different words in a column of categories. While the column is read, each rank numbers the
 * words as it meets them, and the cells hold those codes. */
#ifndef CB_DATA_VOCABULARY_H
#define CB_DATA_VOCABULARY_H

#include "base/memory.h"

typedef struct cb_word {
    const char *text;
    double number; /* what it would be in a column of numbers; NAN for a missing value */
    bool is_name;  /* it could not stand in such a column */
    bool is_shared;
    uint32_t code;
} cb_word;

/* All zeros is an empty one. */
typedef struct cb_vocabulary {
    cb_word *words; /* in the order of their bytes */
    size_t count;   /* stops at one more than CB_MAX_CATEGORIES */
    cb_pool pool;
} cb_vocabulary;

/* Local. The word's code. If there are too many words, or memory is short, cb_vocabulary_share will
 * tell. */
uint32_t cb_vocabulary_add(cb_vocabulary *vocabulary, cb_word word);

/* Collective; ranks fail together. Gives every rank the words of all, or else too many. */
cb_status cb_vocabulary_share(cb_context *context, cb_vocabulary *vocabulary);

/* Local. The word's position, or -1. */
double cb_vocabulary_find(const cb_vocabulary *vocabulary, const char *text);

#endif
