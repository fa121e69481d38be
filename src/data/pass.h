/* Products with the shard and its transpose, fused so that each row is read once. Sparse rows stay
 * sparse. Nothing here is collective: the caller sums over the ranks. */
#ifndef CB_DATA_PASS_H
#define CB_DATA_PASS_H

#include "data/system.h"
#include "kernels/kernel.h"

/* The products of some consecutive rows of the shard with every vector. */
typedef struct cb_products {
    size_t first;
    size_t rows;
    size_t width;
    double *values; /* rows × width */
} cb_products;

/* Reads the products, and may turn them into the weights of the transposed product. */
typedef void cb_visitor(void *user, const cb_products *products);

typedef struct cb_pass {
    const cb_system *system;
    size_t spacing; /* from one given vector to the next: the columns, unless the caller sets it */
    double *products; /* of the rows in hand */

    bool centres_outright;
    size_t tile_rows;
    double *tile;

    /* Or, in place of tiles, the rows as they are stored: */
    size_t stored_rows;
    const cb_row_functions *functions;
    double *raw;         /* the products of the rows in hand, as the inner loop lays them out */
    double *interleaved; /* the vectors and their images, for sparse rows; NULL if too large */
    double *scaled;      /* the vectors times the column scales */
    double *shifts;      /* each vector's product with the shared row */
    double *totals;      /* each vector's sum of weights */
} cb_pass;

/* Takes room for up to `width` vectors. The caller checks the pool. */
cb_pass cb_pass_take(cb_pool *pool, const cb_system *system, size_t width);

/* Forms X·v for `width` vectors, shows it to `visit`, and sets `images` to Xᵀ times what that
 * leaves, divided by the rows of the whole system. `visit` and `images` may be NULL. */
void cb_pass_run(const cb_pass *pass, const double *vectors, size_t width, cb_visitor *visit,
                 void *user, double *images);

/* A visitor that adds the squares of the products to the double at `sum`. */
void cb_add_squares(void *sum, const cb_products *products);

/* A visitor that turns products into residuals. `system` is the pass's own. */
void cb_subtract_y(void *system, const cb_products *products);

/* A row of X is its row scale times the sum of its scaled stored row and one row that all
 * share: the negated offsets and the intercept. */
static inline double cb_row_scale(const cb_system *system, size_t row) {
    return system->row_scales == NULL ? 1 : system->row_scales[row];
}

static inline double cb_column_scale(const cb_system *system, size_t column) {
    return system->scales == NULL ? 1 : system->scales[column];
}

static inline double cb_shared_entry(const cb_system *system, size_t column) {
    if (column == system->stored.columns) {
        return 1;
    }
    return system->offsets == NULL ? 0 : -system->offsets[column] * cb_column_scale(system, column);
}

static inline bool cb_has_shared_row(const cb_system *system) {
    return system->offsets != NULL || system->intercept;
}

/* ‖y‖² of one row of the shard, over the outputs. */
static inline double cb_y_norm2(const cb_system *system, size_t row) {
    double sum = 0;
    for (size_t k = row * system->outputs; k < (row + 1) * system->outputs; k++) {
        sum += system->y[k] * system->y[k];
    }
    return sum;
}

#endif
