/* The dense row functions, for any row type and vector width. */
#ifndef CB_KERNELS_DENSE_H
#define CB_KERNELS_DENSE_H

#include "kernels/kernel.h"
#include "kernels/vector.h"

/* Registers hold a band of rows against a few vectors: 12 sums and their operands fill AVX2's 16.
 */
enum {
    BAND = 4,        /* the most rows */
    DEPTH = 3,       /* the most vectors */
    MOST_CHAINS = 4, /* independent sums for one product, to hide the latency of an addition */
    CACHE_LINE = 64
};

/* Constants wherever they are used, so that each combination is compiled into its own loop. */
typedef struct shape {
    cb_row_type type;
    size_t height; /* rows */
    size_t depth;  /* vectors */
} shape;

/* Up to BAND rows, and as many later rows to prefetch while passing over them. */
typedef struct band {
    const char *rows[BAND];
    const char *later[BAND];
    size_t half; /* of a row, in bytes */
} band;

/* `dot` prefetches quarters 0 and 2 of the later rows, and `add` quarters 1 and 3. So memory is
 * never idle, and has the eight streams that it needs to reach its speed. */
SPECIALISED band band_at(cb_row_type type, size_t height, const cb_picks *picks, size_t first,
                         size_t quarter) {
    const size_t row_bytes = picks->rows->columns * cb_row_value_size(type);
    const char *values = picks->rows->values;
    band at = {{NULL}, {NULL}, row_bytes / 2};
    UNROLLED for (size_t i = 0; i < height; i++) {
        at.rows[i] = values + picks->numbers[first + i] * row_bytes;
        at.later[i] = values + picks->numbers[first + i + picks->ahead] * row_bytes;
        __builtin_prefetch(at.later[i] + row_bytes - 1);
        at.later[i] += quarter * (row_bytes / 4);
    }
    return at;
}

/* Prefetches at a quarter of the pace of a loop that has come to `column`. */
SPECIALISED void prefetch_later(cb_row_type type, size_t height, const band *at, size_t column) {
    const size_t size = cb_row_value_size(type);
    if (column % (CACHE_LINE / size * 4) == 0) {
        UNROLLED for (size_t i = 0; i < height; i++) {
            __builtin_prefetch(at->later[i] + column * size / 4);
            __builtin_prefetch(at->later[i] + column * size / 4 + at->half);
        }
    }
}

SPECIALISED void dot_lanes(shape is, const band *at, const double *vectors, size_t stride,
                           size_t column, lanes sums[BAND][DEPTH]) {
    UNROLLED for (size_t i = 0; i < is.height; i++) {
        const lanes values = values_at(is.type, at->rows[i], column);
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            sums[i][v] += values * load(vectors + v * stride + column);
        }
    }
}

SPECIALISED void dot_band(shape is, const band *at, const cb_picks *picks, const double *vectors,
                          size_t stride, double *products) {
    const size_t columns = picks->rows->columns;
    const size_t chains = is.height == 1 ? MOST_CHAINS : is.depth == 1 ? 2 : 1;
    lanes sums[MOST_CHAINS][BAND][DEPTH] = {{{{0}}}};
    size_t j = 0;
    for (; j + chains * LANES <= columns; j += chains * LANES) {
        prefetch_later(is.type, is.height, at, j);
        UNROLLED for (size_t chain = 0; chain < chains; chain++) {
            dot_lanes(is, at, vectors, stride, j + chain * LANES, sums[chain]);
        }
    }
    prefetch_later(is.type, is.height, at, j);
    for (; j + LANES <= columns; j += LANES) {
        dot_lanes(is, at, vectors, stride, j, sums[0]);
    }
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        UNROLLED for (size_t i = 0; i < is.height; i++) {
            UNROLLED for (size_t chain = 1; chain < chains; chain++) {
                sums[0][i][v] += sums[chain][i][v];
            }
            products[v * picks->count + i] = sum_of_lanes(sums[0][i][v]);
        }
    }
    for (; j < columns; j++) {
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            UNROLLED for (size_t i = 0; i < is.height; i++) {
                products[v * picks->count + i] +=
                    value_at(is.type, at->rows[i], j) * vectors[v * stride + j];
            }
        }
    }
}

