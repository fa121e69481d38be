/* P is a continuous function of H: an eigenvalue that ties with the cut gets the factor 1, so it
 * does not matter which of its eigenvectors were found. */
#include "theory/preconditioner.h"

#include "base/capacity.h"
#include "base/collective.h"
#include "data/limits.h"
#include "data/pass.h"
#include "theory/algebra.h"
#include "theory/lanczos.h"
#include "theory/preconditioned_moments.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    DENSE_BLOCK = 8, /* vectors that share a pass for little more than the cost of one */
    SPARSE_BLOCK = 2,
    LEAST_FOR_GEMM = 4 /* gradients that repay its packing of the directions */
};

/* Of the eigenvectors' residuals against the cut, and so about the error of PH. */
static const double TOLERANCE = 1e-11;

/* Eigenvalues this close may be copies of one. */
static const double TIE = 1e-9;

/* Pg keeps about 2⁻⁵² of g along a damped direction, which must stay small against its factor. */
static const double LEAST_FACTOR = 1e-14;

cb_status cb_preconditioner_check(cb_context *context, const cb_system *system,
                                  const cb_stats *stats, const cb_method *method) {
    const bool forms_h = stats != NULL ? stats->exact : system->columns <= CB_MOST_EXACT_COLUMNS;
    if (method->power > 0 && !forms_h) {
        return cb_fail(
            context, CB_ERROR_INPUT,
            "%s: power needs every eigenvector of H, which is not formed for %zu columns "
            "(more than %d); top=K works on any width",
            method->label, system->columns, CB_MOST_EXACT_COLUMNS);
    }
    const bool knows_rank = stats != NULL && stats->exact;
    const size_t most =
        knows_rank ? stats->dimension : cb_smaller((size_t)system->rows, system->columns);
    if (method->top > 0 && (size_t)method->top >= most) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: top must be below the dimension, the rank of X, which is %s%zu",
                       method->label, knows_rank ? "" : "at most ", most);
    }
    return CB_OK;
}

/* Sets the factors of the leading `eigenvalues` of H, by those of H + ridge. `cut` is eigenvalue
 * top + 1 of H. */
static cb_status set_factors(cb_context *context, const cb_method *method,
                             const double *eigenvalues, size_t count, double cut, double ridge,
                             cb_preconditioner *p) {
    const double first = eigenvalues[0] + ridge;
    cut += ridge;
    if (p->top > 0 && cut < LEAST_FACTOR * first) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: eigenvalue %" PRId64
                       " is only %.2g of the first, so rounding would undo the "
                       "damping; lower top, or bring the columns to like scales",
                       method->label, p->top + 1, cut / first);
    }
    p->factors = CB_TAKE(&p->pool, double, count);
    CB_TRY(cb_pool_agree(context, &p->pool, "the preconditioner"));
    for (size_t j = 0; j < count; j++) {
        const double own = eigenvalues[j] + ridge;
        p->factors[j] = p->top > 0 ? fmin(1, cut / own) : pow(own / first, -p->power);
    }
    cb_broadcast(context, p->factors, count * sizeof *p->factors);
    if (!(p->factors[count - 1] * (eigenvalues[count - 1] + ridge) <=
          CB_MAX_MAGNITUDE * CB_MAX_MAGNITUDE)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: this power takes the rows out of the range of doubles; lower it",
                       method->label);
    }
    return CB_OK;
}

/* Eigenvalue `place` + 1 of an endless stream, taking a bin's eigenvalues to fall geometrically. */
static double eigenvalue_in_bins(const cb_bins *bins, double place) {
    size_t k = 0;
    for (; place >= bins->sizes[k]; k++) {
        place -= bins->sizes[k];
    }
    const double share = bins->sizes[k] > 1 ? place / (bins->sizes[k] - 1) : 0;
    return bins->eigenvalues[k] * exp(bins->widths[k] * (0.5 - share));
}

static cb_status create_for_bins(cb_context *context, const cb_system *system,
                                 const cb_method *method, cb_preconditioner *p) {
    const cb_bins *bins = &system->bins;
    double cut = eigenvalue_in_bins(bins, (double)p->top);
    cb_broadcast(context, &cut, sizeof cut);
    CB_TRY(set_factors(context, method, bins->eigenvalues, bins->count, cut, system->ridge, p));
    p->moments = cb_preconditioned_bin_moments(bins, p->factors, system->ridge);
    cb_broadcast(context, &p->moments, sizeof p->moments);
    return CB_OK;
}

typedef struct product {
    cb_pass pass;
    size_t block;
} product;

static void apply_h(void *user, const double *vectors, double *images) {
    const product *h = user;
    cb_pass_run(&h->pass, vectors, h->block, NULL, NULL, images);
}

/* Whether `copies` of the values above the cut are alike. */
static bool has_copies(const double *values, size_t top, size_t copies) {
    for (size_t j = 0; j + copies <= top && values[j] > values[top] * (1 + TOLERANCE); j++) {
        if (values[j] <= values[j + copies - 1] * (1 + TIE) &&
            values[j] >= CB_LANCZOS_RESOLUTION * values[0]) {
            return true;
        }
    }
    return false;
}

/* A block shows at most its own size in copies of an eigenvalue. Where it shows as many, there may
 * be more, and a larger block must look again. */
