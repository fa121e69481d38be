/* Vectors of LANES doubles, over the compiler's vector types.
 *
 * The including file defines LANES. It may also define WIDEN_BYTES and WIDEN_FLOATS, which turn the
 * LANES values at an address into a vector, since compilers make slow code of the loops below;
 * WIDEN_HALF_OF_BYTES, where two vectors of bytes are cheaper together; and KEEP_IN_REGISTER, where
 * the compiler would sooner load a vector again for each use. */
#ifndef CB_KERNELS_VECTOR_H
#define CB_KERNELS_VECTOR_H

#include "kernels/rows.h"

/* For functions that take a row type or a count as a constant, and are specialised by it. With the
 * sanitizers' checks in every copy, or with vectors that the compiler must emulate, they would take
 * minutes to compile. */
#if defined(CB_SANITIZE) || defined(EMULATED_LANES)
#define SPECIALISED static inline
#define UNROLLED
#else
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
/* Unlike memcpy, this keeps GCC from passing sums through integer vectors on the stack. */
typedef lanes stored_lanes __attribute__((aligned(sizeof(double)), may_alias));

#ifndef KEEP_IN_REGISTER
#define KEEP_IN_REGISTER(value) (void)(value)
#endif

SPECIALISED double value_at(cb_row_type type, const void *row, size_t column) {
    return type == CB_ROWS_BYTE    ? (double)((const uint8_t *)row)[column]
           : type == CB_ROWS_FLOAT ? (double)((const float *)row)[column]
                                   : ((const double *)row)[column];
}

SPECIALISED lanes load(const double *values) {
    return *(const stored_lanes *)values;
}

SPECIALISED void store(double *values, lanes stored) {
    *(stored_lanes *)values = stored;
}

SPECIALISED lanes values_at(cb_row_type type, const void *row, size_t column) {
    if (type == CB_ROWS_DOUBLE) {
        return load((const double *)row + column);
    }
#ifdef WIDEN_BYTES
    return type == CB_ROWS_BYTE ? WIDEN_BYTES((const uint8_t *)row + column)
                                : WIDEN_FLOATS((const float *)row + column);
#else
    lanes widened = {0};
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
        widened[lane] = value_at(type, row, column + lane);
    }
    return widened;
#endif
}

/* Vector number `k` of `span` that lie side by side from `column` on. */
SPECIALISED lanes values_in_span(cb_row_type type, const void *row, size_t column, size_t k,
                                 size_t span) {
#ifdef WIDEN_HALF_OF_BYTES
    if (type == CB_ROWS_BYTE && span % 2 == 0) {
        return WIDEN_HALF_OF_BYTES((const uint8_t *)row + column + (k - k % 2) * LANES, k % 2);
    }
#endif
    (void)span;
    return values_at(type, row, column + k * LANES);
}

SPECIALISED double sum_of_lanes(lanes terms) {
    double even = terms[0];
    double odd = terms[1];
    UNROLLED for (size_t lane = 2; lane < LANES; lane += 2) {
        even += terms[lane];
        odd += terms[lane + 1];
    }
    return even + odd;
}

#endif
