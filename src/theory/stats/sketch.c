/* With random signs Ω and Y = ΩH, the sketch is Yᵀ(YΩᵀ)⁻¹Y = BᵀB, where B = L⁻¹Y and LLᵀ = YΩᵀ. */
#include "theory/stats/sketch.h"

#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/parts.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VALUES = 32 << 20, /* 256 MB over all ranks */
    LEAST_SIZE = 32,
    MOST_SIZE = 1024,
    ENTRIES_PER_VALUE = 8, /* so that applying it costs less than a pass */
    BLOCK = 32,            /* vectors to a pass */
    CHUNK = 256            /* columns that are turned at a time */
};

static const double SHIFT = 1e-13; /* of the trace of YΩᵀ, which keeps it positive definite */

/* Of the largest eigenvalue. Levelling any lower would bring rounding errors from the null space
 * into the solution. */
static const double LOWEST_LEVEL = 1e-7;

typedef struct builder {
    cb_context *context;
    const cb_system *system;
    cb_sketch *sketch;
    int size;
    int stride;
    cb_pass pass;
    double *signs;
    double *images;
    double *small; /* size × size */
    double *values;
    double *turned;
} builder;

size_t cb_sketch_size(const cb_system *system, double entries) {
    const double values = fmin(MOST_VALUES, entries / ENTRIES_PER_VALUE);
    const size_t size = cb_smaller((size_t)values / system->columns, MOST_SIZE);
    return size < LEAST_SIZE ? 0 : size / BLOCK * BLOCK;
}

/* Sets the directions to Y, and `small` to this rank's term of the lower triangle of YΩᵀ. */
static cb_status multiply(const builder *b) {
    const cb_sketch *sketch = b->sketch;
    const size_t n = sketch->columns;
    for (size_t done = 0; done < (size_t)b->size; done += BLOCK) {
        cb_progress(b->context, "sketching H", (double)done / b->size);
        CB_TRY(cb_stop_if_signalled(b->context));
        for (size_t k = 0; k < BLOCK; k++) {
            cb_draw_signs(done + k, b->signs + k * n, n);
        }
        cb_pass_run(&b->pass, b->signs, BLOCK, NULL, NULL, b->images);
        cb_sum(b->context, b->images, BLOCK * n);
        for (size_t k = 0; k < BLOCK; k++) {
            memcpy(sketch->directions + (done + k) * sketch->slice,
                   b->images + k * n + sketch->first, sketch->slice * sizeof *b->images);
        }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, BLOCK, (int)(done + BLOCK),
                    (int)sketch->slice, 1, b->signs + sketch->first, (int)n, sketch->directions,
                    b->stride, 0, b->small + done * (size_t)b->size, b->size);
    }
    return CB_OK;
}

/* Sums `small`, and replaces it with its Cholesky factor or else with its eigenvectors. */
static cb_status decompose(const builder *b, bool by_cholesky) {
    const size_t size = (size_t)b->size;
    cb_sum(b->context, b->small, size * size);
    lapack_int info = 0;
    if (b->context->rank == 0 && by_cholesky) {
        const double shift = SHIFT * cblas_dasum(b->size, b->small, b->size + 1);
        for (size_t k = 0; k < size; k++) {
            b->small[k * (size + 1)] += shift;
        }
        info = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', b->size, b->small, b->size);
    } else if (b->context->rank == 0) {
        info = cb_eigenpairs(b->small, size, b->values);
    }
    cb_broadcast(b->context, b->small, size * size * sizeof *b->small);
    cb_broadcast(b->context, b->values, size * sizeof *b->values);
    CB_TRY(cb_agree(b->context, cb_lapack_status(b->context, info, "a sketch of H")));
    return cb_stop_if_signalled(b->context);
}

