#include "data/formats/text/word_sample.h"

#include "base/collective.h"

#include <xxhash.h>

/* Each slot keeps the largest hash that falls in it. */
void cb_sample_word(cb_word_sample *sample, cb_span word) {
    const int64_t hash = (int64_t)(XXH3_64bits(word.at, (size_t)(word.end - word.at)) >> 1);
    const int64_t slot = hash % CB_SAMPLED_WORDS;
    if (hash > sample->hashes[slot]) {
        sample->hashes[slot] = hash;
        sample->counts[slot] = 0;
    }
    sample->counts[slot] += hash == sample->hashes[slot];
}

bool cb_words_repeat(const cb_context *context, const cb_word_sample *mine) {
    cb_word_sample all = *mine;
    cb_allreduce(context, all.hashes, CB_SAMPLED_WORDS, MPI_INT64_T, MPI_MAX);
    for (size_t i = 0; i < CB_SAMPLED_WORDS; i++) {
        all.counts[i] = all.hashes[i] == mine->hashes[i] ? mine->counts[i] : 0;
    }
    cb_allreduce(context, all.counts, CB_SAMPLED_WORDS, MPI_INT64_T, MPI_SUM);
    bool repeats = false;
    for (size_t i = 0; i < CB_SAMPLED_WORDS; i++) {
        repeats |= all.counts[i] > 1;
    }
    return repeats;
}
