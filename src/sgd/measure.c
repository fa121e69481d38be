/* The error and the loss of a block's trajectories, with the work shared among the ranks. */
#include "base/collective.h"
#include "kernels/subnormals.h"
#include "sgd/internal.h"

#include <cblas.h>
#include <string.h>

typedef struct span {
    size_t first;
    size_t count;
} span;

static span own_share(const cb_context *context, size_t total) {
    const int64_t first = cb_share_start((int64_t)total, context->rank, context->ranks);
    const int64_t end = cb_share_start((int64_t)total, context->rank + 1, context->ranks);
    return (span){(size_t)first, (size_t)(end - first)};
}

/* Where a vector's trajectory stands among alphas × repeats. */
static size_t trajectory_of(const cb_block *block, size_t vector) {
    const size_t in_layout = vector / block->engine->outputs;
    return in_layout % block->alpha_count * block->repeats + in_layout / block->alpha_count;
}

static double sum_of_squares(const double *values, size_t count) {
    return cblas_ddot((int)count, values, 1, values, 1);
}

void cb_take_coordinates(cb_block *block, const double *vectors, size_t count, size_t spacing,
                         size_t first_direction, size_t directions) {
    const int columns = (int)block->engine->system->columns;
    const double *basis = block->engine->stats->basis + first_direction * (size_t)columns;
    if (count == 1) { /* GEMM would copy the whole basis first */
        memset(block->coordinates, 0, directions * sizeof *block->coordinates);
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)directions, columns, 1, basis, columns,
                    vectors, 1, 1, block->coordinates, 1);
        return;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)directions, columns, 1,
                vectors, (int)spacing, basis, columns, 0, block->coordinates, (int)directions);
}

/* Each rank takes some eigenvectors. What rounding has left outside the row space is not seen. */
static void measure_in_basis(cb_block *block, span vectors, double *errors, double *losses) {
    const cb_engine *engine = block->engine;
    const span directions = own_share(engine->context, engine->stats->dimension);
    if (directions.count == 0) {
        return;
    }
    cb_take_coordinates(block, block->vectors + vectors.first * engine->stride, vectors.count,
                        engine->stride, directions.first, directions.count);
    const double *eigenvalues = engine->stats->eigenvalues + directions.first;
    for (size_t v = 0; v < vectors.count; v++) {
        const double *coordinates = block->coordinates + v * directions.count;
        double error = 0;
        double energy = 0;
        for (size_t k = 0; k < directions.count; k++) {
            error += coordinates[k] * coordinates[k];
            energy += eigenvalues[k] * coordinates[k] * coordinates[k];
        }
        const size_t trajectory = trajectory_of(block, vectors.first + v);
        errors[trajectory] += error;
        losses[trajectory] += energy / 2;
    }
}

/* Each rank takes some columns for the error, and its own rows for the loss. */
static void measure_over_shard(cb_block *block, span vectors, double *errors, double *losses) {
    const cb_engine *engine = block->engine;
    const cb_rows *rows = &engine->system->stored;
    const span columns = own_share(engine->context, engine->system->columns);
    for (size_t v = vectors.first; v < vectors.first + vectors.count; v++) {
        errors[trajectory_of(block, v)] +=
            sum_of_squares(block->vectors + v * engine->stride + columns.first, columns.count);
    }
    for (size_t row = 0; row < rows->count; row += block->pass_rows) {
        const cb_picks picks = {rows, block->row_numbers,
                                cb_smaller(block->pass_rows, rows->count - row), engine->ahead};
        for (size_t i = 0; i < picks.count + 2 * picks.ahead; i++) {
            block->row_numbers[i] = cb_smaller(row + i, rows->count - 1);
        }
        cb_take_products(block, &picks, vectors.first, vectors.count);
        for (size_t v = 0; v < vectors.count; v++) {
            losses[trajectory_of(block, vectors.first + v)] +=
                sum_of_squares(block->products + v * picks.count, picks.count) /
                (2 * (double)engine->system->rows);
        }
    }
}

void cb_block_measure(cb_block *block, double *error_parts, double *loss_parts) {
    for (size_t i = 0; i < block->alpha_count * block->repeats; i++) {
        error_parts[i] = loss_parts[i] = 0;
    }
    const unsigned mode = cb_flush_subnormals();
    const size_t total = block->repeats * cb_block_width(block);
    for (size_t first = 0; first < total; first += block->panel) {
        const span vectors = {first, cb_smaller(block->panel, total - first)};
        if (block->engine->stats->exact) {
            measure_in_basis(block, vectors, error_parts, loss_parts);
        } else {
            measure_over_shard(block, vectors, error_parts, loss_parts);
        }
    }
    cb_restore_subnormals(mode);
}
