/* The dense row functions, for any row type and vector width. */
#ifndef CB_KERNELS_DENSE_H
#define CB_KERNELS_DENSE_H

#include "kernels/band.h"

enum {
    MOST_DEPTH = 5, /* vectors that share the widening of a row */
    MOST_SPAN = 4,
    REGISTERS = LANES < 8 ? 16 : 32
};

/* Constants wherever they are used, so that each combination is compiled into its own loop. Only
 * the height of a tall band varies. */
typedef struct shape {
    cb_row_type type;
    size_t height; /* rows */
    size_t depth;  /* vectors */
    size_t span;   /* registers along a row, which hide the latency of each other's additions */
} shape;

/* Bytes against many vectors wait on their widening, so they have loops that widen each byte as
 * seldom as the registers allow. */
SPECIALISED bool is_deep(cb_row_type type, size_t depth) {
    return type == CB_ROWS_BYTE && depth > 3;
}

SPECIALISED void dot_span(shape is, const band *at, const double *vectors, size_t stride,
                          size_t column, lanes sums[BAND][MOST_DEPTH][MOST_SPAN]) {
    lanes values[BAND][MOST_SPAN];
    lanes loaded[MOST_DEPTH][MOST_SPAN];
    /* Of the rows and the vectors, the fewer stay in registers while the others pass by. Two or
     * three vectors against a whole band leave no register to insist on. */
    const bool holds_rows = is.height < is.depth;
    const size_t held = holds_rows ? is.height : is.depth;
    const size_t passing = holds_rows ? is.depth : is.height;
    UNROLLED for (size_t outer = 0; outer < passing; outer++) {
        UNROLLED for (size_t k = 0; k < is.span; k++) {
            UNROLLED for (size_t inner = 0; inner < held; inner++) {
                const size_t i = holds_rows ? inner : outer;
                const size_t v = holds_rows ? outer : inner;
                if (v == 0) {
                    values[i][k] = values_in_span(is.type, at->rows[i], column, k, is.span);
                }
                if (i == 0) {
                    loaded[v][k] = load(vectors + v * stride + column + k * LANES);
                    if (is.height > 1 && (holds_rows || is.depth == 1)) {
                        KEEP_IN_REGISTER(loaded[v][k]);
                    }
                }
                sums[i][v][k] += values[i][k] * loaded[v][k];
            }
        }
    }
}

SPECIALISED void dot_band(shape is, const cb_picks *picks, size_t row, part fetched,
                          const double *vectors, size_t stride, double *products) {
    const size_t columns = picks->rows->columns;
    band at;
    find_band(is.type, is.height, picks, row, fetched, &at);
    lanes sums[BAND][MOST_DEPTH][MOST_SPAN];
    UNROLLED for (size_t i = 0; i < is.height; i++) {
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            UNROLLED for (size_t k = 0; k < is.span; k++) {
                sums[i][v][k] = (lanes){0};
            }
        }
    }
    size_t j = 0;
    for (const size_t last = columns - columns % (is.span * LANES); j < last;) {
        const size_t end = begin_stretch(is.type, is.height, &at, j, last);
        do {
            dot_span(is, &at, vectors, stride, j, sums);
            j += is.span * LANES;
        } while (j < end);
    }
    for (; j + LANES <= columns; j += LANES) {
        dot_span((shape){is.type, is.height, is.depth, 1}, &at, vectors, stride, j, sums);
    }
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        UNROLLED for (size_t i = 0; i < is.height; i++) {
            UNROLLED for (size_t k = 1; k < is.span; k++) {
                sums[i][v][0] += sums[i][v][k];
            }
            products[v * picks->count + row + i] = sum_of_lanes(sums[i][v][0]);
        }
    }
    for (; j < columns; j++) {
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            UNROLLED for (size_t i = 0; i < is.height; i++) {
                products[v * picks->count + row + i] +=
                    value_at(is.type, at.rows[i], j) * vectors[v * stride + j];
            }
        }
    }
}

SPECIALISED void dot_rows(cb_row_type type, size_t depth, const cb_picks *picks, part fetched,
                          const double *vectors, size_t stride, double *products) {
    /* Widening takes registers of its own, so 16 have room for no more than ten sums. */
    const size_t height = is_deep(type, depth) && REGISTERS == 16 ? 2 : BAND;
    const shape many = {type, height, depth, depth == 1 ? 2 : 1};
    const shape one = {type, 1, depth, depth > 3 ? 2 : MOST_SPAN};
    size_t row = 0;
    for (; row + height <= picks->count; row += height) {
        dot_band(many, picks, row, fetched, vectors, stride, products);
    }
    for (; row < picks->count; row++) {
        dot_band(one, picks, row, fetched, vectors, stride, products);
    }
}

SPECIALISED void add_span(shape is, const band *at, double factors[TALL_BAND][MOST_DEPTH],
                          size_t stride, size_t column, double *sums) {
    lanes parts[MOST_DEPTH][MOST_SPAN] = {{{0}}};
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        UNROLLED for (size_t k = 0; k < is.span; k++) {
            parts[v][k] = load(sums + v * stride + column + k * LANES);
        }
    }
    for (size_t i = 0; i < is.height; i++) {
        lanes values[MOST_SPAN] = {{0}};
        UNROLLED for (size_t k = 0; k < is.span; k++) {
            values[k] = values_in_span(is.type, at->rows[i], column, k, is.span);
        }
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            UNROLLED for (size_t k = 0; k < is.span; k++) {
                parts[v][k] += factors[i][v] * values[k];
            }
        }
    }
    UNROLLED for (size_t v = 0; v < is.depth; v++) {
        UNROLLED for (size_t k = 0; k < is.span; k++) {
            store(sums + v * stride + column + k * LANES, parts[v][k]);
        }
    }
}

