/* The gradient kernels: one table of functions for each instruction set.
 *
 * A gradient is `dot` and then `add` over a few rows at a time, so that a row comes from memory
 * once. Between them the two calls prefetch the rows that follow. All arithmetic is in double. */
#ifndef CB_KERNELS_KERNEL_H
#define CB_KERNELS_KERNEL_H

#include "kernels/rows.h"

#include <stdbool.h>

/* Some rows of a shard, by number; a row may come more than once. */
typedef struct cb_picks {
    const cb_rows *rows;
    const size_t *numbers;
    size_t count;
    /* How far ahead to prefetch. `numbers` must go on for twice as many valid rows past `count`. */
    size_t ahead;
} cb_picks;

/* The columns' part of a view: a row stands for (row − offsets) ∘ scales. Either may be NULL. */
typedef struct cb_column_view {
    size_t columns;
    const double *offsets;
    const double *scales;
} cb_column_view;

/* Both `dot` and `add` work on `count` vectors, `stride` doubles apart, and their products and
 * factors are vectors × rows. */
typedef struct cb_row_functions {
    /* products[v][i] = row i · vectors[v] */
    void (*dot)(const cb_picks *picks, const double *vectors, size_t count, size_t stride,
                double *products);
    /* sums[v] += Σ factors[v][i] · row i */
    void (*add)(const cb_picks *picks, const double *factors, size_t count, size_t stride,
                double *sums);
    /* Copies the rows into count × columns doubles, through `view` if one is given. NULL for sparse
     * rows. */
    void (*gather)(const cb_picks *picks, const cb_column_view *view, double *tile);
} cb_row_functions;

typedef struct cb_kernel {
    const char *name;
    cb_row_functions for_rows[CB_ROWS_SPARSE + 1];
    /* Takes a `sum` of stored rows, whose factors add up to `total`, through the view:
     *
     *     vector += (sum − total · offsets) ∘ scales,  scaled = vector ∘ scales,  sum = 0
     *
     * and returns offsets · scaled. Without scales, `vector` stands for `scaled`. */
    double (*apply)(const cb_column_view *view, double total, double *sum, double *vector,
                    double *scaled);
} cb_kernel;

#endif
