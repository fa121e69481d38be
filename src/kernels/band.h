/* The dense rows that one loop passes over, and the later rows that it prefetches meanwhile. */
#ifndef CB_KERNELS_BAND_H
#define CB_KERNELS_BAND_H

#include "kernels/kernel.h"
#include "kernels/vector.h"

enum {
    BAND = 4,       /* rows that a loop holds in registers */
    TALL_BAND = 16, /* rows that a loop takes one after the other; it does not prefetch */
    WHOLE = 256     /* a row, in the units of a part */
};

/* Of each later row, for one pass over the rows to prefetch. */
typedef struct part {
    size_t begin;
    size_t length;
} part;

/* Some rows, and as many later rows to prefetch while passing over them. */
typedef struct band {
    const char *rows[TALL_BAND];
    const char *later[BAND];
    size_t pace; /* the length of the part */
    size_t half; /* of a row, in bytes */
} band;

/* Doubles come in two streams for each row, since memory needs eight to reach its speed. */
SPECIALISED size_t streams_of(cb_row_type type) {
    return type == CB_ROWS_DOUBLE ? 2 : 1;
}

SPECIALISED const char *row_at(cb_row_type type, const cb_picks *picks, size_t i) {
    const size_t row_bytes = picks->rows->columns * cb_row_value_size(type);
    return (const char *)picks->rows->values + picks->numbers[i] * row_bytes;
}

SPECIALISED void find_band(cb_row_type type, size_t height, const cb_picks *picks, size_t first,
                           part fetched, band *at) {
    const size_t row_bytes = picks->rows->columns * cb_row_value_size(type);
    at->pace = fetched.length;
    at->half = row_bytes / 2;
    UNROLLED for (size_t i = 0; i < height; i++) {
        at->rows[i] = row_at(type, picks, first + i);
        at->later[i] = row_at(type, picks, first + i + picks->ahead);
        __builtin_prefetch(at->later[i] + row_bytes - 1);
        at->later[i] += row_bytes * fetched.begin / WHOLE / streams_of(type);
    }
}

/* Prefetches for the stretch that begins at `column`, and returns its end, which is `last` at most.
 * The loop over a stretch is then free of tests, and has the registers to itself. */
SPECIALISED size_t begin_stretch(cb_row_type type, size_t height, const band *at, size_t column,
                                 size_t last) {
    const size_t reach = column * cb_row_value_size(type) * at->pace / WHOLE / streams_of(type);
    UNROLLED for (size_t i = 0; i < height; i++) {
        __builtin_prefetch(at->later[i] + reach);
        if (streams_of(type) == 2) {
            __builtin_prefetch(at->later[i] + reach + at->half);
        }
    }
    const size_t end = column + (type == CB_ROWS_BYTE                  ? 64
                                 : type == CB_ROWS_FLOAT || LANES == 8 ? 32
                                                                       : 16);
    return end < last ? end : last;
}

#endif
