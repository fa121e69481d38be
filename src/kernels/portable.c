/* Two lanes: what every 64-bit processor has, be it SSE2, NEON or VSX. */
#define LANES 2

#include "kernels/template.h"

const cb_kernel cb_portable_kernel = CB_KERNEL_CALLED("portable");