SPECIALISED void add_lanes(shape is, const band *at, double factors[BAND][DEPTH], size_t stride,
                           size_t column, double *sums) {
    lanes parts[DEPTH] = {{0}};
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        parts[v] = load(sums + v * stride + column);
    }
    UNROLLED for (size_t i = 0; i < is.height; i++) {
        const lanes values = values_at(is.type, at->rows[i], column);
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            parts[v] += factors[i][v] * values;
        }
    }
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        store(sums + v * stride + column, parts[v]);
    }
}

SPECIALISED void add_band(shape is, const band *at, const cb_picks *picks,
                          const double *all_factors, size_t stride, double *sums) {
    const size_t columns = picks->rows->columns;
    const size_t span = (size_t)MOST_CHAINS * LANES;
    double factors[BAND][DEPTH] = {{0}}; /* a copy, which the stores to `sums` cannot touch */
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        UNROLLED for (size_t i = 0; i < is.height; i++) {
            factors[i][v] = all_factors[v * picks->count + i];
        }
    }
    size_t j = 0;
    for (; j + span <= columns; j += span) {
        prefetch_later(is.type, is.height, at, j);
        UNROLLED for (size_t part = 0; part < span; part += LANES) {
            add_lanes(is, at, factors, stride, j + part, sums);
        }
    }
    prefetch_later(is.type, is.height, at, j);
    for (; j + LANES <= columns; j += LANES) {
        add_lanes(is, at, factors, stride, j, sums);
    }
    for (; j < columns; j++) {
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            UNROLLED for (size_t i = 0; i < is.height; i++) {
                sums[v * stride + j] += factors[i][v] * value_at(is.type, at->rows[i], j);
            }
        }
    }
}

/* `dot` and `add` cut their work up alike. `in` and `out` are their first and last arrays. */
typedef enum pass {
    DOT, /* the values are the quarters that they prefetch first */
    ADD
} pass;

SPECIALISED void over_band(pass which, shape is, const cb_picks *picks, size_t row,
                           const double *in, size_t stride, double *out) {
    const band at = band_at(is.type, is.height, picks, row, which);
    if (which == DOT) {
        dot_band(is, &at, picks, in, stride, out + row);
    } else {
        add_band(is, &at, picks, in + row, stride, out);
    }
}

SPECIALISED void over_rows(pass which, cb_row_type type, size_t depth, const cb_picks *picks,
                           const double *in, size_t stride, double *out) {
    size_t row = 0;
    for (; row + BAND <= picks->count; row += BAND) {
        over_band(which, (shape){type, BAND, depth}, picks, row, in, stride, out);
    }
    for (; row < picks->count; row++) {
        over_band(which, (shape){type, 1, depth}, picks, row, in, stride, out);
    }
}

SPECIALISED void over_vectors(pass which, cb_row_type type, const cb_picks *picks, const double *in,
                              size_t count, size_t stride, double *out) {
    for (; count >= DEPTH; count -= DEPTH) {
        over_rows(which, type, DEPTH, picks, in, stride, out);
        in += DEPTH * (which == DOT ? stride : picks->count);
        out += DEPTH * (which == DOT ? picks->count : stride);
    }
    if (count == 2) {
        over_rows(which, type, 2, picks, in, stride, out);
    } else if (count == 1) {
        over_rows(which, type, 1, picks, in, stride, out);
    }
}

SPECIALISED void gather_rows(cb_row_type type, const cb_picks *picks, const cb_column_view *view,
                             double *tile) {
    const size_t columns = picks->rows->columns;
    const double *offsets = view != NULL ? view->offsets : NULL;
    const double *scales = view != NULL ? view->scales : NULL;
    for (size_t i = 0; i < picks->count; i++, tile += columns) {
        const band even = band_at(type, 1, picks, i, 0);
        const band odd = band_at(type, 1, picks, i, 1);
        size_t j = 0;
        for (; j + LANES <= columns; j += LANES) {
            prefetch_later(type, 1, &even, j);
            prefetch_later(type, 1, &odd, j);
            lanes values = values_at(type, even.rows[0], j);
            values = offsets != NULL ? values - load(offsets + j) : values;
            store(tile + j, scales != NULL ? values * load(scales + j) : values);
        }
        for (; j < columns; j++) {
            const double value =
                value_at(type, even.rows[0], j) - (offsets != NULL ? offsets[j] : 0);
            tile[j] = scales != NULL ? value * scales[j] : value;
        }
    }
}

#endif
