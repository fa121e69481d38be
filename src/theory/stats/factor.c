/* Cholesky on H is cheap but squares the condition number, so it is believed only where the columns
 * that it keeps are well conditioned and the rows confirm that the others add nothing. Otherwise a
 * Householder QR runs over the shards. */
#include "theory/stats/factor.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"
#include "theory/stats/gram.h"

#include <math.h>
#include <string.h>

/* A unit column this close to the span of the others depends on them. */
static const double DEPENDENT = 1e-11;

/* The least eigenvalue of the scaled H that its rounding leaves good to about nine digits. */
static const double LEAST_TRUSTED = 1e-7;

/* Squared distances below this are lost in the rounding of H. */
static const double LEAST_PIVOT = 1e-10;

/* A dependent column gets at least this pivot from a ridge, lest rounding be divided by nothing. */
static const double LEAST_RIDGE_PIVOT = 1e-6;

enum {
    NULL_PROBES = 4,
    PANEL = 32 /* the block size of the QR */
};

static double inverse_size(const cb_factor *factor, size_t column) {
    return factor->sizes[column] > 0 ? 1 / factor->sizes[column] : 0;
}

void cb_factor_pick(const cb_factor *factor, const double *vector, double *picked) {
    for (size_t k = 0; k < factor->dimension; k++) {
        picked[k] = vector[factor->order[k]] / factor->sizes[factor->order[k]];
    }
}

void cb_factor_whiten(const cb_factor *factor, const double *gradient, double *white) {
    cb_factor_pick(factor, gradient, white);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)factor->dimension,
                factor->r, (int)factor->columns, white, 1);
}

void cb_factor_unwhiten(const cb_factor *factor, double *white, double *vector) {
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)factor->dimension,
                factor->r, (int)factor->columns, white, 1);
    memset(vector, 0, factor->columns * sizeof *vector);
    for (size_t k = 0; k < factor->dimension; k++) {
        vector[factor->order[k]] = white[k] / factor->sizes[factor->order[k]];
    }
}

static void count_from_zero(cb_factor *factor) {
    for (size_t k = 0; k < factor->columns; k++) {
        factor->order[k]--;
    }
}

/* Sets `from_rows` if the columns that it keeps are too ill-conditioned. */
static cb_status factor_gram(cb_context *context, const cb_system *system, const double *gram,
                             cb_factor *factor) {
    const size_t n = factor->columns;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i <= j; i++) {
            factor->r[j * n + i] =
                gram[j * n + i] * inverse_size(factor, i) * inverse_size(factor, j);
        }
    }
    lapack_int kept = 0;
    const lapack_int info = LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', (lapack_int)n, factor->r,
                                           (lapack_int)n, factor->order, &kept, LEAST_PIVOT);
    CB_TRY(cb_lapack_status(context, info > 0 ? 0 : info, "the dimension"));
    count_from_zero(factor);
    factor->dimension = cb_smaller((size_t)kept, (size_t)system->rows);

    double least = 0;
    CB_TRY(cb_lapack_status(context,
                            LAPACKE_dpocon(LAPACK_COL_MAJOR, 'U', (lapack_int)factor->dimension,
                                           factor->r, (lapack_int)n, 1, &least),
                            "the condition number"));
    factor->from_rows = !(least >= LEAST_TRUSTED);
    return CB_OK;
}

/* A random mixture of the dropped columns, less what the factor says the kept ones explain. */
static void draw_null_vector(const cb_factor *factor, uint64_t number, double *scratch,
                             double *vector) {
    const size_t n = factor->columns;
    const size_t d = factor->dimension;
    double *mixture = scratch + d;
    cb_random_gaussians(cb_random_key(0, CB_RANDOM_PROBES, 0), number, mixture, n - d);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)d, (int)(n - d), -1, factor->r + d * n, (int)n,
                mixture, 1, 0, scratch, 1);
    cb_factor_unwhiten(factor, scratch, vector);
    for (size_t k = d; k < n; k++) {
        vector[factor->order[k]] = scratch[k] * inverse_size(factor, (size_t)factor->order[k]);
    }
}

