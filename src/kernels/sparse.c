#include "kernels/sparse.h"

enum {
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

void cb_sparse_dot(const cb_picks *picks, const double *vector, double *products) {
    const cb_rows *rows = picks->rows;
    const double *values = rows->values;
    const uint32_t *indices = rows->indices;
    for (size_t i = 0; i < picks->count; i++) {
        /* Where a row lies must itself be fetched before the row can be. */
        __builtin_prefetch(rows->starts + picks->numbers[i + 2 * picks->ahead]);
        prefetch_row(rows, picks->numbers[i + picks->ahead]);

        size_t k = rows->starts[picks->numbers[i]];
        const size_t end = rows->starts[picks->numbers[i] + 1];
        double even = 0;
        double odd = 0;
        for (; k + 2 <= end; k += 2) {
            even += values[k] * vector[indices[k]];
            odd += values[k + 1] * vector[indices[k + 1]];
        }
        if (k < end) {
            even += values[k] * vector[indices[k]];
        }
        products[i] = even + odd;
    }
}

void cb_sparse_add(const cb_picks *picks, const double *factors, double *sum) {
    const cb_rows *rows = picks->rows;
    const double *values = rows->values;
    const uint32_t *indices = rows->indices;
    for (size_t i = 0; i < picks->count; i++) {
        const double factor = factors[i];
        const size_t end = rows->starts[picks->numbers[i] + 1];
        for (size_t k = rows->starts[picks->numbers[i]]; k < end; k++) {
            sum[indices[k]] += factor * values[k];
        }
    }
}
