#include "data/check_values.h"

#include "base/collective.h"
#include "data/rebalance.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    FEWEST_NUMBERED_ROWS = 5,
    MOST_COLUMNS_NAMED = 3
};

typedef struct column_label {
    char text[128];
} column_label;

/* "column 3 ('age')", by the file's own count. */
static column_label label_column(const cb_stacked_file *file, int32_t place) {
    column_label label = {""};
    const int64_t column = cb_file_column_at(file, place);
    if (column < 0) {
        return (column_label){"the label"};
    }
    cb_text_append(label.text, sizeof label.text, "column %" PRId64, column + 1);
    if (file->source.names != NULL && file->source.names[column][0] != '\0') {
        cb_text_append(label.text, sizeof label.text, " ('%.80s')", file->source.names[column]);
    }
    return label;
}

/* A bit for each numbering that this shard's part of a column follows: from 0 or from 1, through
 * the whole stack or afresh in each file. `stack` may be NULL. */
static unsigned char numberings_followed(const cb_stack *stack, const cb_shard *x, size_t column) {
    unsigned followed = 15;
    for (size_t i = 0; i < x->rows.count && followed != 0; i++) {
        const int64_t row = x->first_row + (int64_t)i;
        const double value =
            cb_value_at(x->rows.type, x->rows.values, i * x->rows.columns + column);
        const double in_stack = value - (double)row;
        const int64_t before = stack == NULL ? 0 : cb_stack_file_of(stack, row)->rows_before;
        const double in_file = in_stack + (double)before;
        followed &= (in_stack == 0 ? 1U : 0U) | (in_stack == 1 ? 2U : 0U) |
                    (in_file == 0 ? 4U : 0U) | (in_file == 1 ? 8U : 0U);
    }
    return (unsigned char)followed;
}

typedef struct column_list {
    int32_t columns[MOST_COLUMNS_NAMED];
    size_t count;
} column_list;

