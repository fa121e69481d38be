/* Loading against a plain computation in long double, for every row type and every combination of
 * the preprocessing options. */
#include "suite.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 23,
    COLUMNS = 6,
    OPTION_SETS = 64
};

typedef struct table {
    size_t rows;
    long double cells[ROWS][COLUMNS + 2]; /* X, room for the intercept, and y */
} table;

enum {
    Y = COLUMNS + 1
};

/* Column 1 is constant, 2 has a large mean and 3 is zero; the rest are half zeros. */
static table random_table(cb_row_type type, uint64_t seed, bool with_gaps) {
    const double large = type == CB_ROWS_BYTE ? 230 : type == CB_ROWS_FLOAT ? 1e6 : 1e12;
    table data = {.rows = ROWS};
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j <= Y; j++) {
            const cb_random_words words = cb_philox(seed, i, j);
            const double value = (double)(words.low % 20) / (type == CB_ROWS_BYTE ? 1 : 8);
            data.cells[i][j] = j == 1 ? 7 : j == 2 ? large + value : j == 3 ? 0 : value;
            data.cells[i][j] *= j == 1 || j == 2 || words.high % 2 == 0;
        }
        if (with_gaps && type != CB_ROWS_BYTE && cb_philox(seed, i, Y + 1).low % ROWS > i) {
            data.cells[i][i % 2 == 0 ? 0 : Y] = NAN; /* mostly in the first shard */
        }
    }
    return data;
}

static size_t column_in_table(size_t column_in_file) {
    return column_in_file == COLUMNS ? Y : column_in_file;
}

static void write_npy(FILE *file, const table *data, cb_row_type type) {
    static const char *const codes[] = {"|u1", "<f4", "<f8"};
    char header[119];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d)}",
             codes[type], ROWS, COLUMNS + 1);
    fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, header);
    for (size_t k = 0; k < (size_t)ROWS * (COLUMNS + 1); k++) {
        const double wide =
            (double)data->cells[k / (COLUMNS + 1)][column_in_table(k % (COLUMNS + 1))];
        const float narrow = (float)wide;
        if (type == CB_ROWS_BYTE) {
            fputc((int)wide, file);
        } else {
            fwrite(type == CB_ROWS_FLOAT ? (const void *)&narrow : &wide, cb_row_value_size(type),
                   1, file);
        }
    }
}

/* Last column first, so that the entries must be sorted too. */
static void write_coordinates(FILE *file, const table *data) {
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", ROWS, COLUMNS + 1,
            ROWS * (COLUMNS + 1));
    for (size_t j = COLUMNS + 1; j-- > 0;) {
        for (size_t i = 0; i < ROWS; i++) {
            fprintf(file, "%zu %zu %.17g\n", i + 1, j + 1,
                    (double)data->cells[i][column_in_table(j)]);
        }
    }
}

static void load(const table *data, cb_row_type type, cb_data_options options, cb_system *system) {
    char path[] = "/tmp/critbatch-test-XXXXXX";
    if (world->rank == 0) {
        FILE *file = fdopen(mkstemp(path), "wb");
        ck_assert_ptr_nonnull(file);
        if (type == CB_ROWS_SPARSE) {
            write_coordinates(file, data);
        } else {
            write_npy(file, data, type);
        }
        fclose(file);
    }
    cb_broadcast(world, path, sizeof path);
    options.sources = (cb_names){(const char *const[]){path}, 1};
    options.y_column = "-1";
    const cb_status status = cb_system_load(world, &options, system);
    if (world->rank == 0) {
        unlink(path);
    }
    ASSERT_OK(status);
}

static void drop_gaps(table *data) {
    size_t kept = 0;
    for (size_t i = 0; i < data->rows; i++) {
        if (!isnan(data->cells[i][0]) && !isnan(data->cells[i][Y])) {
            memmove(data->cells[kept++], data->cells[i], sizeof data->cells[i]);
        }
    }
    data->rows = kept;
}

/* The sum is exact, so subtracting before dividing leaves one rounding. */
static void centre(table *data, size_t j) {
    long double sum = 0;
    for (size_t i = 0; i < data->rows; i++) {
        sum += data->cells[i][j];
    }
    for (size_t i = 0; i < data->rows; i++) {
        data->cells[i][j] = (data->cells[i][j] * data->rows - sum) / data->rows;
    }
}

static void scale_column(table *data, size_t j, const cb_data_options *options) {
    long double squares = 0;
    for (size_t i = 0; i < data->rows; i++) {
        data->cells[i][j] /= options->divide != 0 ? options->divide : 1;
        squares += data->cells[i][j] * data->cells[i][j];
    }
    for (size_t i = 0; options->standardize && squares > 0 && i < data->rows; i++) {
        data->cells[i][j] /= sqrtl(squares / data->rows);
    }
}

static long double norm2_of(const long double *row) {
    long double sum = 0;
    for (size_t j = 0; j <= COLUMNS; j++) {
        sum += row[j] * row[j];
    }
    return sum;
}