/* Sets `from_rows` unless the dropped columns really are dependent. */
static cb_status check_dropped(cb_context *context, const cb_system *system, cb_factor *factor) {
    const size_t n = factor->columns;
    cb_pool pool = {0};
    const cb_pass pass = cb_pass_take(&pool, system, NULL_PROBES);
    double *vectors = CB_TAKE(&pool, double, (NULL_PROBES * n));
    double *scratch = CB_TAKE(&pool, double, n);
    const cb_status status = cb_pool_agree(context, &pool, "the dimension");
    if (status == CB_OK) {
        for (size_t k = 0; k < NULL_PROBES; k++) {
            draw_null_vector(factor, k, scratch, vectors + k * n);
        }
        double squares = 0;
        cb_pass_run(&pass, vectors, NULL_PROBES, cb_add_squares, &squares, NULL);
        cb_sum(context, &squares, 1);
        const double terms = NULL_PROBES * (double)system->rows * (double)(n - factor->dimension);
        factor->from_rows = cb_any(context, !(sqrt(squares / terms) < DEPENDENT));
    }
    cb_pool_release(&pool);
    return status;
}

typedef struct qr_work {
    double *tile;
    double *block; /* column-major: a tile of rows, or another rank's triangle */
    double *reflectors;
    double *scratch;
} qr_work;

/* Updates R with `rows` more rows, of which the last `triangular` form a triangle. */
static void absorb(cb_factor *factor, const qr_work *work, size_t rows, size_t triangular) {
    const lapack_int n = (lapack_int)factor->columns;
    const lapack_int panel = n < PANEL ? n : PANEL;
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (lapack_int)rows, n, (lapack_int)triangular, panel,
                        factor->r, n, work->block, (lapack_int)rows, work->reflectors, panel,
                        work->scratch);
}

static void triangulate_shard(cb_context *context, const cb_system *system, const qr_work *work,
                              cb_factor *factor) {
    const size_t n = factor->columns;
    memset(factor->r, 0, n * n * sizeof *factor->r);
    for (cb_tiles tiles = cb_shard_tiles(context, system); cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_progress(context, "factoring the rows", tiles.done);
        const double *x = cb_system_tile(system, first, rows, work->tile);
        for (size_t j = 0; j < n; j++) {
            const double scale = inverse_size(factor, j) / sqrt((double)system->rows);
            for (size_t i = 0; i < rows; i++) {
                work->block[j * rows + i] = scale * x[i * n + j];
            }
        }
        absorb(factor, work, rows, 0);
    }
}

/* Up a binary tree, to rank 0. */
static void merge_triangles(const cb_context *context, const qr_work *work, cb_factor *factor) {
    const size_t n = factor->columns;
    for (int gap = 1; gap < context->ranks; gap *= 2) {
        if ((context->rank & gap) != 0) {
            MPI_Send(factor->r, (int)(n * n), MPI_DOUBLE, context->rank - gap, 0, context->comm);
            return;
        }
        if (context->rank + gap < context->ranks) {
            MPI_Recv(work->block, (int)(n * n), MPI_DOUBLE, context->rank + gap, 0, context->comm,
                     MPI_STATUS_IGNORE);
            if (!cb_is_signalled(context)) {
                absorb(factor, work, n, n);
            }
        }
    }
}

static cb_status pivot_triangle(cb_context *context, const cb_system *system, const qr_work *work,
                                cb_factor *factor) {
    const size_t n = factor->columns;
    memset(factor->order, 0, n * sizeof *factor->order);
    CB_TRY(cb_lapack_status(context,
                            LAPACKE_dgeqp3(LAPACK_COL_MAJOR, (lapack_int)n, (lapack_int)n,
                                           factor->r, (lapack_int)n, factor->order, work->scratch),
                            "the dimension"));
    count_from_zero(factor);
    const size_t most = cb_smaller(n, (size_t)system->rows);
    size_t d = 0;
    while (d < most && fabs(factor->r[d * n + d]) >= DEPENDENT) {
        d++;
    }
    factor->dimension = d;
    return CB_OK;
}

