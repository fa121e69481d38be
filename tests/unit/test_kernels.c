/* Every kernel against plain loops. */
#include "suite.h"

#include "base/random.h"
#include "kernels/registry.h"

#include <stdlib.h>
#include <string.h>

/* AVX-512's width in whatever instructions this machine has, so its logic is tested anywhere. */
#define LANES 8
#define EMULATED_LANES
#include "kernels/template.h"

static const cb_kernel eight_lanes = CB_KERNEL_CALLED("eight lanes");

enum {
    ROWS = 5,
    MOST_PICKS = 19, /* past a tall band */
    MOST_VECTORS = 9,
    AHEAD = 4,
    MOST_COLUMNS = 300,
    GUARD = 8 /* doubles past the end of an output, which must stay as they are */
};

static const size_t WIDTHS[] = {1,  2,  3,  4,  5,  7,  8,  9,   15,  16,  17,
                                31, 32, 33, 39, 63, 64, 65, 127, 129, 259, MOST_COLUMNS};

/* Number 0 is the one above; NULL past the last that runs here. */
static const cb_kernel *kernel_number(size_t number) {
    if (number == 0) {
        return &eight_lanes;
    }
    const cb_kernel *kernel = cb_kernel_at(number - 1);
    return kernel != NULL && cb_kernel_runs_here(number - 1) ? kernel : NULL;
}

/* ck_assert records every check that passes, which is too slow for each entry of each case. */
static void expect(const cb_kernel *kernel, const char *what, const double *actual,
                   const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(actual[i] - expected[i]) <= 1e-10)) {
            ck_abort_msg("%s, %s: entry %zu of %zu is %.17g, not %.17g", kernel->name, what, i,
                         count, actual[i], expected[i]);
        }
    }
}

/* Stores a random matrix in `type`, with nothing to spare after it, and gives its values. A sparse
 * one has an empty row and a full one. */
static cb_rows random_rows(cb_row_type type, size_t columns, double *plain) {
    cb_rows rows = {type,
                    ROWS,
                    columns,
                    malloc(ROWS * columns * cb_row_value_size(type)),
                    calloc(ROWS + 1, sizeof(size_t)),
                    malloc(ROWS * columns * sizeof(uint32_t))};
    cb_random_gaussians(columns, type, plain, ROWS * columns);
    size_t entries = 0;
    for (size_t k = 0; k < ROWS * columns; k++) {
        const size_t row = k / columns;
        if (type == CB_ROWS_BYTE) {
            plain[k] = ((uint8_t *)rows.values)[k] = (uint8_t)cb_philox(columns, k, 0).low;
        } else if (type == CB_ROWS_FLOAT) {
            plain[k] = ((float *)rows.values)[k] = (float)plain[k];
        } else if (type == CB_ROWS_DOUBLE) {
            ((double *)rows.values)[k] = plain[k];
        } else if (row == 0 || (row != 2 && plain[k] > 0)) {
            ((double *)rows.values)[entries] = plain[k];
            rows.indices[entries++] = (uint32_t)(k % columns);
        } else {
            plain[k] = 0;
        }
        rows.starts[row + 1] = entries;
    }
    return rows;
}

static void check_products_and_sums(const cb_kernel *kernel, const cb_picks *picks,
                                    const double *plain, size_t count) {
    const size_t columns = picks->rows->columns;
    const size_t stride = columns + GUARD;
    double vectors[MOST_VECTORS * (MOST_COLUMNS + GUARD)] = {0};
    double right_sums[MOST_VECTORS * (MOST_COLUMNS + GUARD)] = {0};
    double factors[MOST_VECTORS * MOST_PICKS];
    double right_products[MOST_VECTORS * MOST_PICKS + GUARD] = {0};
    for (size_t k = 0; k < count * stride; k++) {
        vectors[k] = right_sums[k] = cb_uniform(cb_philox(1, k, 0).low) - 0.5;
    }
    cb_random_gaussians(2, 0, factors, count * picks->count);
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; i < picks->count; i++) {
            const double *row = plain + picks->numbers[i] * columns;
            for (size_t j = 0; j < columns; j++) {
                right_products[v * picks->count + i] += row[j] * vectors[v * stride + j];
                right_sums[v * stride + j] += factors[v * picks->count + i] * row[j];
            }
        }
    }

    const cb_row_functions *functions = &kernel->for_rows[picks->rows->type];
    double products[MOST_VECTORS * MOST_PICKS + GUARD] = {0};
    functions->dot(picks, vectors, count, stride, products);
    expect(kernel, "dot", products, right_products, count * picks->count + GUARD);
    functions->add(picks, factors, count, stride, vectors);
    expect(kernel, "add", vectors, right_sums, count * stride);
}

