#include "theory/predictor/frame.h"

#include "base/collective.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* Eigenvalues this close count as one. */
static const double TIED = 1e-8;

/* Rounding alone picks the eigenvectors of a repeated eigenvalue, and predictions would follow it.
 * This picks those that also diagonalise a fixed diagonal matrix with distinct entries. */
static cb_status settle_tie(cb_context *context, const double *given, size_t count, size_t n,
                            double *axes) {
    cb_pool pool = {0};
    double *turn = CB_TAKE(&pool, double, (count * count));
    double *values = CB_TAKE(&pool, double, count);
    cb_status status = cb_pool_check(context, &pool, "the eigenvectors");
    if (status == CB_OK) {
        for (size_t j = 0; j < n; j++) {
            cblas_dscal((int)count, cb_uniform(cb_philox(0, j, 0).low), axes + j, (int)n);
        }
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)count, (int)n, 1, axes, (int)n, 0,
                    turn, (int)count);
        status = cb_lapack_status(context, cb_eigenpairs(turn, count, values), "the eigenvectors");
    }
    if (status == CB_OK) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, (int)n, (int)count, 1,
                    turn, (int)count, given, (int)n, 0, axes, (int)n);
    }
    cb_pool_release(&pool);
    return status;
}

static cb_status choose_axes(cb_context *context, const cb_frame *frame) {
    const size_t n = frame->system->columns;
    const double *basis = frame->stats->basis;
    memcpy(frame->axes, basis, frame->dimension * n * sizeof *frame->axes);
    for (size_t first = 0, end = 1; first < frame->dimension; first = end++) {
        while (end < frame->dimension && frame->lambda[end] > (1 - TIED) * frame->lambda[first]) {
            end++;
        }
        if (end - first > 1) {
            CB_TRY(settle_tie(context, basis + first * n, end - first, n, frame->axes + first * n));
        }
    }
    return CB_OK;
}

cb_status cb_frame_open(cb_context *context, const cb_system *system, const cb_stats *stats,
                        cb_sampling sampling, cb_pool *pool, cb_frame *frame) {
    const size_t n = system->columns;
    const size_t d = stats->dimension;
    *frame = (cb_frame){.system = system, .stats = stats, .sampling = sampling, .dimension = d};
    frame->lambda = CB_TAKE(pool, double, d);
    frame->axes = CB_TAKE(pool, double, (d * n));
    frame->tile = CB_TAKE(pool, double, (CB_FRAME_ROWS * n));
    CB_TRY(cb_pool_agree(context, pool, "the predictor"));
    for (size_t j = 0; j < d; j++) {
        frame->lambda[j] = stats->eigenvalues[j] / stats->lambda_max;
    }
    CB_TRY(cb_agree(context, context->rank == 0 ? choose_axes(context, frame) : CB_OK));
    cb_broadcast(context, frame->axes, d * n * sizeof *frame->axes);
    return CB_OK;
}

void cb_frame_rotate(const cb_frame *frame, const double *x, size_t rows, double *z) {
    const int n = (int)frame->system->columns;
    const int d = (int)frame->dimension;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, d, n,
                1 / sqrt(frame->stats->lambda_max), x, n, frame->axes, n, 0, z, d);
}

double cb_frame_weight(const cb_frame *frame, size_t row) {
    const double uniform = 1 / (double)frame->system->rows;
    if (frame->sampling != CB_SAMPLING_ROW_NORM) {
        return uniform;
    }
    const double norm2 = frame->system->norms2[row];
    return norm2 > 0 ? uniform * frame->stats->mean_norm2 / norm2 : 0;
}
