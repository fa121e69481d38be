#include "theory/stats/gram.h"

#include "base/collective.h"
#include "data/pass.h"
#include "theory/algebra.h"

#include <math.h>
#include <string.h>

/* Above this share of non-zeros, BLAS on dense tiles beats loops over the entries. */
static const double MOST_DENSITY = 0.15;

/* Implicit centring may cancel this factor of a diagonal entry before tiles take over. */
static const double MOST_CANCELLATION = 16;

static void add_tiles(cb_context *context, const cb_system *system, const double *weights,
                      const char *task, cb_tiles tiles, double *tile, double *gram) {
    const size_t n = system->columns;
    while (cb_next_tile(&tiles)) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_progress(context, task, tiles.done);
        const double *x = cb_system_tile(system, first, rows, tile);
        for (size_t i = 0; weights != NULL && i < rows; i++) {
            const double root = sqrt(weights[first + i]);
            for (size_t j = i * n; j < (i + 1) * n; j++) {
                tile[j] = root * x[j];
            }
        }
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)n, (int)rows, 1,
                    weights == NULL ? x : tile, (int)n, 1, gram, (int)n);
    }
}

static bool is_thin(const cb_rows *rows) {
    return rows->type == CB_ROWS_SPARSE && rows->count > 0 &&
           (double)rows->starts[rows->count] <
               MOST_DENSITY * (double)rows->count * (double)rows->columns;
}

/* Adds up the outer products of the stored entries and, in `sums`, the entries. Returns the total
 * weight. */
static double add_entries(const cb_system *system, const double *weights, const cb_tiles *tiles,
                          double *sums, double *gram) {
    const cb_rows *rows = &system->stored;
    const double *values = rows->values;
    double total = 0;
    for (size_t i = tiles->first; i < tiles->first + tiles->rows; i++) {
        const double scale = cb_row_scale(system, i);
        const double weight = scale * scale * (weights == NULL ? 1 : weights[i]);
        for (size_t at = rows->starts[i]; at < rows->starts[i + 1]; at++) {
            double *column = gram + rows->indices[at] * system->columns;
            const double weighted = weight * values[at];
            for (size_t other = rows->starts[i]; other <= at; other++) {
                column[rows->indices[other]] += weighted * values[other];
            }
            sums[rows->indices[at]] += weighted;
        }
        total += weight;
    }
    return total;
}

typedef struct scratch {
    double *tile;
    double *sums;   /* of the weighted stored rows */
    double *shared; /* the row that is added to each scaled stored row */
    float *floats;  /* for bytes: a tile, its Gram matrix, and the pivots */
} scratch;

/* Turns the Gram matrix of stored rows, whose weights add up to `total`, into that of X. Returns
 * false, with `gram` zeroed again, where that would lose digits to a large mean. */
static bool apply_view(const cb_system *system, const scratch *s, double total, double *gram) {
    const size_t n = system->columns;
    for (size_t j = 0; j < n; j++) {
        const double scale = j < system->stored.columns ? cb_column_scale(system, j) : 0;
        const double shared = s->shared[j];
        double *column = gram + j * n;
        s->sums[j] *= scale;
        for (size_t i = 0; i <= j; i++) {
            const double other = i < system->stored.columns ? cb_column_scale(system, i) : 0;
            column[i] = column[i] * scale * other + s->sums[i] * shared +
                        s->shared[i] * (s->sums[j] + total * shared);
        }
        if (total * shared * shared > MOST_CANCELLATION * column[j]) {
            memset(gram, 0, n * n * sizeof *gram);
            return false;
        }
    }
    return true;
}

/* Products of bytes, summed over a tile, are whole numbers that a float holds exactly, so single
 * precision gives their Gram matrix at twice the speed and with no error at all. They are centred
 * on the whole number nearest their offset, which leaves the view little to cancel. */
static void add_bytes(cb_context *context, const cb_system *system, const char *task,
                      cb_tiles tiles, const scratch *s, double *gram) {
    _Static_assert(CB_TILE_ROWS * UINT8_MAX * UINT8_MAX <= 1 << FLT_MANT_DIG, "exact sums");
    const size_t n = system->stored.columns;
    float *square = s->floats + CB_TILE_ROWS * n;
    float *pivots = square + n * n;
    for (size_t j = 0; system->offsets != NULL && j < n; j++) {
        pivots[j] = (float)round(fmin(fmax(system->offsets[j], 0), UINT8_MAX));
        s->shared[j] = (pivots[j] - system->offsets[j]) * cb_column_scale(system, j);
    }
    while (cb_next_tile(&tiles)) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_progress(context, task, tiles.done);
        for (size_t i = 0; i < rows; i++) {
            const uint8_t *row = (const uint8_t *)system->stored.values + (first + i) * n;
            for (size_t j = 0; j < n; j++) {
                const float value = (float)row[j] - pivots[j];
                s->floats[i * n + j] = value;
                s->sums[j] += value;
            }
        }
        cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)n, (int)rows, 1, s->floats,
                    (int)n, 0, square, (int)n);
        for (size_t j = 0; j < n; j++) {
            for (size_t i = 0; i <= j; i++) {
                gram[j * system->columns + i] += square[j * n + i];
            }
        }
    }
}

cb_status cb_gram(cb_context *context, const cb_system *system, const double *weights,
                  const char *task, double *gram) {
    const size_t n = system->columns;
    const bool bytes =
        system->stored.type == CB_ROWS_BYTE && weights == NULL && system->row_scales == NULL;
    cb_pool pool = {0};
    scratch s;
    s.tile = CB_TAKE(&pool, double, (CB_TILE_ROWS * n));
    s.sums = CB_TAKE(&pool, double, n);
    s.shared = CB_TAKE(&pool, double, n);
    s.floats = CB_TAKE(&pool, float, bytes ? (CB_TILE_ROWS + n + 1) * n : 0);
    cb_status status = cb_pool_agree(context, &pool, "a tile of rows");
    if (status == CB_OK) {
        for (size_t j = 0; j < n; j++) {
            s.shared[j] = cb_shared_entry(system, j);
        }
        cb_tiles tiles = cb_shard_tiles(context, system);
        bool done = true;
        if (bytes) {
            add_bytes(context, system, task, tiles, &s, gram);
            done = apply_view(system, &s, (double)system->stored.count, gram);
        } else if (is_thin(&system->stored)) {
            double total = 0;
            while (cb_next_tile(&tiles)) {
                cb_progress(context, task, tiles.done);
                total += add_entries(system, weights, &tiles, s.sums, gram);
            }
            done = apply_view(system, &s, total, gram);
        } else {
            add_tiles(context, system, weights, task, tiles, s.tile, gram);
        }
        /* The loop is collective, so ranks that need not start again go through it without rows. */
        if (cb_any(context, !done) && cb_stop_if_signalled(context) == CB_OK) {
            tiles = cb_shard_tiles(context, system);
            tiles.count = done ? 0 : tiles.count;
            add_tiles(context, system, weights, task, tiles, s.tile, gram);
        }
        cb_sum(context, gram, n * n);
        cblas_dscal((int)(n * n), 1 / (double)system->rows, gram, 1);
        status = cb_stop_if_signalled(context);
    }
    cb_pool_release(&pool);
    return status;
}

double cb_trace_of_product(const double *a, const double *b, size_t order) {
    double sum = 0;
    for (size_t j = 0; j < order; j++) {
        const size_t top = j * order;
        sum += 2 * cb_dot(a + top, b + top, j) + a[top + j] * b[top + j];
    }
    return sum;
}
