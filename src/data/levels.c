#include "data/levels.h"

#include "base/collective.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

/* How many of the values are below `value`. */
static size_t position_of(const cb_levels *levels, double value) {
    size_t low = 0;
    for (size_t high = levels->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (levels->values[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static double cell_at(const cb_rows *rows, size_t row, size_t column) {
    if (rows->type != CB_ROWS_SPARSE) {
        return cb_value_at(rows->type, rows->values, row * rows->columns + column);
    }
    for (size_t k = rows->starts[row]; k < rows->starts[row + 1]; k++) {
        if (rows->indices[k] == column) {
            return ((const double *)rows->values)[k];
        }
    }
    return 0;
}

static void collect_own(const cb_rows *rows, size_t column, size_t limit, cb_levels *own) {
    for (size_t i = 0; i < rows->count && own->count <= limit; i++) {
        const double value = cell_at(rows, i, column);
        const size_t at = position_of(own, value);
        if (at == own->count || own->values[at] != value) {
            memmove(own->values + at + 1, own->values + at, (own->count++ - at) * sizeof value);
            own->values[at] = value + 0.0; /* never -0 */
        }
    }
}

cb_status cb_find_levels(cb_context *context, const cb_rows *rows, size_t column, size_t limit,
                         cb_pool *pool, cb_levels *levels) {
    cb_levels own = {.values = CB_TAKE(pool, double, limit + 1)};
    levels->values = CB_TAKE(pool, double, limit + 1);
    levels->count = 0;
    CB_TRY(cb_pool_agree(context, pool, "the values of a column"));
    collect_own(rows, column, limit, &own);
    /* Merges the ranks' lists, lowest value first. */
    for (size_t next = 0; levels->count <= limit;) {
        double lowest = next < own.count ? own.values[next] : INFINITY;
        cb_allreduce(context, &lowest, 1, MPI_DOUBLE, MPI_MIN);
        if (isinf(lowest)) {
            break;
        }
        next += next < own.count && own.values[next] == lowest;
        levels->values[levels->count++] = lowest;
    }
    return CB_OK;
}

size_t cb_level_of(const cb_levels *levels, const cb_vocabulary *words, double cell) {
    if (words != levels->words && words->count > 0) {
        const cb_word *word = &words->words[(size_t)cell];
        cell =
            levels->words->count > 0 ? cb_vocabulary_find(levels->words, word->text) : word->number;
    }
    const size_t at = position_of(levels, cell);
    return at < levels->count && levels->values[at] == cell ? at : levels->count;
}

const char *cb_cell_name(const cb_vocabulary *words, double cell, cb_phrase *room) {
    if (words->count > 0) {
        return words->words[(size_t)cell].text;
    }
    const bool is_whole = cell == floor(cell) && fabs(cell) < 1e18;
    *room = is_whole ? cb_phrase_of("%.0f", cell) : cb_phrase_exact(cell);
    return room->text;
}
