#include <immintrin.h>

#define LANES 8
/* Through 64-bit integers, which takes two operations where 32-bit ones take three. */
#define WIDEN_BYTES(bytes) _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadu_si64(bytes)))
#define WIDEN_FLOATS(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))

#include "kernels/template.h"

const cb_kernel cb_avx512_kernel = CB_KERNEL_CALLED("avx512");
