/* The dense row functions, for any row type and vector width. */
#ifndef CB_KERNELS_DENSE_H
#define CB_KERNELS_DENSE_H

#include "kernels/kernel.h"
#include "kernels/vector.h"

enum {
    BAND = 4,        /* rows that share each load of the vector or the sum */
    MOST_CHAINS = 4, /* independent sums for one row, to hide the latency of an addition */
    CACHE_LINE = 64
};

/* Up to BAND rows, and the part of as many later rows to prefetch while passing over them. */
typedef struct band {
    const char *rows[BAND];
    const char *later[BAND];
} band;

/* `dot` prefetches half 0 of the later rows and `add` half 1, so that memory is never idle. */
SPECIALISED band band_at(cb_row_type type, size_t height, const cb_picks *picks, size_t first,
                         size_t half) {
    const size_t row_bytes = picks->rows->columns * cb_row_value_size(type);
    const char *values = picks->rows->values;
    band at = {{NULL}, {NULL}};
    UNROLLED for (size_t i = 0; i < height; i++) {
        at.rows[i] = values + picks->numbers[first + i] * row_bytes;
        at.later[i] = values + picks->numbers[first + i + picks->ahead] * row_bytes;
        at.later[i] += half * (row_bytes / 2);
        /* The loops reach all lines but the last. */
        __builtin_prefetch(at.later[i] + (row_bytes - 1) / 2);
    }
    return at;
}

/* Prefetches at half the pace of a loop that stands at `column` and takes `stride` at a time. */
SPECIALISED void prefetch_later(cb_row_type type, size_t height, const band *at, size_t column,
                                size_t stride) {
    const size_t from = column * cb_row_value_size(type) / 2;
    const size_t bytes = stride * cb_row_value_size(type) / 2;
    if (bytes >= CACHE_LINE || from % CACHE_LINE == 0) {
        UNROLLED for (size_t line = 0; line < bytes; line += CACHE_LINE) {
            UNROLLED for (size_t i = 0; i < height; i++) {
                __builtin_prefetch(at->later[i] + from + line);
            }
        }
    }
}

SPECIALISED void dot_band(cb_row_type type, size_t height, const cb_picks *picks, size_t first,
                          const double *vector, double *products) {
    const band at = band_at(type, height, picks, first, 0);
    const size_t columns = picks->rows->columns;
    const size_t chains = height == 1 ? MOST_CHAINS : 2;
    lanes sums[BAND][MOST_CHAINS] = {{{0}}};
    size_t j = 0;
    for (; j + chains * LANES <= columns; j += chains * LANES) {
        prefetch_later(type, height, &at, j, chains * LANES);
        UNROLLED for (size_t chain = 0; chain < chains; chain++) {
            const lanes part = load(vector + j + chain * LANES);
            UNROLLED for (size_t i = 0; i < height; i++) {
                sums[i][chain] += values_at(type, at.rows[i], j + chain * LANES) * part;
            }
        }
    }
    prefetch_later(type, height, &at, j, 2);
    for (; j + LANES <= columns; j += LANES) {
        UNROLLED for (size_t i = 0; i < height; i++) {
            sums[i][0] += values_at(type, at.rows[i], j) * load(vector + j);
        }
    }
    UNROLLED for (size_t i = 0; i < height; i++) {
        UNROLLED for (size_t chain = 1; chain < chains; chain++) {
            sums[i][0] += sums[i][chain];
        }
        double product = sum_of_lanes(sums[i][0]);
        for (size_t last = j; last < columns; last++) {
            product += value_at(type, at.rows[i], last) * vector[last];
        }
        products[first + i] = product;
    }
}

SPECIALISED void add_lanes(cb_row_type type, size_t height, const band *at, const double *factors,
                           size_t column, double *sum) {
    lanes part = load(sum + column);
    UNROLLED for (size_t i = 0; i < height; i++) {
        part += factors[i] * values_at(type, at->rows[i], column);
    }
    store(sum + column, part);
}

SPECIALISED void add_band(cb_row_type type, size_t height, const cb_picks *picks, size_t first,
                          const double *all_factors, double *sum) {
    const band at = band_at(type, height, picks, first, 1);
    const size_t columns = picks->rows->columns;
    const size_t stride = (size_t)MOST_CHAINS * LANES;
    double factors[BAND] = {0}; /* a copy, which the stores to `sum` cannot touch */
    UNROLLED for (size_t i = 0; i < height; i++) {
        factors[i] = all_factors[first + i];
    }
    size_t j = 0;
    for (; j + stride <= columns; j += stride) {
        prefetch_later(type, height, &at, j, stride);
        UNROLLED for (size_t part = 0; part < stride; part += LANES) {
            add_lanes(type, height, &at, factors, j + part, sum);
        }
    }
    prefetch_later(type, height, &at, j, 2);
    for (; j + LANES <= columns; j += LANES) {
        add_lanes(type, height, &at, factors, j, sum);
    }
    for (; j < columns; j++) {
        UNROLLED for (size_t i = 0; i < height; i++) {
            sum[j] += factors[i] * value_at(type, at.rows[i], j);
        }
    }
}

SPECIALISED void dot_rows(cb_row_type type, const cb_picks *picks, const double *vector,
                          double *products) {
    size_t i = 0;
    for (; i + BAND <= picks->count; i += BAND) {
        dot_band(type, BAND, picks, i, vector, products);
    }
    for (; i < picks->count; i++) {
        dot_band(type, 1, picks, i, vector, products);
    }
}

SPECIALISED void add_rows(cb_row_type type, const cb_picks *picks, const double *factors,
                          double *sum) {
    size_t i = 0;
    for (; i + BAND <= picks->count; i += BAND) {
        add_band(type, BAND, picks, i, factors, sum);
    }
    for (; i < picks->count; i++) {
        add_band(type, 1, picks, i, factors, sum);
    }
}

SPECIALISED void gather_rows(cb_row_type type, const cb_picks *picks, double *tile) {
    const size_t columns = picks->rows->columns;
    for (size_t i = 0; i < picks->count; i++, tile += columns) {
        const band front = band_at(type, 1, picks, i, 0);
        const band back = band_at(type, 1, picks, i, 1);
        size_t j = 0;
        for (; j + LANES <= columns; j += LANES) {
            prefetch_later(type, 1, &front, j, LANES);
            prefetch_later(type, 1, &back, j, LANES);
            store(tile + j, values_at(type, front.rows[0], j));
        }
        for (; j < columns; j++) {
            tile[j] = value_at(type, front.rows[0], j);
        }
    }
}

#endif
