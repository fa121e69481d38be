#include "theory/stats/smaller_gram.h"

#include "base/collective.h"
#include "data/pass.h"
#include "data/shard.h"
#include "theory/stats/parts.h"
#include "theory/stats/row_gram.h"
#include "theory/tiles.h"

#include <math.h>
#include <string.h>

enum {
    PANEL = 512, /* columns of the matrix at a time, from dense blocks of X */
    DEPTH = 256, /* terms of their sums in one matrix product */
    SPARSE_PANEL = CB_ROW_GRAM_WIDTH
};

/* In flops of a matrix product: a visit to an entry or a column, for one of several vectors. */
static const double SPARSE_VISIT = 35;

typedef struct former {
    cb_context *context;
    const cb_system *system;
    size_t order;
    size_t first; /* of the panel's columns */
    size_t width;
    double *panel; /* this rank's term of them: width × order, from entry `first` of each on */
    double *tile;
    double *other; /* a second tile, or the room of the row Gram matrix */
    cb_pass pass;
} former;

static double cost_by_blocks(const cb_system *system) {
    return (double)cb_gram_order(system) * (double)system->rows * (double)system->columns;
}

double cb_smaller_gram_cost(const cb_system *system, double entries) {
    const double by_products =
        SPARSE_VISIT * (double)cb_gram_order(system) * (entries + (double)system->columns);
    return system->stored.type == CB_ROWS_SPARSE ? fmin(by_products, cost_by_blocks(system))
                                                 : cost_by_blocks(system);
}

static void read_stored(const cb_rows *rows, size_t i, size_t from, size_t width, double *row) {
    if (rows->type != CB_ROWS_SPARSE) {
        const size_t skipped = (i * rows->columns + from) * cb_row_value_size(rows->type);
        const cb_rows part = {rows->type, 1, width, (char *)rows->values + skipped, NULL, NULL};
        memmove(row, cb_row_doubles(&part, 0, row), width * sizeof *row);
        return;
    }
    memset(row, 0, width * sizeof *row);
    for (size_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
        if (rows->indices[k] >= from && rows->indices[k] < from + width) {
            row[rows->indices[k] - from] = ((const double *)rows->values)[k];
        }
    }
}

/* cb_system_tile for `width` columns from column `from`. */
static void read_block(const cb_system *system, size_t first, size_t count, size_t from,
                       size_t width, double *row) {
    const size_t stored = cb_smaller(width, system->stored.columns - from);
    for (size_t i = first; i < first + count; i++, row += width) {
        read_stored(&system->stored, i, from, stored, row);
        for (size_t j = 0; system->offsets != NULL && j < stored; j++) {
            row[j] -= system->offsets[from + j];
        }
        for (size_t j = 0; system->scales != NULL && j < stored; j++) {
            row[j] *= system->scales[from + j];
        }
        if (stored < width) {
            row[stored] = 1;
        }
        for (size_t j = 0; system->row_scales != NULL && j < width; j++) {
            row[j] *= system->row_scales[i];
        }
    }
}

/* The area of the triangle that is done, with a `share` of the present panel. */
static void tell_progress(const former *f, double share, bool is_triangle) {
    const double left = 1 - ((double)f->first + share * (double)f->width) / (double)f->order;
    cb_progress(f->context, "forming the Gram matrix", 1 - left * (is_triangle ? left : 1));
}

static void add_column_products(const former *f) {
    const size_t length = f->order - f->first;
    const double flops = 2 * (double)f->system->rows * (double)(length * f->width);
    for (cb_tiles tiles = cb_tiles_of(f->context, f->system->stored.count, DEPTH, flops);
         cb_next_tile(&tiles);) {
        tell_progress(f, tiles.done, true);
        const size_t rows = tiles.rows;
        read_block(f->system, tiles.first, rows, f->first, length, f->tile);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, (int)length, (int)f->width, (int)rows,
                    1 / (double)f->system->rows, f->tile, (int)length, f->tile, (int)length, 1,
                    f->panel + f->first, (int)f->order);
    }
}

/* The panel's rows go to every rank, a few of their columns at a time. */
static cb_status add_row_products(const former *f) {
    const cb_system *system = f->system;
    const size_t own = (size_t)system->first_row;
    const size_t end = own + system->stored.count;
    const size_t start = cb_between(own, f->first, end);
    const size_t in_panel = cb_between(own, f->first + f->width, end) - start;
    for (size_t from = 0; from < system->columns; from += DEPTH) {
        tell_progress(f, (double)from / (double)system->columns, true);
        const size_t depth = cb_smaller(system->columns - from, DEPTH);
        read_block(system, start - own, end - start, from, depth, f->tile);
        memset(f->other, 0, f->width * depth * sizeof *f->other);
        if (in_panel > 0) {
            memcpy(f->other + (start - f->first) * depth, f->tile,
                   in_panel * depth * sizeof *f->other);
        }
        cb_sum(f->context, f->other, f->width * depth);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)(end - start), (int)f->width,
                    (int)depth, 1 / (double)system->rows, f->tile, (int)depth, f->other, (int)depth,
                    1, f->panel + start, (int)f->order);
        CB_TRY(cb_stop_if_signalled(f->context));
    }
    return CB_OK;
}

static void multiply_unit_vectors(const former *f) {
    tell_progress(f, 0, false);
    memset(f->tile, 0, f->width * f->order * sizeof *f->tile);
    for (size_t k = 0; k < f->width; k++) {
        f->tile[k * f->order + f->first + k] = 1;
    }
    if (cb_has_fewer_rows(f->system)) {
        cb_row_gram_multiply(f->context, f->system, f->tile, f->width, f->other, f->panel);
    } else {
        cb_pass_run(&f->pass, f->tile, f->width, NULL, NULL, f->panel);
    }
}

static cb_status form(former *f, bool by_blocks, cb_pool *pool, double *gram) {
    const cb_system *system = f->system;
    const size_t order = f->order;
    const size_t most = by_blocks ? PANEL : SPARSE_PANEL;
    f->panel = CB_TAKE(pool, double, (most * order));
    f->tile = CB_TAKE(pool, double, (by_blocks ? DEPTH : most) * order);
    if (cb_has_fewer_rows(system)) {
        f->other = by_blocks ? CB_TAKE(pool, double, (most * DEPTH))
                             : cb_row_gram_take(pool, system, most);
    } else if (!by_blocks) {
        f->pass = cb_pass_take(pool, system, most);
    }
    CB_TRY(cb_pool_agree(f->context, pool, "a panel of the Gram matrix"));
    for (; f->first < order; f->first += f->width) {
        f->width = cb_smaller(order - f->first, most);
        memset(f->panel, 0, f->width * order * sizeof *f->panel);
        if (!by_blocks) {
            multiply_unit_vectors(f);
        } else if (cb_has_fewer_rows(system)) {
            CB_TRY(add_row_products(f));
        } else {
            add_column_products(f);
        }
        CB_TRY(cb_stop_if_signalled(f->context));
        cb_sum(f->context, f->panel, f->width * order);
        if (gram != NULL) {
            memcpy(gram + f->first * order, f->panel, f->width * order * sizeof *gram);
        }
    }
    return CB_OK;
}

cb_status cb_form_smaller_gram(cb_context *context, const cb_system *system, double *gram) {
    const double cost = cb_smaller_gram_cost(system, cb_count_all_entries(context, system));
    former f = {.context = context, .system = system, .order = cb_gram_order(system)};
    cb_pool pool = {0};
    const cb_status status = form(&f, cost == cost_by_blocks(system), &pool, gram);
    cb_pool_release(&pool);
    return status;
}
