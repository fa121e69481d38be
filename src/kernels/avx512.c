#include <immintrin.h>

#define LANES 8
#define WIDEN_BYTES(bytes) _mm512_cvtepi32_pd(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)))
#define WIDEN_FLOATS(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))

#include "kernels/template.h"

const cb_kernel cb_avx512_kernel = CB_KERNEL_CALLED("avx512");