/* Returns the loss of the constant fit. */
static double preprocess(table *data, const cb_data_options *options) {
    for (size_t j = 0; j <= Y; j++) {
        if (options->center || options->standardize) {
            centre(data, j);
        }
        if (j < COLUMNS) {
            scale_column(data, j, options);
        }
    }
    table about_mean = *data;
    centre(&about_mean, Y);
    long double loss = 0;
    for (size_t i = 0; i < data->rows; i++) {
        data->cells[i][COLUMNS] = options->intercept;
        const long double norm = options->normalize_rows ? sqrtl(norm2_of(data->cells[i])) : 1;
        for (size_t j = 0; j <= Y; j++) {
            data->cells[i][j] /= norm;
        }
        loss += powl(about_mean.cells[i][Y] / norm, 2) / 2 / data->rows;
    }
    return (double)loss;
}

static void compare(const cb_system *system, const table *data) {
    /* A float's mean is kept in one double, and is a million times its spread here. */
    const double tolerance = system->stored.type == CB_ROWS_FLOAT ? 1e-9 : 1e-13;
    const int64_t rows = (int64_t)data->rows;
    ck_assert_int_eq(system->rows, rows);
    ck_assert_int_eq(system->first_row, rows * world->rank / world->ranks);
    ck_assert_int_eq(system->first_row + (int64_t)system->stored.count,
                     rows * (world->rank + 1) / world->ranks);
    double buffer[ROWS * (COLUMNS + 1)];
    const double *tile = cb_system_tile(system, 0, system->stored.count, buffer);
    for (size_t i = 0; i < system->stored.count; i++) {
        const long double *row = data->cells[(size_t)system->first_row + i];
        const double norm2 = (double)norm2_of(row);
        for (size_t j = 0; j < system->columns; j++) {
            const double allowed = row[j] == 0 && j % 2 == 1 && j < 4 ? 0 : tolerance * sqrt(norm2);
            ck_assert(fabsl(tile[i * system->columns + j] - row[j]) <= allowed);
        }
        ASSERT_CLOSE(system->norms2[i], norm2, tolerance);
        ASSERT_CLOSE(system->y[i], (double)row[Y], tolerance);
    }
}

START_TEST(preprocessing_matches_the_definition) {
    const cb_row_type type = (cb_row_type)(_i / OPTION_SETS);
    const cb_data_options options = {.divide = _i & 1 ? -2.5 : 0,
                                     .center = _i & 2,
                                     .standardize = _i & 4,
                                     .intercept = _i & 8,
                                     .normalize_rows = _i & 16,
                                     .drop_missing_rows = _i & 32};
    table data = random_table(type, (uint64_t)_i, options.drop_missing_rows);
    cb_system system;
    load(&data, type, options, &system);
    drop_gaps(&data);
    const double loss = preprocess(&data, &options);
    ck_assert_int_eq(system.stored.type, type);
    ck_assert_uint_eq(system.columns, (size_t)COLUMNS + options.intercept);
    compare(&system, &data);
    ASSERT_CLOSE(system.constant_fit_loss, loss, 1e-9);
    cb_system_free(&system);
}
END_TEST

START_TEST(borrowed_rows_are_the_loaded_system) {
    const table data = random_table(CB_ROWS_DOUBLE, 1, false);
    double x[ROWS * COLUMNS];
    double y[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < COLUMNS; j++) {
            x[i * COLUMNS + j] = (double)data.cells[i][j];
        }
        y[i] = (double)data.cells[i][Y];
    }
    cb_system loaded;
    cb_system borrowed;
    load(&data, CB_ROWS_SPARSE, (cb_data_options){0}, &loaded);
    const bool has_all = world->rank == world->ranks / 2;
    ASSERT_OK(cb_system_borrow(world, has_all ? x : NULL, has_all ? ROWS : 0, COLUMNS,
                               has_all ? y : NULL, 1, &borrowed));
    ck_assert_str_eq(cb_get_text(borrowed.description, "checksum"),
                     cb_get_text(loaded.description, "checksum"));
    ck_assert(!has_all || cb_system_tile(&borrowed, 0, ROWS, NULL) == x);
    ASSERT_CLOSE(borrowed.constant_fit_loss, loaded.constant_fit_loss, 1e-14);
    cb_system_free(&loaded);
    cb_system_free(&borrowed);
}
END_TEST

static void assert_refused(const double *x, size_t columns, const char *words) {
    cb_system system;
    ck_assert_int_eq(cb_system_borrow(world, x, 1, columns, NULL, 0, &system), CB_ERROR_INPUT);
    ck_assert_msg(strstr(world->journal->message, words), "%s", world->journal->message);
    cb_system_free(&system);
}

START_TEST(a_fault_on_the_last_rank_fails_all) {
    const bool is_last = world->rank == world->ranks - 1;
    assert_refused((const double[]){1, is_last ? NAN : 2}, 2, "column 2 of X on rank");
    assert_refused((const double[]){1, is_last ? 1e100 : 2}, 2, "too large");
    assert_refused((const double[]){1e-200, 0}, 2, "too small");
    assert_refused((const double[]){0, -0.0}, 2, "all zero");
    assert_refused(is_last ? NULL : (const double[]){1, 2}, 2, "NULL");
    if (world->ranks > 1) {
        assert_refused((const double[]){1, 2}, is_last ? 1 : 2, "disagree");
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, preprocessing_matches_the_definition, 0, 4 * OPTION_SETS);
    tcase_add_test(tests, borrowed_rows_are_the_loaded_system);
    tcase_add_test(tests, a_fault_on_the_last_rank_fails_all);
}