SPECIALISED void add_band(shape is, bool tall, const cb_picks *picks, size_t row, part fetched,
                          const double *all_factors, size_t stride, double *sums) {
    const size_t columns = picks->rows->columns;
    const size_t prefetched = tall ? 0 : is.height;
    band at;
    find_band(is.type, prefetched, picks, row, fetched, &at);
    double factors[TALL_BAND][MOST_DEPTH]; /* a copy, which the stores to `sums` cannot touch */
    for (size_t i = 0; i < is.height; i++) {
        at.rows[i] = row_at(is.type, picks, row + i);
        UNROLLED for (size_t v = 0; v < is.depth; v++) {
            factors[i][v] = all_factors[v * picks->count + row + i];
        }
    }
    const size_t spans = tall ? 1 : MOST_SPAN / is.span;
    size_t j = 0;
    for (const size_t last = columns - columns % (spans * is.span * LANES); j < last;) {
        const size_t end = tall ? last : begin_stretch(is.type, is.height, &at, j, last);
        do {
            UNROLLED for (size_t k = 0; k < spans; k++, j += is.span * LANES) {
                add_span(is, &at, factors, stride, j, sums);
            }
        } while (j < end);
    }
    for (; j + LANES <= columns; j += LANES) {
        add_span((shape){is.type, is.height, is.depth, 1}, &at, factors, stride, j, sums);
    }
    for (; j < columns; j++) {
        for (size_t i = 0; i < is.height; i++) {
            UNROLLED for (size_t v = 0; v < is.depth; v++) {
                sums[v * stride + j] += factors[i][v] * value_at(is.type, at.rows[i], j);
            }
        }
    }
}

SPECIALISED void add_rows(cb_row_type type, size_t depth, const cb_picks *picks, part fetched,
                          const double *factors, size_t stride, double *sums) {
    const size_t span = type == CB_ROWS_BYTE && depth == 1 ? 2 : 1;
    size_t row = 0;
    if (is_deep(type, depth)) {
        while (row + 1 < picks->count) {
            const size_t left = picks->count - row;
            const shape tall = {type, left < TALL_BAND ? left : TALL_BAND, depth,
                                REGISTERS == 16 ? 2 : MOST_SPAN};
            add_band(tall, true, picks, row, fetched, factors, stride, sums);
            row += tall.height;
        }
    } else {
        for (; row + BAND <= picks->count; row += BAND) {
            add_band((shape){type, BAND, depth, span}, false, picks, row, fetched, factors, stride,
                     sums);
        }
    }
    for (; row < picks->count; row++) {
        add_band((shape){type, 1, depth, span}, false, picks, row, fetched, factors, stride, sums);
    }
}

/* dot_rows or add_rows for one type and depth. `in` and `out` are their first and last arrays. */
typedef void pass(const cb_picks *picks, part fetched, const double *in, size_t stride,
                  double *out);

/* `dot` and `add` cut their vectors up alike, into passes of at most `most`. Those of `dot` share
 * out the first half of the later rows and those of `add` the second, so memory is never idle.
 * Tall bands do not prefetch, and leave it all to `dot`. */
SPECIALISED void over_vectors(bool adds, pass *const *passes, size_t most, const cb_picks *picks,
                              const double *in, size_t count, size_t stride, double *out) {
    if (count == 1) { /* a short cut, for steps of some tens of nanoseconds */
        passes[0](picks, (part){adds ? WHOLE / 2 : 0, WHOLE / 2}, in, stride, out);
        return;
    }
    const size_t sharers = count > most ? (count + most - 1) / most : 1;
    const size_t share = !adds && is_deep(picks->rows->type, count) ? WHOLE : WHOLE / 2;
    part fetched = {adds ? WHOLE / 2 : 0, sharers > 1 ? (share + sharers - 1) / sharers : share};
    for (; count > 0; fetched.begin += fetched.length) {
        const size_t depth = count < most ? count : most;
        passes[depth - 1](picks, fetched, in, stride, out);
        in += depth * (adds ? picks->count : stride);
        out += depth * (adds ? stride : picks->count);
        count -= depth;
    }
}

SPECIALISED void gather_rows(cb_row_type type, const cb_picks *picks, const cb_column_view *view,
                             double *tile) {
    const size_t columns = picks->rows->columns;
    const double *offsets = view != NULL ? view->offsets : NULL;
    const double *scales = view != NULL ? view->scales : NULL;
    for (size_t i = 0; i < picks->count; i++, tile += columns) {
        band even;
        band odd;
        find_band(type, 1, picks, i, (part){0, WHOLE / 2}, &even);
        find_band(type, 1, picks, i, (part){WHOLE / 2, WHOLE / 2}, &odd);
        size_t j = 0;
        for (const size_t last = columns - columns % LANES; j < last;) {
            begin_stretch(type, 1, &odd, j, last);
            for (const size_t end = begin_stretch(type, 1, &even, j, last); j < end; j += LANES) {
                lanes values = values_at(type, even.rows[0], j);
                values = offsets != NULL ? values - load(offsets + j) : values;
                store(tile + j, scales != NULL ? values * load(scales + j) : values);
            }
        }
        for (; j < columns; j++) {
            const double value =
                value_at(type, even.rows[0], j) - (offsets != NULL ? offsets[j] : 0);
            tile[j] = scales != NULL ? value * scales[j] : value;
        }
    }
}

#endif
