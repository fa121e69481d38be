/* Products with consecutive sparse rows, as they are stored. Both functions are local.
 *
 * Their time goes into fetching one scattered value for each entry. So vectors are interleaved,
 * columns × width, and a fetch serves them all. `width` is 1 or a multiple of CB_SPARSE_LANES. */
#ifndef CB_DATA_SPARSE_PRODUCTS_H
#define CB_DATA_SPARSE_PRODUCTS_H

#include "kernels/rows.h"

enum {
    CB_SPARSE_LANES = 4
};

/* Sets `products`, count × width, to those of the rows from `first` with the vectors. */
void cb_multiply_sparse(const cb_rows *rows, size_t first, size_t count, const double *vectors,
                        size_t width, double *products);

/* Adds to `sums` the rows from `first` times their `factors`, count × width. */
void cb_accumulate_sparse(const cb_rows *rows, size_t first, size_t count, const double *factors,
                          size_t width, double *sums);

#endif
