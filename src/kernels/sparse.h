/* The row functions for CSR. They wait on scattered loads, which wider vectors do not speed up, so
 * all kernels share them. */
#ifndef CB_KERNELS_SPARSE_H
#define CB_KERNELS_SPARSE_H

#include "kernels/kernel.h"

void cb_sparse_dot(const cb_picks *picks, const double *vectors, size_t count, size_t stride,
                   double *products);
void cb_sparse_add(const cb_picks *picks, const double *factors, size_t count, size_t stride,
                   double *sums);

#endif
