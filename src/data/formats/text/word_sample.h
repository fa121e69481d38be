/* A few of a column's different words, each with its count, to tell IDs from categories. The words
 * are chosen by their hashes, so the sample is the same on any number of ranks. */
#ifndef CB_DATA_FORMATS_TEXT_WORD_SAMPLE_H
#define CB_DATA_FORMATS_TEXT_WORD_SAMPLE_H

#include "base/context.h"
#include "data/formats/text/span.h"

enum {
    CB_SAMPLED_WORDS = 8
};

/* All zeros is an empty one. */
typedef struct cb_word_sample {
    int64_t hashes[CB_SAMPLED_WORDS];
    int64_t counts[CB_SAMPLED_WORDS];
} cb_word_sample;

/* Local. */
void cb_sample_word(cb_word_sample *sample, cb_span word);

/* Collective. Whether a sampled word stands more than once in the whole column. */
bool cb_words_repeat(const cb_context *context, const cb_word_sample *mine);

#endif
