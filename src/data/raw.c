#include "data/raw.h"

#include "base/collective.h"
#include "data/pace.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* y's columns are hashed as if they lay beyond any of X. */
static const uint64_t FIRST_Y_COLUMN = UINT64_C(1) << 32;

cb_status cb_raw_allocate(cb_context *context, const cb_data_options *options, size_t outputs,
                          cb_raw_system *raw) {
    raw->x.has_spare_column = cb_needs_spare_column(options, raw->x.rows.type);
    const double doubles_beside_a_row = 1.0 + options->normalize_rows + (double)outputs;
    const double beside = doubles_beside_a_row * sizeof(double) * (double)raw->x.rows.count;
    CB_TRY(cb_shard_allocate(context, &raw->x, beside, "the shard"));
    if (outputs == 0) {
        return CB_OK;
    }
    raw->y = cb_shard_plan(context, CB_ROWS_DOUBLE, raw->x.total_rows, outputs);
    return cb_shard_allocate(context, &raw->y, 0, "y");
}

const char *cb_option_for_files(const cb_data_options *options) {
    return options->dataset != NULL          ? "--dataset"
           : options->y_column != NULL       ? "--y-column"
           : options->y_files.count > 0      ? "--y-file"
           : options->y_dataset != NULL      ? "--y-dataset"
           : options->drop_columns.count > 0 ? "--drop-columns"
           : options->encode.count > 0       ? "--encode"
           : options->skip_lines > 0         ? "--skip-lines"
                                             : NULL;
}

void cb_raw_name_columns(const cb_data_options *options, const char **names, size_t count,
                         cb_node *description) {
    names[count] = "(intercept)";
    cb_put_texts(description, "column_names", names, count + options->intercept,
                 "the name of each column of X");
}

typedef struct tally {
    uint64_t checksum;
    uint64_t not_finite; /* rows */
} tally;

/* An entry's hash is the product of the hashes of its row, its column and its value, the first two
 * made odd so that no bit is lost. A byte then costs a look-up and a multiplication. Archives are
 * compared by these hashes, so they must never change. */
enum {
    ROW_SEED = 1,
    COLUMN_SEED = 2
};

static inline uint64_t hash_index(uint64_t index, uint64_t seed) {
    return XXH3_64bits_withSeed(&index, sizeof index, seed) | 1;
}

/* A zero of either sign counts for nothing. It is masked, since no branch could predict it. */
static inline uint64_t hash_value(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return XXH3_64bits(&bits, sizeof bits) & -(uint64_t)(bits << 1 != 0);
}

typedef struct hash_tables {
    uint64_t *columns; /* of dense rows */
    uint64_t bytes[UINT8_MAX + 1];
} hash_tables;

static uint64_t hash_row(const cb_rows *rows, size_t row, const hash_tables *tables, tally *sum) {
    const size_t start = cb_row_start(rows, row);
    const size_t length = cb_row_length(rows, row);
    uint64_t hash = 0;
    if (rows->type == CB_ROWS_BYTE) {
        const uint8_t *bytes = (const uint8_t *)rows->values + start;
        for (size_t j = 0; j < length; j++) {
            hash += tables->columns[j] * tables->bytes[bytes[j]];
        }
        return hash;
    }
    bool is_finite = true;
    for (size_t k = 0; k < length; k++) {
        const double value = cb_value_at(rows->type, rows->values, start + k);
        const uint64_t column = rows->type == CB_ROWS_SPARSE
                                    ? hash_index(rows->indices[start + k], COLUMN_SEED)
                                    : tables->columns[k];
        hash += column * hash_value(value);
        is_finite &= isfinite(value) != 0;
    }
    sum->not_finite += !is_finite;
    return hash;
}

static cb_status tally_shard(cb_context *context, const cb_shard *shard, uint64_t first_column,
                             tally *sum) {
    const cb_rows *rows = &shard->rows;
    const size_t dense_columns = rows->type == CB_ROWS_SPARSE ? 0 : rows->columns;
    cb_pool pool = {0};
    hash_tables tables = {.columns = CB_TAKE(&pool, uint64_t, dense_columns)};
    const cb_status status = cb_pool_agree(context, &pool, "the checksum");
    if (status == CB_OK) {
        for (size_t j = 0; j < dense_columns; j++) {
            tables.columns[j] = hash_index(first_column + j, COLUMN_SEED);
        }
        for (size_t byte = 0; byte < CB_LENGTH(tables.bytes); byte++) {
            tables.bytes[byte] = hash_value((double)byte);
        }
        cb_pace pace = cb_pace_over(context, "taking the checksum", rows);
        for (size_t i = 0; cb_goes_on(&pace, i); i++) {
            sum->checksum += hash_index((uint64_t)shard->first_row + i, ROW_SEED) *
                             hash_row(rows, i, &tables, sum);
        }
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_raw_checksum(cb_context *context, cb_raw_system *raw, bool *is_finite) {
    tally sum = {0};
    CB_TRY(tally_shard(context, &raw->x, 0, &sum));
    CB_TRY(tally_shard(context, &raw->y, FIRST_Y_COLUMN, &sum));
    CB_TRY(cb_stop_if_signalled(context));
    cb_allreduce(context, &sum, 2, MPI_UINT64_T, MPI_SUM);
    raw->checksum = sum.checksum;
    *is_finite = sum.not_finite == 0;
    return CB_OK;
}