/* Turns B into the eigenvectors of the sketch whose values are above the level. */
static void keep_leading(const builder *b) {
    cb_sketch *sketch = b->sketch;
    const size_t size = (size_t)b->size;
    const double level = fmax(b->values[0], LOWEST_LEVEL * b->values[size - 1]);
    size_t below = 0;
    while (below < size && b->values[below] <= level) {
        below++;
    }
    sketch->count = size - below;
    sketch->norm = sqrt(b->values[size - 1]);
    const double ridge = b->system->ridge;
    for (size_t k = below; k < size; k++) {
        sketch->damping[k - below] = 1 - sqrt((level + ridge) / (b->values[k] + ridge));
        cblas_dscal(b->size, 1 / sqrt(b->values[k]), b->small + k * size, 1);
    }
    for (size_t first = 0; first < sketch->slice; first += CHUNK) {
        const size_t width = cb_smaller(sketch->slice - first, CHUNK);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)sketch->count, (int)width,
                    b->size, 1, b->small + below * size, b->size, sketch->directions + first,
                    b->stride, 0, b->turned, CHUNK);
        for (size_t k = 0; k < sketch->count; k++) {
            memcpy(sketch->directions + k * sketch->slice + first, b->turned + k * CHUNK,
                   width * sizeof *b->turned);
        }
    }
}

static cb_status build(builder *b, cb_pool *pool) {
    const cb_sketch *sketch = b->sketch;
    const size_t size = (size_t)b->size;
    b->pass = cb_pass_take(pool, b->system, BLOCK);
    b->signs = CB_TAKE(pool, double, (BLOCK * sketch->columns));
    b->images = CB_TAKE(pool, double, (BLOCK * sketch->columns));
    b->small = CB_TAKE(pool, double, (size * size));
    b->values = CB_TAKE(pool, double, size);
    b->turned = CB_TAKE(pool, double, (size * CHUNK));
    CB_TRY(cb_pool_agree(b->context, pool, "a sketch of H"));
    CB_TRY(multiply(b));
    CB_TRY(decompose(b, true));
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, b->size,
                (int)sketch->slice, 1, b->small, b->size, sketch->directions, b->stride);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, b->size, (int)sketch->slice, 1,
                sketch->directions, b->stride, 0, b->small, b->size);
    CB_TRY(decompose(b, false));
    keep_leading(b);
    return CB_OK;
}

cb_status cb_sketch_create(cb_context *context, const cb_system *system, size_t size, cb_pool *pool,
                           cb_sketch *sketch) {
    const int64_t n = (int64_t)system->columns;
    const size_t first = (size_t)cb_share_start(n, context->rank, context->ranks);
    const size_t slice = (size_t)cb_share_start(n, context->rank + 1, context->ranks) - first;
    *sketch = (cb_sketch){.columns = system->columns,
                          .outputs = system->outputs,
                          .first = first,
                          .slice = slice,
                          .directions = CB_TAKE(pool, double, (size * slice)),
                          .damping = CB_TAKE(pool, double, size),
                          .parts = CB_TAKE(pool, double, (size * system->outputs))};
    CB_TRY(cb_pool_agree(context, pool, "a sketch of H"));
    builder b = {context, system, sketch, (int)size, .stride = (int)cb_larger(slice, 1)};
    cb_pool own = {0};
    const cb_status status = build(&b, &own);
    cb_pool_release(&own);
    return status;
}

void cb_sketch_apply(const cb_context *context, const cb_sketch *sketch, const double *from,
                     double *to) {
    const size_t n = sketch->columns;
    const int outputs = (int)sketch->outputs;
    const int count = (int)sketch->count;
    const int stride = (int)cb_larger(sketch->slice, 1);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, outputs, (int)sketch->slice, 1,
                sketch->directions, stride, from + sketch->first, (int)n, 0, sketch->parts,
                outputs);
    cb_sum(context, sketch->parts, sketch->count * sketch->outputs);
    for (size_t at = 0; at < sketch->count * sketch->outputs; at++) {
        sketch->parts[at] *= sketch->damping[at / sketch->outputs];
    }
    for (size_t k = 0; k < sketch->outputs; k++) {
        for (size_t j = 0; j < n; j++) {
            const bool is_own = j >= sketch->first && j < sketch->first + sketch->slice;
            to[k * n + j] = is_own ? from[k * n + j] : 0;
        }
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, outputs, (int)sketch->slice, count, -1,
                sketch->parts, outputs, sketch->directions, stride, 1, to + sketch->first, (int)n);
    cb_sum(context, to, sketch->outputs * n); /* exact, since only one rank has each entry */
}
