/* bandwidth ordered|scattered: prints the bytes a second that one core reads from huge pages.
 *
 * A core needs several streams to reach its limit. In order, this takes the best of one, two and
 * GEMV's several. Scattered, it only touches each cache line of eight distant rows at a time. */
#include "base/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 60000,
    COLUMNS = 784,
    COUNT = ROWS * COLUMNS,
    LINE = 8,
    STREAMS = 8,
    SCATTER = 37087, /* prime to ROWS, so that its multiples visit every row */
    PASSES = 8
};

typedef void reader(const double *values, double *results);

static void one_stream(const double *values, double *results) {
    results[0] = cblas_dasum(COUNT, values, 1);
}

static void two_streams(const double *values, double *results) {
    results[0] = cblas_ddot(COUNT / 2, values, 1, values + COUNT / 2, 1);
}

static void several_streams(const double *values, double *results) {
    cblas_dgemv(CblasRowMajor, CblasNoTrans, ROWS, COLUMNS, 1, values, COLUMNS, values, 1, 0,
                results, 1);
}

static void scattered_rows(const double *values, double *results) {
    for (size_t first = 0; first < ROWS; first += STREAMS) {
        const double *rows[STREAMS];
        for (size_t i = 0; i < STREAMS; i++) {
            rows[i] = values + (first + i) * SCATTER % ROWS * COLUMNS;
        }
        double sums[STREAMS] = {0};
        for (size_t j = 0; j < COLUMNS; j += LINE) {
            for (size_t i = 0; i < STREAMS; i++) {
                sums[i] += rows[i][j];
            }
        }
        memcpy(results + first, sums, sizeof sums);
    }
}

static double bytes_a_second(reader *read_all, const double *values, double *results) {
    const double start = cb_clock();
    for (int pass = 0; pass < PASSES; pass++) {
        read_all(values, results);
    }
    return (double)PASSES * COUNT * sizeof *values / (cb_clock() - start);
}

int main(int argc, char **argv) {
    cb_pool pool = {0};
    double *values = CB_TAKE(&pool, double, COUNT);
    double *results = CB_TAKE(&pool, double, ROWS);
    if (argc != 2 || pool.failed) {
        fputs("usage: bandwidth ordered|scattered, with 400 MB to spare\n", stderr);
        cb_pool_release(&pool);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
    double speed = 0;
    if (strcmp(argv[1], "scattered") == 0) {
        speed = bytes_a_second(scattered_rows, values, results);
    } else {
        reader *const readers[] = {one_stream, two_streams, several_streams};
        for (size_t i = 0; i < CB_LENGTH(readers); i++) {
            speed = fmax(speed, bytes_a_second(readers[i], values, results));
        }
    }
    printf("%.9g\n", speed);
    cb_pool_release(&pool);
    return EXIT_SUCCESS;
}
