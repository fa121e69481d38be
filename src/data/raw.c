#include "data/raw.h"

#include "base/collective.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* y's columns are hashed as if they lay beyond any of X. */
static const uint64_t FIRST_Y_COLUMN = UINT64_C(1) << 32;

cb_status cb_raw_allocate(cb_context *context, const cb_data_options *options, size_t outputs,
                          cb_raw_system *raw) {
    raw->x.has_spare_column = options->intercept && raw->x.rows.type == CB_ROWS_DOUBLE;
    const double doubles_beside_a_row = 1.0 + options->normalize_rows + (double)outputs;
    const double beside = doubles_beside_a_row * sizeof(double) * (double)raw->x.rows.count;
    CB_TRY(cb_shard_allocate(context, &raw->x, beside, "the shard"));
    if (outputs == 0) {
        return CB_OK;
    }
    raw->y = cb_shard_plan(context, CB_ROWS_DOUBLE, raw->x.total_rows, outputs);
    return cb_shard_allocate(context, &raw->y, 0, "y");
}

typedef struct tally {
    uint64_t checksum;
    uint64_t not_finite; /* rows */
} tally;

/* Archives are compared by these hashes, so they must never change. A zero of either sign counts
 * for nothing, and is masked because a branch on it could not be predicted. */
static inline uint64_t hash_entry(uint64_t cell, double value) {
    uint64_t key[2] = {cell};
    memcpy(&key[1], &value, sizeof value);
    return XXH3_64bits(key, sizeof key) & -(uint64_t)(key[1] << 1 != 0);
}

static bool all_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t k = 0; k < count; k++) {
        finite &= isfinite(values[k]) != 0;
    }
    return finite;
}

static void tally_shard(const cb_shard *shard, uint64_t first_column, double *buffer, tally *sum) {
    const cb_rows *rows = &shard->rows;
    for (size_t i = 0; i < rows->count; i++) {
        const int64_t row = shard->first_row + (int64_t)i;
        const uint64_t first_cell = XXH3_64bits(&row, sizeof row) + first_column;
        const double *values = cb_row_doubles(rows, i, buffer);
        const size_t length = cb_row_length(rows, i);
        uint64_t checksum = 0;
        for (size_t k = 0; k < length; k++) {
            checksum += hash_entry(first_cell + cb_row_column(rows, i, k), values[k]);
        }
        sum->checksum += checksum;
        sum->not_finite += rows->type != CB_ROWS_BYTE && !all_finite(values, length);
    }
}

cb_status cb_raw_checksum(cb_context *context, cb_raw_system *raw, bool *is_finite) {
    cb_pool pool = {0};
    double *buffer = CB_TAKE(&pool, double, raw->x.rows.columns);
    const cb_status status = cb_pool_agree(context, &pool, "a row");
    if (status == CB_OK) {
        tally sum = {0};
        tally_shard(&raw->x, 0, buffer, &sum);
        tally_shard(&raw->y, FIRST_Y_COLUMN, NULL, &sum);
        cb_allreduce(context, &sum, 2, MPI_UINT64_T, MPI_SUM);
        raw->checksum = sum.checksum;
        *is_finite = sum.not_finite == 0;
    }
    cb_pool_release(&pool);
    return status;
}
