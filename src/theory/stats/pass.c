#include "theory/stats/pass.h"

#include "theory/algebra.h"

#include <string.h>

enum {
    CACHED_VALUES = 32768, /* a tile that stays in L2 between its two products */
    MOST_TILE_ROWS = 512
};

cb_pass cb_pass_take(cb_pool *pool, const cb_system *system, size_t width) {
    const size_t n = system->columns;
    cb_pass pass = {.system = system, .tile_rows = MOST_TILE_ROWS};
    if (system->stored.type == CB_ROWS_SPARSE) {
        pass.scaled = CB_TAKE(pool, double, system->scales == NULL ? 0 : width * n);
        pass.shifts = CB_TAKE(pool, double, width);
        pass.totals = CB_TAKE(pool, double, width);
    } else {
        pass.tile_rows = cb_between(1, CACHED_VALUES * cb_at_most(width, 8) / n, MOST_TILE_ROWS);
        pass.tile = CB_TAKE(pool, double, (pass.tile_rows * n));
    }
    pass.products = CB_TAKE(pool, double, (pass.tile_rows * width));
    return pass;
}

static void multiply_dense(const double *tile, int n, const double *vectors,
                           const cb_products *products) {
    const int rows = (int)products->rows;
    const int width = (int)products->width;
    if (width == 1) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, n, 1, tile, n, vectors, 1, 0,
                    products->values, 1);
    } else {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, width, n, 1, tile, n, vectors, n,
                    0, products->values, width);
    }
}

static void accumulate_dense(const double *tile, int n, const cb_products *weights,
                             double *images) {
    const int rows = (int)weights->rows;
    const int width = (int)weights->width;
    if (width == 1) {
        cblas_dgemv(CblasRowMajor, CblasTrans, rows, n, 1, tile, n, weights->values, 1, 1, images,
                    1);
    } else {
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, n, rows, 1, weights->values,
                    width, tile, n, 1, images, n);
    }
}

/* Moves the preprocessing from the rows to the vectors, and returns those to multiply by. */
static const double *enter_sparse(const cb_pass *pass, const double *vectors, size_t width) {
    const cb_system *system = pass->system;
    const size_t n = system->columns;
    for (size_t k = 0; k < width; k++) {
        const double *vector = vectors + k * n;
        double shift = 0;
        for (size_t j = 0; cb_has_shared_row(system) && j < n; j++) {
            shift += cb_shared_entry(system, j) * vector[j];
        }
        for (size_t j = 0; system->scales != NULL && j < system->stored.columns; j++) {
            pass->scaled[k * n + j] = system->scales[j] * vector[j];
        }
        pass->shifts[k] = shift;
        pass->totals[k] = 0;
    }
    return system->scales == NULL ? vectors : pass->scaled;
}

static void multiply_sparse(const cb_pass *pass, const double *vectors,
                            const cb_products *products) {
    const cb_rows *rows = &pass->system->stored;
    const double *values = rows->values;
    for (size_t k = 0; k < products->width; k++) {
        const double *vector = vectors + k * pass->system->columns;
        for (size_t i = 0; i < products->rows; i++) {
            const size_t row = products->first + i;
            double sum = pass->shifts[k];
            for (size_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
                sum += values[at] * vector[rows->indices[at]];
            }
            products->values[i * products->width + k] = sum * cb_row_scale(pass->system, row);
        }
    }
}

static void accumulate_sparse(const cb_pass *pass, const cb_products *weights, double *images) {
    const cb_rows *rows = &pass->system->stored;
    const double *values = rows->values;
    for (size_t k = 0; k < weights->width; k++) {
        double *image = images + k * pass->system->columns;
        for (size_t i = 0; i < weights->rows; i++) {
            const size_t row = weights->first + i;
            const double weight =
                weights->values[i * weights->width + k] * cb_row_scale(pass->system, row);
            for (size_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
                image[rows->indices[at]] += weight * values[at];
            }
            pass->totals[k] += weight;
        }
    }
}

/* Applies to the images the preprocessing that the stored entries lack. */
static void leave_sparse(const cb_pass *pass, size_t width, double *images) {
    const cb_system *system = pass->system;
    for (size_t k = 0; k < width; k++) {
        double *image = images + k * system->columns;
        for (size_t j = 0; system->scales != NULL && j < system->stored.columns; j++) {
            image[j] *= system->scales[j];
        }
        for (size_t j = 0; cb_has_shared_row(system) && j < system->columns; j++) {
            image[j] += pass->totals[k] * cb_shared_entry(system, j);
        }
    }
}

void cb_pass_run(const cb_pass *pass, const double *vectors, size_t width, cb_visitor *visit,
                 void *user, double *images) {
    const cb_system *system = pass->system;
    const size_t n = system->columns;
    const bool sparse = system->stored.type == CB_ROWS_SPARSE;
    if (sparse) {
        vectors = enter_sparse(pass, vectors, width);
    }
    if (images != NULL) {
        memset(images, 0, width * n * sizeof *images);
    }
    for (size_t first = 0; first < system->stored.count; first += pass->tile_rows) {
        const size_t rows = cb_at_most(system->stored.count - first, pass->tile_rows);
        const cb_products products = {first, rows, width, pass->products};
        const double *tile = sparse ? NULL : cb_system_tile(system, first, rows, pass->tile);
        if (sparse) {
            multiply_sparse(pass, vectors, &products);
        } else {
            multiply_dense(tile, (int)n, vectors, &products);
        }
        if (visit != NULL) {
            visit(user, &products);
        }
        if (images != NULL && sparse) {
            accumulate_sparse(pass, &products, images);
        } else if (images != NULL) {
            accumulate_dense(tile, (int)n, &products, images);
        }
    }
    if (images != NULL && sparse) {
        leave_sparse(pass, width, images);
    }
    for (size_t k = 0; images != NULL && k < width; k++) {
        cblas_dscal((int)n, 1 / (double)system->rows, images + k * n, 1);
    }
}

void cb_add_squares(void *sum, const cb_products *products) {
    *(double *)sum += cb_dot(products->values, products->values, products->rows * products->width);
}
