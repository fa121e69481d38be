#include "theory/stats/row_gram.h"

#include "base/collective.h"
#include "data/pass.h"
#include "data/sparse_products.h"

#include <string.h>

enum {
    ROWS_AT_A_TIME = 256
};

static size_t lanes_for(size_t count) {
    return count == 1 ? 1 : CB_ROW_GRAM_WIDTH;
}

double *cb_row_gram_take(cb_pool *pool, const cb_system *system, size_t count) {
    return CB_TAKE(pool, double, (system->columns + 1) * lanes_for(count));
}

/* Turns sums of stored rows, whose factors add up to `totals`, into what the stored rows are to be
 * multiplied by, and sets `shifts` to what the shared row adds to each product. */
static void apply_view(const cb_system *system, size_t lanes, const double *totals, double *sums,
                       double *shifts) {
    for (size_t j = 0; j < system->columns; j++) {
        const double scale = j < system->stored.columns ? cb_column_scale(system, j) : 0;
        const double shared = cb_shared_entry(system, j);
        for (size_t k = 0; k < lanes; k++) {
            const double sum = scale * sums[j * lanes + k] + totals[k] * shared;
            shifts[k] += shared * sum;
            sums[j * lanes + k] = scale * sum;
        }
    }
}

void cb_row_gram_multiply(const cb_context *context, const cb_system *system, const double *vectors,
                          size_t count, double *room, double *images) {
    const cb_rows *stored = &system->stored;
    const size_t m = (size_t)system->rows;
    const size_t own = (size_t)system->first_row;
    const size_t lanes = lanes_for(count);
    double *totals = room + system->columns * lanes;
    double shifts[CB_ROW_GRAM_WIDTH] = {0};
    double by_row[ROWS_AT_A_TIME * CB_ROW_GRAM_WIDTH] = {0};
    memset(room, 0, (system->columns + 1) * lanes * sizeof *room);
    for (size_t first = 0; first < stored->count; first += ROWS_AT_A_TIME) {
        const size_t rows = cb_smaller(stored->count - first, ROWS_AT_A_TIME);
        bool any = false;
        for (size_t i = 0; i < rows; i++) {
            for (size_t k = 0; k < count; k++) {
                const double factor =
                    vectors[k * m + own + first + i] * cb_row_scale(system, first + i);
                by_row[i * lanes + k] = factor;
                totals[k] += factor;
                any |= factor != 0;
            }
        }
        cb_accumulate_sparse(stored, first, any ? rows : 0, by_row, lanes, room);
    }
    cb_sum(context, room, (system->columns + 1) * lanes);
    if (cb_has_shared_row(system) || system->scales != NULL) {
        apply_view(system, lanes, totals, room, shifts);
    }
    memset(images, 0, count * m * sizeof *images);
    for (size_t first = 0; first < stored->count; first += ROWS_AT_A_TIME) {
        const size_t rows = cb_smaller(stored->count - first, ROWS_AT_A_TIME);
        cb_multiply_sparse(stored, first, rows, room, lanes, by_row);
        for (size_t i = 0; i < rows; i++) {
            const double scale = cb_row_scale(system, first + i) / (double)m;
            for (size_t k = 0; k < count; k++) {
                images[k * m + own + first + i] = (by_row[i * lanes + k] + shifts[k]) * scale;
            }
        }
    }
}
