/* One rank's rows of a matrix as it was read: X, or y. */
#ifndef CB_DATA_SHARD_H
#define CB_DATA_SHARD_H

#include "base/context.h"
#include "base/memory.h"
#include "kernels/rows.h"

typedef struct cb_shard {
    int64_t total_rows;
    int64_t first_row;
    cb_rows rows;
    bool is_borrowed;      /* from the caller: cb_shard_own must come before any change */
    bool has_spare_column; /* owned dense rows have room to be spread out by one column */
    size_t capacity;       /* sparse: the entries that there is room for */
    size_t closed_rows;    /* sparse: the rows whose entries are all there */
    cb_pool pool;
} cb_shard;

/* Local. This rank's share of a matrix, as yet without memory. */
cb_shard cb_shard_plan(const cb_context *context, cb_row_type type, int64_t total_rows,
                       size_t columns);

/* Local. */
double cb_shard_bytes(const cb_shard *shard);

/* Collective. Takes zeroed memory for a planned shard, if it fits with `more_bytes` to spare. */
cb_status cb_shard_allocate(cb_context *context, cb_shard *shard, double more_bytes,
                            const char *purpose);

/* Collective. Replaces borrowed rows by a copy, and leaves owned ones as they are. */
cb_status cb_shard_own(cb_context *context, cb_shard *shard, const char *purpose);

/* Local. Closes the sparse rows before `row`, and makes room for `entries` in that one. */
cb_status cb_shard_open_row(cb_context *context, cb_shard *shard, size_t row, size_t entries);

/* Local. Closes the sparse rows before `row`; those that got no entries are empty. */
void cb_shard_close_rows(cb_shard *shard, size_t row);

/* Local. Adds to the sparse row that is open. Zeros are not stored. */
static inline void cb_shard_add_entry(cb_shard *shard, uint32_t column, double value) {
    if (value != 0) {
        const size_t at = shard->rows.starts[shard->closed_rows + 1]++;
        shard->rows.indices[at] = column;
        ((double *)shard->rows.values)[at] = value;
    }
}

/* Local. Sets a dense cell, or adds to the sparse row that is open. */
static inline void cb_shard_put(cb_shard *shard, size_t row, size_t column, double value) {
    const cb_rows *rows = &shard->rows;
    const size_t at = row * rows->columns + column;
    if (rows->type == CB_ROWS_DOUBLE) {
        ((double *)rows->values)[at] = value;
    } else if (rows->type == CB_ROWS_FLOAT) {
        ((float *)rows->values)[at] = (float)value;
    } else if (rows->type == CB_ROWS_BYTE) {
        ((uint8_t *)rows->values)[at] = (uint8_t)value;
    } else {
        cb_shard_add_entry(shard, (uint32_t)column, value);
    }
}

/* Local. Copies the rows whose mark is `wanted` to the start of `to`, which may be `from`. */
void cb_copy_marked_rows(const cb_rows *from, const bool *marks, bool wanted, cb_rows *to);

/* Local. Takes the stored zeros out of sparse rows. */
void cb_shard_drop_zeros(cb_shard *shard);

/* The rest are local, and about the stored values of any rows. */

static inline size_t cb_row_start(const cb_rows *rows, size_t row) {
    return rows->type == CB_ROWS_SPARSE ? rows->starts[row] : row * rows->columns;
}

static inline size_t cb_row_length(const cb_rows *rows, size_t row) {
    return cb_row_start(rows, row + 1) - cb_row_start(rows, row);
}

/* The column of stored value number `entry` of a row. */
static inline size_t cb_row_column(const cb_rows *rows, size_t row, size_t entry) {
    return rows->type == CB_ROWS_SPARSE ? rows->indices[rows->starts[row] + entry] : entry;
}

static inline double cb_value_at(cb_row_type type, const void *values, size_t at) {
    return type == CB_ROWS_BYTE    ? ((const uint8_t *)values)[at]
           : type == CB_ROWS_FLOAT ? ((const float *)values)[at]
                                   : ((const double *)values)[at];
}

/* A row's stored values: where they lie if they are doubles, and otherwise widened in `buffer`. */
const double *cb_row_doubles(const cb_rows *rows, size_t row, double *buffer);

#endif
