/* Prints the bytes a second that one core reads from memory in order, on huge pages. A core may
 * need several streams to reach its limit, so this takes the best of one, two and GEMV's several.
 */
#include "base/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 60000,
    COLUMNS = 784,
    COUNT = ROWS * COLUMNS,
    WAYS = 3,
    PASSES = 8
};

static void read_all(int way, const double *values, double *products) {
    if (way == 0) {
        products[0] = cblas_dasum(COUNT, values, 1);
    } else if (way == 1) {
        products[0] = cblas_ddot(COUNT / 2, values, 1, values + COUNT / 2, 1);
    } else {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, ROWS, COLUMNS, 1, values, COLUMNS, values, 1, 0,
                    products, 1);
    }
}

int main(void) {
    cb_pool pool = {0};
    double *values = CB_TAKE(&pool, double, COUNT);
    double *products = CB_TAKE(&pool, double, ROWS);
    if (pool.failed) {
        cb_pool_release(&pool);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
    double seconds = INFINITY;
    for (int way = 0; way < WAYS; way++) {
        const double start = cb_clock();
        for (int pass = 0; pass < PASSES; pass++) {
            read_all(way, values, products);
        }
        seconds = fmin(seconds, (cb_clock() - start) / PASSES);
    }
    printf("%.9g\n", (double)COUNT * sizeof *values / seconds);
    cb_pool_release(&pool);
    return EXIT_SUCCESS;
}
