/* rate · Σ x (xᵀe + r), over this shard's rows of a batch.
 *
 * The kernel sees only stored rows. The view reaches them through e, before the products, and
 * through the sum, after the allreduce, so preprocessing costs nothing for each entry of a row.
 * Only a batch of very few rows goes through the view itself. */
#include "sgd/gradient.h"

#include <cblas.h>

enum {
    /* With fewer rows or vectors than these, GEMM loses to the kernel: it copies both first, and
     * cannot fetch the next rows meanwhile. */
    GEMM_ROWS = 8,
    GEMM_VECTORS = 32
};

static bool uses_gemm(const cb_block *block, size_t rows, size_t vectors) {
    return vectors >= GEMM_VECTORS && rows >= GEMM_ROWS && block->engine->tile_rows > 0 &&
           !block->views_rows;
}

static const cb_row_functions *functions_for(const cb_engine *engine, const cb_picks *picks) {
    return &engine->kernel->for_rows[picks->rows->type];
}

static inline void multiply_stored(cb_block *block, const cb_picks *picks, size_t first,
                                   size_t count) {
    const cb_engine *engine = block->engine;
    const double *scaled = block->scaled + first * engine->stride;
    if (uses_gemm(block, picks->count, count)) {
        const int rows = (int)picks->count;
        const int columns = (int)engine->view.columns;
        functions_for(engine, picks)->gather(picks, NULL, block->tile);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, rows, columns, 1, scaled,
                    (int)engine->stride, block->tile, columns, 0, block->products, rows);
        return;
    }
    functions_for(engine, picks)->dot(picks, scaled, count, engine->stride, block->products);
}

/* Follows multiply_stored, whose tile it uses again. The products have become the rows' factors. */
static void add_stored(cb_block *block, const cb_picks *picks, size_t count, double *sums) {
    const cb_engine *engine = block->engine;
    if (uses_gemm(block, picks->count, count)) {
        const int rows = (int)picks->count;
        const int columns = (int)engine->view.columns;
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, columns, rows, 1,
                    block->products, rows, block->tile, columns, 1, sums, (int)engine->stride);
        return;
    }
    functions_for(engine, picks)->add(picks, block->products, count, engine->stride, sums);
}

/* What the offsets and the intercept add to every product with one vector. */
static inline double constant_term(const cb_block *block, size_t vector) {
    const cb_engine *engine = block->engine;
    const double *e = cb_error_at(block, vector);
    const double intercept = engine->system->intercept ? e[engine->view.columns] : 0;
    return intercept - engine->scale * block->shifts[vector];
}

/* Turns one vector's stored products into the factors of the stored rows in its step. Returns the
 * step of an intercept. */
static inline double weigh(const cb_engine *engine, const cb_picks *picks, double constant,
                           size_t output, double rate, double *products) {
    const double *residuals = engine->system->outputs > 0 ? engine->stats->residuals : NULL;
    const double *sampling_factors = engine->sampler.factors;
    const double scale = engine->scale;
    double total = 0;
    for (size_t i = 0; i < picks->count; i++) {
        const size_t row = picks->numbers[i];
        const double row_scale = cb_row_scale(engine->system, row);
        double misfit = row_scale * (scale * products[i] + constant);
        if (residuals != NULL) {
            __builtin_prefetch(residuals + picks->numbers[i + picks->ahead] * engine->outputs);
            misfit += residuals[row * engine->outputs + output];
        }
        double weight = rate * row_scale;
        if (sampling_factors != NULL) {
            weight *= sampling_factors[row];
        }
        total += weight * misfit;
        products[i] = weight * scale * misfit;
    }
    return total;
}

/* `rows` hold the values of the rows that were picked. */
static void add_rows(cb_block *block, const cb_picks *picks, const cb_picks *rows, size_t repeat,
                     double *sums) {
    const cb_engine *engine = block->engine;
    const size_t width = cb_block_width(block);
    const bool keeps_total =
        engine->system->intercept || (engine->view.offsets != NULL && !block->views_rows);
    multiply_stored(block, rows, repeat * width, width);
    for (size_t alpha = 0, v = 0; alpha < block->alpha_count; alpha++) {
        for (size_t output = 0; output < engine->outputs; output++, v++) {
            const double total =
                weigh(engine, picks, constant_term(block, repeat * width + v), output,
                      block->rates[alpha], block->products + v * picks->count);
            if (keeps_total) {
                sums[v * engine->stride + engine->view.columns] += total;
            }
        }
    }
    add_stored(block, rows, width, sums);
}

static void add_viewed_rows(cb_block *block, const cb_picks *picks, size_t repeat, double *sums) {
    const cb_engine *engine = block->engine;
    const cb_rows tile = {.type = CB_ROWS_DOUBLE,
                          .count = picks->count,
                          .columns = engine->view.columns,
                          .values = block->tile};
    functions_for(engine, picks)->gather(picks, &engine->view, block->tile);
    add_rows(block, picks, &(cb_picks){&tile, block->tile_numbers, picks->count, 0}, repeat, sums);
}

cb_piece cb_add_piece(cb_block *block, size_t repeat, double *sums) {
    const cb_engine *engine = block->engine;
    /* In place, every product must be taken before the first row is added. */
    const size_t at_once = block->in_place ? (size_t)block->batch
                           : uses_gemm(block, (size_t)block->batch, cb_block_width(block))
                               ? engine->tile_rows
                               : engine->cache_rows;
    const cb_piece piece = cb_feed_next(&block->feed);
    for (size_t done = 0; done < piece.count; done += at_once) {
        const cb_picks picks = {&engine->system->stored, piece.rows + done,
                                cb_smaller(at_once, piece.count - done), engine->ahead};
        if (block->views_rows) {
            add_viewed_rows(block, &picks, repeat, sums);
        } else {
            add_rows(block, &picks, &picks, repeat, sums);
        }
        if (block->flight.is_open) {
            cb_drive_sum(&block->flight);
        }
    }
    return piece;
}
