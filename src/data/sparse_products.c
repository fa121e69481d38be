#include "data/sparse_products.h"

#include "util/sizes.h"

#include <stdbool.h>
#include <string.h>

/* For constant arguments, so that each combination is compiled into its own loop. */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
    CACHE_LINE = 8,          /* in doubles */
    CACHED_VALUES = 1 << 16, /* vectors up to this size gain nothing from prefetching */
    STREAM_AHEAD = 384,
    AHEAD = 96 /* entries */
};

typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

/* The entries of one row. */
typedef struct row {
    const uint32_t *indices;
    const double *values;
    size_t length;
    const uint32_t *later; /* as many indices further on, whose values to prefetch */
} row;

SPECIALISED row row_at(const cb_rows *rows, size_t i) {
    const size_t start = rows->starts[i];
    const size_t end = rows->starts[i + 1];
    const size_t ahead = end + AHEAD <= rows->starts[rows->count] ? AHEAD : 0;
    /* The entries are used once, and should not push the vectors out of the cache. */
    const size_t last = cb_smaller(end + STREAM_AHEAD, rows->starts[rows->count]);
    for (size_t k = start + STREAM_AHEAD; rows->columns > CACHED_VALUES && k < last;
         k += CACHE_LINE) {
        __builtin_prefetch((const double *)rows->values + k, 0, 0);
        __builtin_prefetch(rows->indices + k, 0, 0);
    }
    return (row){rows->indices + start, (const double *)rows->values + start, end - start,
                 rows->indices + start + ahead};
}

SPECIALISED double multiply_one(row x, const double *vector, bool prefetches) {
    double sums[4] = {0};
    size_t k = 0;
    for (; k + 4 <= x.length; k += 4) {
        for (size_t i = 0; i < 4; i++) {
            if (prefetches) {
                __builtin_prefetch(vector + x.later[k + i]);
            }
            sums[i] += x.values[k + i] * vector[x.indices[k + i]];
        }
    }
    for (; k < x.length; k++) {
        if (prefetches) {
            __builtin_prefetch(vector + x.later[k]);
        }
        sums[0] += x.values[k] * vector[x.indices[k]];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

SPECIALISED void accumulate_one(row x, double factor, double *sum, bool prefetches) {
#pragma GCC unroll 4
    for (size_t k = 0; k < x.length; k++) {
        if (prefetches) {
            __builtin_prefetch(sum + x.later[k]);
        }
        sum[x.indices[k]] += factor * x.values[k];
    }
}

SPECIALISED void multiply_lanes(row x, const double *vectors, size_t width, size_t lanes,
                                double *products) {
    pair sums[CACHE_LINE / 2] = {{0}};
    for (size_t k = 0; k < x.length; k++) {
        __builtin_prefetch(vectors + x.later[k] * width);
        const pair *values = (const pair *)(vectors + x.indices[k] * width);
        for (size_t i = 0; i < lanes / 2; i++) {
            sums[i] += x.values[k] * values[i];
        }
    }
    memcpy(products, sums, lanes * sizeof *products);
}

SPECIALISED void accumulate_lanes(row x, const double *factors, size_t width, size_t lanes,
                                  double *sums) {
    pair own[CACHE_LINE / 2] = {{0}}; /* a copy, which the stores cannot touch */
    memcpy(own, factors, lanes * sizeof *factors);
    for (size_t k = 0; k < x.length; k++) {
        __builtin_prefetch(sums + x.later[k] * width);
        pair *values = (pair *)(sums + x.indices[k] * width);
        const double value = x.values[k];
        for (size_t i = 0; i < lanes / 2; i++) {
            values[i] += value * own[i];
        }
    }
}

void cb_multiply_sparse(const cb_rows *rows, size_t first, size_t count, const double *vectors,
                        size_t width, double *products) {
    for (size_t i = 0; i < count; i++, products += width) {
        const row x = row_at(rows, first + i);
        if (width == 1) {
            *products = rows->columns > CACHED_VALUES ? multiply_one(x, vectors, true)
                                                      : multiply_one(x, vectors, false);
            continue;
        }
        size_t k = 0;
        for (; k + CACHE_LINE <= width; k += CACHE_LINE) {
            multiply_lanes(x, vectors + k, width, CACHE_LINE, products + k);
        }
        if (k < width) {
            multiply_lanes(x, vectors + k, width, CB_SPARSE_LANES, products + k);
        }
    }
}

void cb_accumulate_sparse(const cb_rows *rows, size_t first, size_t count, const double *factors,
                          size_t width, double *sums) {
    for (size_t i = 0; i < count; i++, factors += width) {
        const row x = row_at(rows, first + i);
        if (width == 1 && rows->columns > CACHED_VALUES) {
            accumulate_one(x, *factors, sums, true);
        } else if (width == 1) {
            accumulate_one(x, *factors, sums, false);
        } else {
            size_t k = 0;
            for (; k + CACHE_LINE <= width; k += CACHE_LINE) {
                accumulate_lanes(x, factors + k, width, CACHE_LINE, sums + k);
            }
            if (k < width) {
                accumulate_lanes(x, factors + k, width, CB_SPARSE_LANES, sums + k);
            }
        }
    }
}
