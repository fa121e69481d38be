/* The different values that the training rows have in a column of categories. Each becomes a 0/1
 * column. */
#ifndef CB_DATA_LEVELS_H
#define CB_DATA_LEVELS_H

#include "data/categories.h"

typedef struct cb_levels {
    double *values; /* rising */
    size_t count;
    const cb_vocabulary *words; /* of the column */
} cb_levels;

/* Collective; ranks fail together. Sets `values` and `count`, which stops at `limit` + 1. */
cb_status cb_find_levels(cb_context *context, const cb_rows *rows, size_t column, size_t limit,
                         cb_pool *pool, cb_levels *levels);

/* Local. The level of a cell from a column with these `words`, which may be that of a held-out
 * file; `levels->count` if it has none. */
size_t cb_level_of(const cb_levels *levels, const cb_vocabulary *words, double cell);

/* Local. A cell's word, or its number as written into `room`. */
const char *cb_cell_name(const cb_vocabulary *words, double cell, cb_phrase *room);

#endif
