/* LAPACK's dpstrf would do for the Cholesky factor, but it can neither stop nor tell its progress,
 * and its pivots depend on the units of the columns. */
#include "theory/stats/pseudoinverse.h"

#include "base/collective.h"

#include <math.h>
#include <string.h>

enum {
    PANEL = 128,
    LAPACK_BLOCK = 8192, /* what dormrz wants beyond a panel */
    LEAST_NOISY_ORDER = 1000
};

/* Times the order: the share of a diagonal entry that rounding alone can leave of it. */
static const double NOISE = 4 * DBL_EPSILON;

static size_t scratch_size(const cb_pseudoinverse *p) {
    return (PANEL + 2) * cb_larger(p->order, p->width) + LAPACK_BLOCK;
}

cb_pseudoinverse cb_pseudoinverse_take(const cb_context *context, cb_pool *pool, size_t order,
                                       size_t width) {
    cb_pseudoinverse p = {.order = order, .width = width};
    if (context->rank == 0) {
        p.matrix = CB_TAKE(pool, double, (order * order));
        p.pivots = CB_TAKE(pool, size_t, order);
        p.reflectors = CB_TAKE(pool, double, order);
        p.permuted = CB_TAKE(pool, double, (order * width));
        p.scratch = CB_TAKE(pool, double, scratch_size(&p));
    }
    return p;
}

/* While factoring, `scratch` has the diagonal, what is left of it, and the panel's columns of Rᵀ.
 */
enum {
    DIAGONAL,
    LEFT,
    FIRST_IN_PANEL
};

static double *scratch_column(const cb_pseudoinverse *p, size_t k) {
    return p->scratch + k * p->order;
}

/* The entry with the largest share left, or the order if that is only noise. */
static size_t next_pivot(const cb_pseudoinverse *p) {
    const double *diagonal = scratch_column(p, DIAGONAL);
    const double *left = scratch_column(p, LEFT);
    double share = NOISE * (double)cb_larger(p->order, LEAST_NOISY_ORDER);
    size_t best = p->order;
    for (size_t i = p->rank; i < p->order; i++) {
        if (diagonal[i] > 0 && left[i] > share * diagonal[i]) {
            share = left[i] / diagonal[i];
            best = i;
        }
    }
    return best;
}

/* Brings entry `to` to the front of the rest, in a panel that began at `first`. */
static void exchange(const cb_pseudoinverse *p, size_t first, size_t to) {
    const size_t n = p->order;
    const size_t j = p->rank;
    double *a = p->matrix;
    const size_t pivot = p->pivots[to];
    p->pivots[to] = p->pivots[j];
    p->pivots[j] = pivot;
    cblas_dswap((int)(FIRST_IN_PANEL + j - first), p->scratch + j, (int)n, p->scratch + to, (int)n);
    cblas_dswap((int)first, a + j * n, 1, a + to * n, 1);
    cblas_dswap((int)(to - j - 1), a + j * n + j + 1, 1, a + (j + 1) * n + to, (int)n);
    cblas_dswap((int)(n - to - 1), a + j * n + to + 1, 1, a + to * n + to + 1, 1);
}

static void eliminate(cb_pseudoinverse *p, size_t first) {
    const size_t n = p->order;
    const size_t j = p->rank++;
    double *left = scratch_column(p, LEFT);
    const double *panel = scratch_column(p, FIRST_IN_PANEL);
    double *column = scratch_column(p, FIRST_IN_PANEL + j - first);
    memcpy(column + j, p->matrix + j * n + j, (n - j) * sizeof *column);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)(n - j), (int)(j - first), -1, panel + j, (int)n,
                panel + j, (int)n, 1, column + j, 1);
    const double root = column[j] = sqrt(left[j]);
    for (size_t i = j + 1; i < n; i++) {
        column[i] /= root;
        left[i] -= column[i] * column[i];
    }
}

/* Returns whether there may be more to factor. */
static bool factor_panel(cb_pseudoinverse *p) {
    const size_t n = p->order;
    const size_t first = p->rank;
    for (size_t pivot = 0; p->rank < first + PANEL && (pivot = next_pivot(p)) < n;) {
        if (pivot != p->rank) {
            exchange(p, first, pivot);
        }
        eliminate(p, first);
    }
    const double *panel = scratch_column(p, FIRST_IN_PANEL);
    for (size_t i = first; i < n; i++) {
        cblas_dcopy((int)(cb_smaller(i + 1, p->rank) - first), panel + i, (int)n,
                    p->matrix + i * n + first, 1);
    }
    if (p->rank < first + PANEL || p->rank == n) {
        return false;
    }
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)(n - p->rank), PANEL, -1,
                panel + p->rank, (int)n, 1, p->matrix + p->rank * (n + 1), (int)n);
    return true;
}

cb_status cb_pseudoinverse_factor(cb_context *context, double shift, cb_pseudoinverse *inverse) {
    const size_t n = inverse->order;
    const bool holds = context->rank == 0;
    for (size_t i = 0; holds && i < n; i++) {
        inverse->pivots[i] = i;
        scratch_column(inverse, DIAGONAL)[i] = scratch_column(inverse, LEFT)[i] =
            inverse->matrix[i * (n + 1)] + shift;
    }
    do {
        cb_progress(context, "factoring the Gram matrix",
                    1 - pow(1 - (double)inverse->rank / (double)n, 3));
        CB_TRY(cb_stop_if_signalled(context));
    } while (cb_any(context, holds && factor_panel(inverse)));
    lapack_int info = 0;
    if (holds && inverse->rank < n) {
        cb_progress(context, "finding the null space", NAN);
        info = LAPACKE_dtzrzf_work(LAPACK_COL_MAJOR, (lapack_int)inverse->rank, (lapack_int)n,
                                   inverse->matrix, (lapack_int)n, inverse->reflectors,
                                   inverse->scratch, (lapack_int)scratch_size(inverse));
    }
    cb_broadcast(context, &inverse->rank, sizeof inverse->rank);
    return cb_agree(context, cb_lapack_status(context, info, "the null space"));
}

static void rotate(const cb_pseudoinverse *p, char transposed) {
    const lapack_int n = (lapack_int)p->order;
    const lapack_int rank = (lapack_int)p->rank;
    if (rank < n) {
        LAPACKE_dormrz_work(LAPACK_COL_MAJOR, 'L', transposed, n, (lapack_int)p->width, rank,
                            n - rank, p->matrix, n, p->reflectors, p->permuted, n, p->scratch,
                            (lapack_int)scratch_size(p));
    }
}

static void apply(const cb_pseudoinverse *p, double *vectors) {
    const size_t n = p->order;
    for (size_t at = 0; at < p->width * n; at++) {
        p->permuted[at] = vectors[at - at % n + p->pivots[at % n]];
    }
    rotate(p, 'N');
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', (lapack_int)p->rank, (lapack_int)p->width, p->matrix,
                        (lapack_int)n, p->permuted, (lapack_int)n);
    for (size_t k = 0; k < p->width; k++) {
        memset(p->permuted + k * n + p->rank, 0, (n - p->rank) * sizeof *p->permuted);
    }
    rotate(p, 'T');
    for (size_t at = 0; at < p->width * n; at++) {
        vectors[at - at % n + p->pivots[at % n]] = p->permuted[at];
    }
}

void cb_pseudoinverse_apply(const cb_context *context, const cb_pseudoinverse *inverse,
                            double *vectors) {
    if (context->rank == 0) {
        apply(inverse, vectors);
    }
    cb_broadcast(context, vectors, inverse->width * inverse->order * sizeof *vectors);
}
