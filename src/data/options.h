/* Where a system comes from, and how it is preprocessed. All zeros means no option was given. */
#ifndef CB_DATA_OPTIONS_H
#define CB_DATA_OPTIONS_H

#include "kernels/rows.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cb_names {
    const char *const *items;
    size_t count;
} cb_names;

/* This rank's shard, in the caller's memory, which is never written to and must outlive the system.
 * Shards follow one another in rank order, and may have any sizes. */
typedef struct cb_arrays {
    bool given;
    cb_rows x;
    cb_rows y; /* dense doubles; 0 columns for none */
} cb_arrays;

/* Where the held-out rows come from: files, the caller's arrays, or a share of the data. */
typedef struct cb_test_options {
    cb_names files; /* none for the data's own, with `dataset` */
    const char *dataset;
    cb_names y_files;
    const char *y_dataset;
    cb_arrays arrays;
    double share;
} cb_test_options;

typedef struct cb_data_options {
    cb_names sources; /* files to stack, or one generator */
    cb_arrays arrays; /* in place of sources */
    const char *dataset;
    const char *y_column; /* a name or a number, or a list of them, as the user typed it */
    cb_names y_files;
    const char *y_dataset;
    cb_names drop_columns; /* each a name or a number */
    cb_names encode;       /* likewise */
    int64_t skip_lines;
    double divide; /* 0 for none */
    double ridge;
    cb_test_options test;
    bool is_test; /* these options were derived from the others, to load the held-out rows */
    const struct cb_data_options *given; /* and then those others */

    bool one_hot;
    bool planted;
    bool drop_missing_rows;
    bool center;
    bool standardize;
    bool intercept;
    bool normalize_rows;
} cb_data_options;

#endif
