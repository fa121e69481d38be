/* Counter-based random numbers: a draw is a function of where it is used, never of a running
 * state, so any rank can make any draw. Nothing here is collective.
 *
 * The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
 * as 1, 2, 3", 2011). */
#ifndef CB_BASE_RANDOM_H
#define CB_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Keeps the uses of one seed apart. Archived results depend on these numbers: only add to them. */
typedef enum cb_purpose {
    CB_RANDOM_ROWS = 1,
    CB_RANDOM_ROW_FACTORS = 2,
    CB_RANDOM_SOLUTION = 3,
    CB_RANDOM_NOISE = 4,
    CB_RANDOM_STARTS = 5,
    CB_RANDOM_BATCHES = 6,
    CB_RANDOM_PROBES = 7,
    CB_RANDOM_LANCZOS = 8
} cb_purpose;

typedef struct cb_random_words {
    uint64_t low;
    uint64_t high;
} cb_random_words;

/* 128 random bits for a key and a 128-bit counter. */
static inline cb_random_words cb_philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
    uint32_t k0 = (uint32_t)key;
    uint32_t k1 = (uint32_t)(key >> 32);
    uint32_t c0 = (uint32_t)counter_low;
    uint32_t c1 = (uint32_t)(counter_low >> 32);
    uint32_t c2 = (uint32_t)counter_high;
    uint32_t c3 = (uint32_t)(counter_high >> 32);
    for (int round = 0; round < 10; round++) {
        const uint64_t first = (uint64_t)0xD2511F53U * c0;
        const uint64_t second = (uint64_t)0xCD9E8D57U * c2;
        c0 = (uint32_t)(second >> 32) ^ c1 ^ k0;
        c1 = (uint32_t)second;
        c2 = (uint32_t)(first >> 32) ^ c3 ^ k1;
        c3 = (uint32_t)first;
        k0 += 0x9E3779B9U;
        k1 += 0xBB67AE85U;
    }
    return (cb_random_words){(uint64_t)c1 << 32 | c0, (uint64_t)c3 << 32 | c2};
}

/* The key of stream `stream` (a repeat, say) of one purpose. */
static inline uint64_t cb_random_key(uint64_t seed, cb_purpose purpose, uint64_t stream) {
    return cb_philox(seed, stream, purpose).low;
}

/* Uniform in (0, 1): never 0 or 1. */
static inline double cb_uniform(uint64_t word) {
    return ((double)(word >> 12) + 0.5) * 0x1p-52;
}

/* Standard normal values: the first `count` of vector number `vector` under `key`. */
void cb_random_gaussians(uint64_t key, uint64_t vector, double *values, size_t count);

#endif