static cb_status factor_rows(cb_context *context, const cb_system *system, cb_factor *factor) {
    const size_t n = factor->columns;
    cb_pool pool = {0};
    qr_work work;
    work.tile = CB_TAKE(&pool, double, (CB_TILE_ROWS * n));
    work.block = CB_TAKE(&pool, double, (n > CB_TILE_ROWS ? n : CB_TILE_ROWS) * n);
    work.reflectors = CB_TAKE(&pool, double, (PANEL * n));
    work.scratch = CB_TAKE(&pool, double, (PANEL * n));
    cb_status status = cb_pool_agree(context, &pool, "the QR factorisation");
    if (status == CB_OK) {
        triangulate_shard(context, system, &work, factor);
        status = cb_stop_if_signalled(context);
    }
    if (status == CB_OK) {
        cb_progress(context, "finding the dimension", NAN);
        merge_triangles(context, &work, factor);
        status = cb_stop_if_signalled(context);
    }
    if (status == CB_OK && context->rank == 0) {
        status = pivot_triangle(context, system, &work, factor);
    }
    cb_pool_release(&pool);
    return status;
}

static cb_status share_factor(cb_context *context, cb_status mine, cb_factor *factor) {
    const size_t n = factor->columns;
    CB_TRY(cb_agree(context, mine));
    CB_TRY(cb_stop_if_signalled(context));
    cb_broadcast(context, &factor->dimension, sizeof factor->dimension);
    cb_broadcast(context, &factor->from_rows, sizeof factor->from_rows);
    cb_broadcast(context, factor->order, n * sizeof *factor->order);
    cb_broadcast(context, factor->r, n * n * sizeof *factor->r);
    return CB_OK;
}

cb_status cb_factor_compute(cb_context *context, const cb_system *system, const double *gram,
                            cb_pool *pool, cb_factor *factor) {
    const size_t n = system->columns;
    *factor = (cb_factor){.columns = n};
    factor->order = CB_TAKE(pool, lapack_int, n);
    factor->sizes = CB_TAKE(pool, double, n);
    factor->r = CB_TAKE(pool, double, (n * n));
    CB_TRY(cb_pool_agree(context, pool, "the factor of H"));

    for (size_t j = 0; j < n; j++) {
        factor->sizes[j] = sqrt(gram[j * n + j]);
        factor->non_zero += factor->sizes[j] > 0;
    }

    const cb_status mine = context->rank == 0 ? factor_gram(context, system, gram, factor) : CB_OK;
    CB_TRY(share_factor(context, mine, factor));
    if (!factor->from_rows &&
        factor->dimension < cb_smaller(factor->non_zero, (size_t)system->rows)) {
        CB_TRY(check_dropped(context, system, factor));
    }
    if (factor->from_rows) {
        return share_factor(context, factor_rows(context, system, factor), factor);
    }
    return CB_OK;
}

/* A QR of R over √ridge·I, which unlike a Cholesky of the sum keeps the digits that R has. */
cb_status cb_factor_add_ridge(cb_context *context, const cb_factor *factor, double ridge,
                              cb_pool *pool, cb_factor *ridged) {
    const size_t n = factor->columns;
    *ridged = (cb_factor){.columns = n, .non_zero = n, .dimension = n, .order = factor->order};
    ridged->sizes = CB_TAKE(pool, double, n);
    ridged->r = CB_TAKE(pool, double, (n * n));
    const qr_work work = {.block = CB_TAKE(pool, double, (n * n)),
                          .reflectors = CB_TAKE(pool, double, (PANEL * n)),
                          .scratch = CB_TAKE(pool, double, (PANEL * n))};
    CB_TRY(cb_pool_check(context, pool, "the factor of H with its ridge"));
    for (size_t k = 0; k < n; k++) {
        const double size = factor->sizes[factor->order[k]];
        const double with_ridge = ridged->sizes[factor->order[k]] = hypot(size, sqrt(ridge));
        for (size_t i = 0; i < cb_smaller(k + 1, factor->dimension); i++) {
            ridged->r[k * n + i] = factor->r[k * n + i] * (size / with_ridge);
        }
        work.block[k * n + k] =
            fmax(sqrt(ridge) / with_ridge, k < factor->dimension ? 0 : LEAST_RIDGE_PIVOT);
    }
    absorb(ridged, &work, n, n);
    return CB_OK;
}
