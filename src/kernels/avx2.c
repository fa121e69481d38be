#include <immintrin.h>

/* A byte put in the low bits of 2^52 is added to it. That is a sixth faster than the instruction
 * that converts integers. */
static inline __m256d widen_bytes(const void *bytes) {
    const __m256d carrier = _mm256_set1_pd(0x1p52);
    const __m256i integers = _mm256_cvtepu8_epi64(_mm_loadu_si32(bytes));
    return _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(integers), carrier), carrier);
}

/* Four of eight bytes. One shuffle both spreads them and puts the carrier's bits on top, and the
 * two halves share the rest. */
static inline __m256d widen_half_of_bytes(const void *bytes, size_t half) {
    const __m256d carrier = _mm256_set1_pd(0x1p52);
    const __m256i both = _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(bytes)),
                                            _mm256_castpd_si256(carrier), 0xCC);
    const long long first = 0x0F0E808080808000 + 4 * (long long)half;
    const __m256i places = _mm256_setr_epi64x(first, first + 1, first + 2, first + 3);
    return _mm256_sub_pd(_mm256_castsi256_pd(_mm256_shuffle_epi8(both, places)), carrier);
}

#define LANES 4
#define KEEP_IN_REGISTER(value) __asm__("" : "+x"(value))
#define WIDEN_HALF_OF_BYTES(bytes, half) widen_half_of_bytes(bytes, half)
#define WIDEN_BYTES(bytes) widen_bytes(bytes)
#define WIDEN_FLOATS(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))

#include "kernels/template.h"

const cb_kernel cb_avx2_kernel = CB_KERNEL_CALLED("avx2");
