/* The gradient kernels: one table of functions for each instruction set. */
#ifndef CB_KERNELS_KERNEL_H
#define CB_KERNELS_KERNEL_H

#include "kernels/rows.h"

typedef struct cb_kernel {
    const char *name;
} cb_kernel;

#endif
