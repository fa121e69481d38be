/* Products with XXᵀ/m for sparse rows. It has the non-zero eigenvalues of H, and where the rows are
 * few, far shorter vectors. */
#ifndef CB_THEORY_STATS_ROW_GRAM_H
#define CB_THEORY_STATS_ROW_GRAM_H

#include "data/system.h"

enum {
    CB_ROW_GRAM_WIDTH = 8 /* the most vectors at a time */
};

/* Local. Room for `cb_row_gram_multiply` on up to `count` vectors. The caller checks the pool. */
double *cb_row_gram_take(cb_pool *pool, const cb_system *system, size_t count);

/* Collective. A vector has a value for each row of the whole system. A rank gets the images on its
 * own rows, and zeros on the others. */
void cb_row_gram_multiply(const cb_context *context, const cb_system *system, const double *vectors,
                          size_t count, double *room, double *images);

#endif
