#include "kernels/registry.h"

extern const cb_kernel cb_portable_kernel;

static bool always(void) {
    return true;
}

#ifdef CB_X86_KERNELS
extern const cb_kernel cb_avx2_kernel;
extern const cb_kernel cb_avx512_kernel;

/* These live here because the kernels' own files may use their instructions anywhere. */
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

static const struct {
    const cb_kernel *kernel;
    bool (*runs_here)(void);
} KERNELS[] = {
    {&cb_portable_kernel, always},
#ifdef CB_X86_KERNELS
    {&cb_avx2_kernel, has_avx2},
    {&cb_avx512_kernel, has_avx512},
#endif
};

const cb_kernel *cb_kernel_at(size_t index) {
    return index < sizeof KERNELS / sizeof KERNELS[0] ? KERNELS[index].kernel : NULL;
}

bool cb_kernel_runs_here(size_t index) {
    return KERNELS[index].runs_here();
}
