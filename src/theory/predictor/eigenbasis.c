#include "theory/predictor/eigenbasis.h"

#include "base/collective.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* Eigenvalues this close count as one. */
static const double TIED = 1e-8;

/* The least λ_min/λ₁ at which a float's rounding stays below a hundredth of a row's part along the
 * slowest axis. That error is random, so the moments get only its square. */
static const double LEAST_FOR_SINGLE = 1e-10;

enum {
    LEAST_SINGLE_DIMENSION = 256 /* smaller systems have little time to save */
};

/* Rounding alone picks the eigenvectors of a repeated eigenvalue, and predictions would follow it.
 * This picks those that also diagonalise a fixed diagonal matrix with distinct entries. */
static cb_status break_tie(cb_context *context, const double *given, size_t count, size_t n,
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

static cb_status choose_axes(cb_context *context, const cb_eigenbasis *eigenbasis) {
    const size_t n = eigenbasis->system->columns;
    const double *basis = eigenbasis->stats->basis;
    const double *lambda = eigenbasis->stats->eigenvalues;
    memcpy(eigenbasis->axes, basis, eigenbasis->dimension * n * sizeof *eigenbasis->axes);
    for (size_t first = 0, end = 1; first < eigenbasis->dimension; first = end++) {
        while (end < eigenbasis->dimension && lambda[end] > (1 - TIED) * lambda[first]) {
            end++;
        }
        if (end - first > 1 && !cb_is_signalled(context)) {
            CB_TRY(break_tie(context, basis + first * n, end - first, n,
                             eigenbasis->axes + first * n));
        }
    }
    for (size_t j = 0; j < cb_eigenvector_of(eigenbasis, j); j++) {
        cblas_dswap((int)n, eigenbasis->axes + j * n, 1,
                    eigenbasis->axes + cb_eigenvector_of(eigenbasis, j) * n, 1);
    }
    return CB_OK;
}

static void scale_spectrum(const double *eigenvalues, const cb_preconditioner *preconditioner,
                           cb_eigenbasis *eigenbasis) {
    size_t scaled = 0;
    if (preconditioner != NULL) {
        scaled = eigenbasis->system->bins.count > 0 ? eigenbasis->dimension : preconditioner->count;
    }
    eigenbasis->is_reversed = scaled > 0 && preconditioner->power > 1;
    double last = 1;
    for (size_t j = 0; j < eigenbasis->dimension; j++) {
        const size_t k = cb_eigenvector_of(eigenbasis, j);
        eigenbasis->factors[j] = k < scaled ? preconditioner->factors[k] : 1;
        const double curvature = eigenvalues[k] + eigenbasis->system->ridge;
        const double lambda = curvature * eigenbasis->factors[j];
        eigenbasis->unit = j == 0 ? lambda : eigenbasis->unit;
        /* Rounding must not reorder those that the preconditioner makes equal. */
        eigenbasis->lambda[j] = last = fmin(last, lambda / eigenbasis->unit);
        eigenbasis->row_lambda[j] = last * (eigenvalues[k] / curvature);
    }
}

bool cb_suits_single(const cb_stats *stats) {
    const size_t d = stats->dimension;
    return d >= LEAST_SINGLE_DIMENSION &&
           stats->eigenvalues[d - 1] >= LEAST_FOR_SINGLE * stats->eigenvalues[0];
}

/* Rows are loaded over the root of their own λ₁, so that no units reach a float. */
static cb_status prepare_rotation(cb_context *context, cb_pool *pool, cb_eigenbasis *eigenbasis) {
    const size_t n = eigenbasis->system->columns;
    const double least =
        fmin(eigenbasis->row_lambda[0], eigenbasis->row_lambda[eigenbasis->dimension - 1]);
    const bool is_single =
        cb_suits_single(eigenbasis->stats) && !cb_any(context, least < LEAST_FOR_SINGLE);
    eigenbasis->is_single = is_single;
    eigenbasis->rotation = cb_reals_take(pool, is_single, eigenbasis->dimension * n);
    eigenbasis->tile = cb_reals_take(pool, is_single, CB_ROTATED_ROWS * n);
    eigenbasis->row = CB_TAKE(pool, double, n);
    CB_TRY(cb_pool_agree(context, pool, "the predictor"));
    const double ratio = eigenbasis->stats->eigenvalues[0] / eigenbasis->unit;
    for (size_t j = 0; j < eigenbasis->dimension; j++) {
        cb_reals_set(cb_reals_at(eigenbasis->rotation, j * n), sqrt(eigenbasis->factors[j] * ratio),
                     eigenbasis->axes + j * n, n);
    }
    return CB_OK;
}

cb_status cb_eigenbasis_open(cb_context *context, const cb_system *system, const cb_stats *stats,
                             cb_sampling sampling, const cb_preconditioner *preconditioner,
                             cb_pool *pool, cb_eigenbasis *eigenbasis) {
    const bool endless = system->bins.count > 0;
    const size_t n = endless ? 0 : system->columns;
    const size_t d = endless ? system->bins.count : stats->dimension;
    *eigenbasis =
        (cb_eigenbasis){.system = system, .stats = stats, .sampling = sampling, .dimension = d};
    eigenbasis->lambda = CB_TAKE(pool, double, d);
    eigenbasis->row_lambda = CB_TAKE(pool, double, d);
    eigenbasis->factors = CB_TAKE(pool, double, d);
    eigenbasis->axes = CB_TAKE(pool, double, (d * n));
    CB_TRY(cb_pool_agree(context, pool, "the predictor"));
    scale_spectrum(endless ? system->bins.eigenvalues : stats->eigenvalues, preconditioner,
                   eigenbasis);
    CB_TRY(cb_agree(context,
                    context->rank == 0 && !endless ? choose_axes(context, eigenbasis) : CB_OK));
    CB_TRY(cb_stop_if_signalled(context));
    cb_broadcast(context, eigenbasis->axes, d * n * sizeof *eigenbasis->axes);
    return endless ? CB_OK : prepare_rotation(context, pool, eigenbasis);
}

void cb_eigenbasis_load(const cb_eigenbasis *eigenbasis, const cb_system *system, size_t row,
                        double scale, size_t place) {
    const size_t n = system->columns;
    cb_reals_set(cb_reals_at(eigenbasis->tile, place * n),
                 scale / sqrt(eigenbasis->stats->eigenvalues[0]),
                 cb_system_tile(system, row, 1, eigenbasis->row), n);
}

void cb_eigenbasis_rotate(const cb_eigenbasis *eigenbasis, size_t rows, cb_reals z) {
    const size_t n = eigenbasis->system->columns;
    cb_reals_multiply(eigenbasis->tile, rows, n, eigenbasis->rotation, eigenbasis->dimension, n, z);
}

double cb_eigenbasis_weight(const cb_eigenbasis *eigenbasis, size_t row) {
    const double uniform = 1 / (double)eigenbasis->system->rows;
    if (eigenbasis->sampling != CB_SAMPLING_ROW_NORM) {
        return uniform;
    }
    const double norm2 = eigenbasis->system->norms2[row];
    return norm2 > 0 ? uniform * eigenbasis->stats->mean_norm2 / norm2 : 0;
}
