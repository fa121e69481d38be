#include <immintrin.h>

#define LANES 4
#define WIDEN_BYTES(bytes) _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadu_si32(bytes)))
#define WIDEN_FLOATS(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))

#include "kernels/template.h"

const cb_kernel cb_avx2_kernel = CB_KERNEL_CALLED("avx2");