static cb_status find_leading(cb_context *context, const cb_system *system, const cb_stats *stats,
                              size_t top, double *values, double *vectors) {
    product h = {.block = system->stored.type == CB_ROWS_SPARSE ? SPARSE_BLOCK : DENSE_BLOCK};
    for (bool converged = false;; h.block = cb_smaller(4 * h.block, top + 1)) {
        const cb_lanczos problem = {.length = system->columns,
                                    .wanted = top + 1,
                                    .block = h.block,
                                    .apply = apply_h,
                                    .user = &h,
                                    .scale = stats->lambda_max,
                                    .tolerance = TOLERANCE,
                                    .task = "finding the leading eigenvectors"};
        cb_pool pool = {0};
        h.pass = cb_pass_take(&pool, system, h.block);
        cb_status status = cb_pool_agree(context, &pool, "a tile of rows");
        if (status == CB_OK) {
            status = cb_lanczos_solve(context, &problem, values, vectors, &converged);
        }
        cb_pool_release(&pool);
        CB_TRY(status);
        if (!converged) {
            cb_warn(
                context, "top_unconverged",
                "the %zu leading eigenvalues lie so close to the next that Lanczos did not settle "
                "their directions; top=%zu damps those it found, which may differ between numbers "
                "of ranks",
                top, top);
        }
        if (!converged || !has_copies(values, top, h.block)) {
            return CB_OK;
        }
    }
}

static cb_status find_wide(cb_context *context, const cb_system *system, const cb_stats *stats,
                           const cb_method *method, cb_preconditioner *p,
                           const double **eigenvalues) {
    const size_t top = (size_t)p->top;
    const size_t entries = (top + 1) * system->columns;
    CB_TRY(
        cb_check_capacity(context, (double)entries * sizeof(double), "the leading eigenvectors"));
    double *values = CB_TAKE(&p->pool, double, top + 1);
    double *vectors = CB_TAKE(&p->pool, double, entries);
    CB_TRY(cb_pool_agree(context, &p->pool, "the leading eigenvectors"));
    memset(vectors, 0,
           entries * sizeof *vectors); /* so that the next check of the memory counts them */
    CB_TRY(find_leading(context, system, stats, top, values, vectors));
    size_t rank = 1;
    while (rank <= top && values[rank] >= CB_LANCZOS_RESOLUTION * values[0]) {
        rank++;
    }
    if (rank <= top) {
        return cb_fail(
            context, CB_ERROR_INPUT,
            "%s: top must be below the dimension, the rank of X, which is %zu: no further "
            "eigenvalue reaches %g of the first",
            method->label, rank, CB_LANCZOS_RESOLUTION);
    }
    p->directions = vectors;
    *eigenvalues = values;
    return CB_OK;
}

cb_status cb_preconditioner_create(cb_context *context, const cb_system *system,
                                   const cb_stats *stats, cb_sampling sampling,
                                   const cb_method *method, cb_preconditioner *preconditioner) {
    cb_preconditioner *p = preconditioner;
    *p =
        (cb_preconditioner){.top = method->top, .power = method->power, .directions = stats->basis};
    CB_TRY(cb_preconditioner_check(context, system, stats, method));
    if (system->bins.count > 0) {
        return create_for_bins(context, system, method, p);
    }
    if (!cb_is_preconditioned(method)) {
        p->moments = cb_moments_under(stats, sampling);
        return CB_OK;
    }
    const double *eigenvalues = stats->eigenvalues;
    if (!stats->exact) {
        CB_TRY(find_wide(context, system, stats, method, p, &eigenvalues));
    }
    p->count = p->top > 0 ? (size_t)p->top : stats->dimension;
    CB_TRY(
        set_factors(context, method, eigenvalues, p->count, eigenvalues[p->top], system->ridge, p));
    const cb_scaled_directions scaled = {p->count, p->directions, p->factors, eigenvalues};
    return cb_preconditioned_moments(context, system, stats, sampling, &scaled, &p->moments);
}

static void scale_parts(const cb_preconditioner *p, size_t count, double *parts) {
    for (size_t v = 0; v < count; v++) {
        for (size_t j = 0; j < p->count; j++) {
            parts[v * p->count + j] *= p->factors[j] - 1;
        }
    }
}

void cb_precondition(const cb_preconditioner *preconditioner, size_t columns, double *gradients,
                     size_t count, size_t spacing, double *scratch) {
    const int k = (int)preconditioner->count;
    const int n = (int)columns;
    const double *directions = preconditioner->directions;
    if (count >= LEAST_FOR_GEMM && k > 0) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, k, n, 1, gradients,
                    (int)spacing, directions, n, 0, scratch, k);
        scale_parts(preconditioner, count, scratch);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, n, k, 1, scratch, k,
                    directions, n, 1, gradients, (int)spacing);
        return;
    }
    for (size_t v = 0; v < count; v++) {
        double *gradient = gradients + v * spacing;
        /* Some BLAS multiply the old contents by a beta of 0, and so keep a NaN. */
        memset(scratch, 0, preconditioner->count * sizeof *scratch);
        cblas_dgemv(CblasRowMajor, CblasNoTrans, k, n, 1, directions, n, gradient, 1, 1, scratch,
                    1);
        scale_parts(preconditioner, 1, scratch);
        cblas_dgemv(CblasRowMajor, CblasTrans, k, n, 1, directions, n, scratch, 1, 1, gradient, 1);
    }
}
