/* A system as it was read or generated, before preprocessing. Collective; ranks fail together. */
#ifndef CB_DATA_RAW_H
#define CB_DATA_RAW_H

#include "data/bins.h"
#include "data/categories.h"
#include "data/options.h"
#include "data/shard.h"

typedef struct cb_raw_system {
    cb_shard x;
    cb_shard y;   /* dense doubles; without columns when planted */
    cb_bins bins; /* of an endless stream, in x's pool; x and y then have columns but no rows */
    uint64_t checksum;
    cb_node *description;      /* borrowed; each step adds what it knows */
    cb_categories *categories; /* borrowed; a share that is held out has the training rows' */

    /* Of the first file, for held-out files to follow: as in cb_source. */
    int64_t file_columns;
    bool is_open_ended;
    int first_index;
} cb_raw_system;

/* Takes the memory for the planned `x` and, unless `outputs` is 0, for y. */
cb_status cb_raw_allocate(cb_context *context, const cb_data_options *options, size_t outputs,
                          cb_raw_system *raw);

/* Local. Whether preprocessing will append a column of ones to rows of this type. */
static inline bool cb_needs_spare_column(const cb_data_options *options, cb_row_type type) {
    return options->intercept && type == CB_ROWS_DOUBLE;
}

/* Local. Where the rows come from, for a message. */
static inline const char *cb_data_name(const cb_data_options *options) {
    return options->sources.count > 0 ? options->sources.items[0] : "the caller";
}

/* Local. The first option given that only files can follow, or NULL. */
const char *cb_option_for_files(const cb_data_options *options);

/* Local. Describes X's columns by these names, which have room for one more: the intercept's. */
void cb_raw_name_columns(const cb_data_options *options, const char **names, size_t count,
                         cb_node *description);

/* Sets the checksum, and tells whether every value is finite. */
cb_status cb_raw_checksum(cb_context *context, cb_raw_system *raw, bool *is_finite);

#endif