static void check_row_functions(const cb_kernel *kernel, const cb_picks *picks,
                                const double *plain) {
    for (size_t count = 0; count <= MOST_VECTORS; count++) {
        check_products_and_sums(kernel, picks, plain, count);
    }
    if (picks->rows->type != CB_ROWS_SPARSE) {
        const size_t columns = picks->rows->columns;
        double tile[MOST_PICKS * MOST_COLUMNS + GUARD] = {0};
        double right_tile[MOST_PICKS * MOST_COLUMNS + GUARD] = {0};
        /* Any values will do for a view, and the count of rows chooses its parts. */
        const cb_column_view view = {columns, picks->count & 1 ? plain : NULL,
                                     picks->count & 2 ? plain + columns : NULL};
        for (size_t k = 0; k < picks->count * columns; k++) {
            right_tile[k] = plain[picks->numbers[k / columns] * columns + k % columns];
            right_tile[k] -= view.offsets != NULL ? view.offsets[k % columns] : 0;
            right_tile[k] *= view.scales != NULL ? view.scales[k % columns] : 1;
        }
        kernel->for_rows[picks->rows->type].gather(picks, picks->count == 4 ? NULL : &view, tile);
        expect(kernel, "gather", tile, right_tile, picks->count * columns + GUARD);
    }
}

START_TEST(row_functions_match_plain_loops) {
    const size_t numbers[MOST_PICKS + 2 * AHEAD] = {4, 4, 0, 2, 1, 3, 4, 0, 1, 2,
                                                    3, 4, 1, 0, 3, 3, 2, 1, 4};
    for (size_t w = 0; w < CB_LENGTH(WIDTHS); w++) {
        double plain[ROWS * MOST_COLUMNS] = {0};
        const cb_rows rows = random_rows((cb_row_type)_i, WIDTHS[w], plain);
        for (size_t k = 0; kernel_number(k) != NULL; k++) {
            for (size_t count = 0; count <= MOST_PICKS; count += count == 9 ? 7 : 1) {
                const cb_picks picks = {&rows, numbers, count, AHEAD};
                check_row_functions(kernel_number(k), &picks, plain);
            }
        }
        free(rows.values);
        free(rows.starts);
        free(rows.indices);
    }
}
END_TEST

static void check_apply(const cb_kernel *kernel, const cb_column_view *view) {
    const double total = 0.75;
    const size_t length = view->columns + GUARD;
    double got[3][MOST_COLUMNS + GUARD]; /* the sum, the vector and the scaled vector */
    double right[3][MOST_COLUMNS + GUARD];
    for (size_t i = 0; i < 3; i++) {
        cb_random_gaussians(3, i, got[i], length);
        cb_random_gaussians(3, i, right[i], length);
    }
    double right_shift = 0;
    for (size_t j = 0; j < view->columns; j++) {
        const double offset = view->offsets != NULL ? view->offsets[j] : 0;
        const double scale = view->scales != NULL ? view->scales[j] : 1;
        right[1][j] += (right[0][j] - total * offset) * scale;
        right[0][j] = 0;
        right[2][j] = view->scales != NULL ? right[1][j] * scale : right[2][j];
        right_shift += offset * scale * right[1][j];
    }
    const double shift = kernel->apply(view, total, got[0], got[1], got[2]);
    expect(kernel, "shift", &shift, &right_shift, 1);
    for (size_t i = 0; i < 3; i++) {
        expect(kernel, "apply", got[i], right[i], length);
    }
}

START_TEST(apply_matches_a_plain_loop) {
    double offsets[MOST_COLUMNS];
    double scales[MOST_COLUMNS];
    cb_random_gaussians(4, 0, offsets, MOST_COLUMNS);
    cb_random_gaussians(4, 1, scales, MOST_COLUMNS);
    for (size_t w = 0; w < CB_LENGTH(WIDTHS); w++) {
        const cb_column_view view = {WIDTHS[w], _i & 1 ? offsets : NULL, _i & 2 ? scales : NULL};
        for (size_t k = 0; kernel_number(k) != NULL; k++) {
            check_apply(kernel_number(k), &view);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, row_functions_match_plain_loops, CB_ROWS_BYTE, CB_ROWS_SPARSE + 1);
    tcase_add_loop_test(tests, apply_matches_a_plain_loop, 0, 4);
}
