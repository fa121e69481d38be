#include "kernels/sparse.h"

enum {
    AT_ONCE = 4, /* independent sums */
    VALUES_IN_LINE = 8,
    INDICES_IN_LINE = 16,
    MOST_PREFETCHED = 128 /* entries; the processor follows a longer row by itself */
};

/* Inlined by force: GCC takes a function that only prefetches for one without effect. */
static inline __attribute__((always_inline)) void prefetch_row(const cb_rows *rows, size_t row) {
    const size_t start = rows->starts[row];
    const size_t length = rows->starts[row + 1] - start;
    const size_t end = start + (length < MOST_PREFETCHED ? length : MOST_PREFETCHED);
    for (size_t k = start; k < end; k += INDICES_IN_LINE) {
        __builtin_prefetch(rows->indices + k);
    }
    for (size_t k = start; k < end; k += VALUES_IN_LINE) {
        __builtin_prefetch((const double *)rows->values + k);
    }
    __builtin_prefetch(rows->indices + end);
    __builtin_prefetch((const double *)rows->values + end);
}

static inline double dot_row(const cb_rows *rows, size_t row, const double *vector) {
    const double *values = rows->values;
    const size_t end = rows->starts[row + 1];
    size_t k = rows->starts[row];
    double sums[AT_ONCE] = {0};
    for (; k + AT_ONCE <= end; k += AT_ONCE) {
        for (size_t i = 0; i < AT_ONCE; i++) {
            sums[i] += values[k + i] * vector[rows->indices[k + i]];
        }
    }
    for (; k < end; k++) {
        sums[0] += values[k] * vector[rows->indices[k]];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_row(const cb_rows *rows, size_t row, double factor, double *sum) {
    const double *values = rows->values;
    const size_t end = rows->starts[row + 1];
#pragma GCC unroll 4
    for (size_t k = rows->starts[row]; k < end; k++) {
        sum[rows->indices[k]] += factor * values[k];
    }
}

void cb_sparse_dot(const cb_picks *picks, const double *vectors, size_t count, size_t stride,
                   double *products) {
    for (size_t v = 0; v < count; v++, vectors += stride) {
        for (size_t i = 0; i < picks->count; i++) {
            if (v == 0) {
                /* Where a row lies must itself be fetched before the row can be. */
                __builtin_prefetch(picks->rows->starts + picks->numbers[i + 2 * picks->ahead]);
                prefetch_row(picks->rows, picks->numbers[i + picks->ahead]);
            }
            *products++ = dot_row(picks->rows, picks->numbers[i], vectors);
        }
    }
}

void cb_sparse_add(const cb_picks *picks, const double *factors, size_t count, size_t stride,
                   double *sums) {
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; i < picks->count; i++) {
            /* Since `dot`, the rest of the batch may have pushed them out of the first level. */
            prefetch_row(picks->rows, picks->numbers[i + picks->ahead / 2]);
            add_row(picks->rows, picks->numbers[i], factors[v * picks->count + i],
                    sums + v * stride);
        }
    }
}