static cb_status find_row_numbers(cb_context *context, const cb_stack *stack, const cb_shard *x,
                                  column_list *found) {
    const int64_t files = stack == NULL ? 1 : (int64_t)stack->count;
    if (x->rows.type == CB_ROWS_SPARSE || x->total_rows < FEWEST_NUMBERED_ROWS * files) {
        return CB_OK;
    }
    const size_t columns = x->rows.columns;
    cb_pool pool = {0};
    unsigned char *followed = CB_TAKE(&pool, unsigned char, columns);
    const cb_status status = cb_pool_agree(context, &pool, "a look at the columns");
    if (status == CB_OK) {
        for (size_t j = 0; j < columns; j++) {
            followed[j] = numberings_followed(stack, x, j);
        }
        cb_allreduce(context, followed, columns, MPI_UNSIGNED_CHAR, MPI_BAND);
        for (size_t j = 0; j < columns && found->count < MOST_COLUMNS_NAMED; j++) {
            if (followed[j] != 0) {
                found->columns[found->count++] = (int32_t)j;
            }
        }
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_warn_of_row_numbers(cb_context *context, const cb_stack *stack, const cb_shard *x) {
    const cb_stacked_file *file = &stack->files[0];
    column_list found = {0};
    CB_TRY(find_row_numbers(context, stack, x, &found));
    for (size_t k = 0; k < found.count; k++) {
        char remedy[64] = "y; remove it from the file";
        if (!file->source.is_y) {
            snprintf(remedy, sizeof remedy, "X; leave it out with --drop-columns %" PRId64,
                     cb_file_column_at(file, found.columns[k]) + 1);
        }
        cb_warn(context, "column_numbers_rows",
                "%s of %s only numbers the rows, yet it is part of %s",
                label_column(file, found.columns[k]).text, file->source.path, remedy);
    }
    return CB_OK;
}

cb_status cb_warn_of_row_numbers_in_array(cb_context *context, const char *name,
                                          const cb_shard *x) {
    column_list found = {0};
    CB_TRY(find_row_numbers(context, NULL, x, &found));
    for (size_t k = 0; k < found.count; k++) {
        cb_warn(context, "column_numbers_rows",
                "column %" PRId32 " of %s only numbers the rows; leave it out of the array",
                found.columns[k] + 1, name);
    }
    return CB_OK;
}

static bool is_free_of_nan(const cb_rows *rows, size_t row) {
    for (size_t k = cb_row_start(rows, row); k < cb_row_start(rows, row + 1); k++) {
        if (isnan(cb_value_at(rows->type, rows->values, k))) {
            return false;
        }
    }
    return true;
}

static bool is_missing(const cb_raw_system *raw, size_t row) {
    return !is_free_of_nan(&raw->x.rows, row) || !is_free_of_nan(&raw->y.rows, row);
}

static cb_bad_value first_in_row(const cb_rows *rows, size_t row, bool is_y) {
    const size_t start = cb_row_start(rows, row);
    const size_t length = rows->type == CB_ROWS_BYTE ? 0 : cb_row_length(rows, row);
    for (size_t k = 0; k < length; k++) {
        const double value = cb_value_at(rows->type, rows->values, start + k);
        if (!isfinite(value)) {
            return (cb_bad_value){
                is_y, row, (int32_t)cb_row_column(rows, row, k),
                isnan(value) ? "NaN, a missing value; --missing drop-row leaves out such rows"
                             : "infinite; every value must be finite"};
        }
    }
    return (cb_bad_value){0};
}

cb_bad_value cb_find_bad_value(const cb_raw_system *raw, bool may_drop) {
    for (size_t i = 0; i < raw->x.rows.count; i++) {
        cb_bad_value bad = first_in_row(&raw->x.rows, i, false);
        if (bad.fault == NULL) {
            bad = first_in_row(&raw->y.rows, i, true);
        }
        if (bad.fault != NULL && !(may_drop && is_missing(raw, i))) {
            return bad;
        }
    }
    return (cb_bad_value){0};
}

static cb_status refuse_in_files(cb_context *context, const cb_stack *x_files,
                                 const cb_stack *y_files, const cb_raw_system *raw) {
    const cb_bad_value bad = cb_find_bad_value(raw, x_files->files[0].source.drop_missing_rows);
    if (bad.fault == NULL) {
        return CB_OK;
    }
    const cb_stack *stack = bad.is_in_y && y_files->count > 0 ? y_files : x_files;
    int64_t row = raw->x.first_row + (int64_t)bad.row;
    int32_t place = bad.is_in_y && stack == x_files ? CB_COLUMN_Y - bad.column : bad.column;
    if (stack->rows != x_files->rows) { /* y is one row */
        place = (int32_t)row;
        row = 0;
    }
    const cb_stacked_file *file = cb_stack_file_of(stack, row);
    return cb_fail(context, CB_ERROR_INPUT, "%s: row %" PRId64 ", %s is %s", file->source.path,
                   row - file->rows_before + 1, label_column(file, place).text, bad.fault);
}

cb_status cb_refuse_bad_value(cb_context *context, const cb_stack *x_files, const cb_stack *y_files,
                              const cb_raw_system *raw) {
    return cb_agree(context, refuse_in_files(context, x_files, y_files, raw));
}

static cb_status drop_missing(cb_context *context, cb_raw_system *raw, cb_pool *pool) {
    bool *dropped = CB_TAKE(pool, bool, raw->x.rows.count);
    CB_TRY(cb_pool_agree(context, pool, "the list of rows to drop"));
    for (size_t i = 0; i < raw->x.rows.count; i++) {
        dropped[i] = is_missing(raw, i);
    }
    const double given = (double)raw->x.total_rows;
    CB_TRY(cb_shard_drop_rows(context, &raw->x, dropped));
    const double left = (double)raw->x.total_rows;
    if (left > 0 && 2 * left < given) {
        cb_warn(context, "most_rows_dropped",
                "--missing drop-row leaves only %s of %s; if a column is mostly empty, leave that "
                "out instead",
                cb_phrase_count(left).text, cb_phrase_counted(given, "row").text);
    }
    if (raw->y.rows.columns > 0) {
        CB_TRY(cb_shard_drop_rows(context, &raw->y, dropped));
    }
    bool is_finite = false;
    return cb_raw_checksum(context, raw, &is_finite);
}

cb_status cb_drop_missing_rows(cb_context *context, cb_raw_system *raw) {
    cb_pool pool = {0};
    const cb_status status = drop_missing(context, raw, &pool);
    cb_pool_release(&pool);
    return status;
}
