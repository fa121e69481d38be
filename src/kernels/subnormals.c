#include "kernels/subnormals.h"

#ifdef __SSE2__
#include <xmmintrin.h>

unsigned cb_flush_subnormals(void) {
    const unsigned mode = _MM_GET_FLUSH_ZERO_MODE();
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    return mode;
}

void cb_restore_subnormals(unsigned mode) {
    _MM_SET_FLUSH_ZERO_MODE(mode);
}

#else /* The slow path is x86's microcode assist. */

unsigned cb_flush_subnormals(void) {
    return 0;
}

void cb_restore_subnormals(unsigned mode) {
    (void)mode;
}

#endif
