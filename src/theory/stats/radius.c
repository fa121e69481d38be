/* R², the largest eigenvalue of the mean of ‖x‖² xxᵀ against H. A search or the matrices only give
 * its direction. Its value is a Rayleigh quotient over the rows, which squares their error. */
#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"
#include "theory/lobpcg.h"
#include "theory/stats/gram.h"
#include "theory/stats/parts.h"

#include <math.h>
#include <string.h>

static const char TASK[] = "measuring the radius";

static const double SEARCH_TOLERANCE = 1e-7;

enum {
    LEAST_SEARCH_STEPS = 60 /* fewer are seldom enough */
};

typedef struct search {
    cb_context *context;
    const cb_factor *factor;
    cb_pass pass;
    double *vector;
    double *image;
} search;

static void weigh_by_norm(void *user, const cb_products *products) {
    const double *norms2 = ((const search *)user)->pass.system->norms2 + products->first;
    for (size_t i = 0; i < products->rows; i++) {
        products->values[i] *= norms2[i];
    }
}

static void apply_moment(void *user, const double *white, double *image) {
    search *s = user;
    memcpy(image, white, s->factor->dimension * sizeof *image);
    cb_factor_unwhiten(s->factor, image, s->vector);
    cb_pass_run(&s->pass, s->vector, 1, weigh_by_norm, s, s->image);
    cb_sum(s->context, s->image, s->factor->columns);
    cb_factor_whiten(s->factor, s->image, image);
}

/* About how many products with the rows cost as much as the matrix does. */
static int affordable_steps(const cb_context *context, const cb_system *system) {
    const cb_row_type type = system->stored.type;
    int steps = (int)(system->columns / (type == CB_ROWS_BYTE || type == CB_ROWS_SPARSE ? 8 : 32));
    cb_allreduce(context, &steps, 1, MPI_INT, MPI_MIN);
    return steps;
}

cb_status cb_radius_search(cb_context *context, const cb_system *system, const cb_factor *factor,
                           double *direction, bool *found) {
    const size_t d = factor->dimension;
    const int steps = affordable_steps(context, system);
    *found = false;
    if (steps < LEAST_SEARCH_STEPS || factor->from_rows) {
        return CB_OK;
    }
    cb_pool pool = {0};
    search s = {context, factor, cb_pass_take(&pool, system, 1), direction, NULL};
    s.image = CB_TAKE(&pool, double, factor->columns);
    double *white = CB_TAKE(&pool, double, (1 + CB_LOBPCG_VECTORS) * d);
    const cb_status status = cb_pool_agree(context, &pool, "the radius");
    if (status == CB_OK) {
        const cb_lobpcg solver = {.length = d,
                                  .apply = apply_moment,
                                  .user = &s,
                                  .context = context,
                                  .is_collective = true,
                                  .task = TASK,
                                  .tolerance = SEARCH_TOLERANCE,
                                  .most_steps = steps,
                                  .scratch = white + d};
        cb_random_gaussians(cb_random_key(0, CB_RANDOM_LANCZOS, 2), 0, white, d);
        *found = cb_lobpcg_solve(&solver, white).converged;
        cb_factor_unwhiten(factor, white, direction);
    }
    cb_pool_release(&pool);
    return status == CB_OK ? cb_stop_if_signalled(context) : status;
}

/* Whitens each row before it is squared, as an ill-conditioned system needs. */
static cb_status whitened_moment(cb_context *context, const cb_system *system,
                                 const cb_factor *factor, double *tile, double *moment) {
    const size_t n = factor->columns;
    const size_t d = factor->dimension;
    double *white = tile + CB_TILE_ROWS * n;
    for (cb_tiles tiles = cb_shard_tiles(context, system); cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_progress(context, TASK, tiles.done);
        const double *x = cb_system_tile(system, first, rows, tile);
        for (size_t i = 0; i < rows; i++) {
            cb_factor_pick(factor, x + i * n, white + i * d);
            cblas_dscal((int)d, sqrt(system->norms2[first + i]), white + i * d, 1);
        }
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, (int)d,
                    (int)rows, 1, factor->r, (int)n, white, (int)d);
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, (int)d, (int)rows,
                    1 / (double)system->rows, white, (int)d, 1, moment, (int)d);
    }
    cb_sum(context, moment, d * d);
    return cb_stop_if_signalled(context);
}

cb_status cb_radius_moment(cb_context *context, const cb_system *system, const cb_factor *factor,
                           double *moment) {
    if (!factor->from_rows) {
        return cb_gram(context, system, system->norms2, TASK, moment);
    }
    cb_pool pool = {0};
    double *tiles = CB_TAKE(&pool, double, (CB_TILE_ROWS * (factor->columns + factor->dimension)));
    cb_status status = cb_pool_agree(context, &pool, "a tile of rows");
    if (status == CB_OK) {
        status = whitened_moment(context, system, factor, tiles, moment);
    }
    cb_pool_release(&pool);
    return status;
}

static void whiten(const cb_factor *factor, const double *moment, double *white) {
    const size_t n = factor->columns;
    const size_t d = factor->dimension;
    for (size_t j = 0; j < d; j++) {
        for (size_t i = 0; i <= j; i++) {
            const size_t a = (size_t)factor->order[i];
            const size_t b = (size_t)factor->order[j];
            white[j * d + i] =
                moment[a < b ? b * n + a : a * n + b] / factor->sizes[a] / factor->sizes[b];
        }
    }
    LAPACKE_dsygst_work(LAPACK_COL_MAJOR, 1, 'U', (lapack_int)d, white, (lapack_int)d, factor->r,
                        (lapack_int)n);
}

cb_status cb_radius_direction(cb_context *context, const cb_factor *factor, double *moment,
                              double *direction) {
    const size_t d = factor->dimension;
    cb_pool pool = {0};
    double *white = factor->from_rows ? moment : CB_TAKE(&pool, double, (d * d));
    double *values = CB_TAKE(&pool, double, d);
    double *vector = CB_TAKE(&pool, double, d);
    cb_status status = cb_pool_check(context, &pool, "the radius");
    if (status == CB_OK && !factor->from_rows) {
        whiten(factor, moment, white);
    }
    if (status == CB_OK && !cb_is_signalled(context)) {
        status =
            cb_lapack_status(context, cb_top_eigenpair(white, d, values, vector), "the radius");
    }
    if (status == CB_OK) {
        cb_factor_unwhiten(factor, vector, direction);
    }
    cb_pool_release(&pool);
    return status;
}

typedef struct quotient {
    const double *norms2;
    double sums[2]; /* with the weight ‖x‖², and without */
} quotient;

static void add_to_quotient(void *user, const cb_products *products) {
    quotient *q = user;
    double weighted = 0;
    double plain = 0;
    for (size_t i = 0; i < products->rows; i++) {
        const double square = products->values[i] * products->values[i];
        weighted += q->norms2[products->first + i] * square;
        plain += square;
    }
    q->sums[0] += weighted;
    q->sums[1] += plain;
}

cb_status cb_radius_along(cb_context *context, const cb_system *system, const double *direction,
                          double *radius2) {
    cb_pool pool = {0};
    const cb_pass pass = cb_pass_take(&pool, system, 1);
    const cb_status status = cb_pool_agree(context, &pool, "a tile of rows");
    if (status == CB_OK) {
        quotient q = {.norms2 = system->norms2};
        cb_pass_run(&pass, direction, 1, add_to_quotient, &q, NULL);
        cb_sum(context, q.sums, 2);
        *radius2 = q.sums[0] / q.sums[1];
    }
    cb_pool_release(&pool);
    return status;
}
