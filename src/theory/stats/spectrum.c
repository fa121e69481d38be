/* The eigenvalues of H, small ones too. Each of three methods is several times slower than the one
 * before it, and keeps its digits over a wider spread. */
#include "theory/stats/parts.h"

#include <string.h>

/* The least λ_min/λ₁ at which each method still gives λ_min to six digits. */
static const double LEAST_FOR_EIGENSOLVER = 1e-10;
static const double LEAST_FOR_SVD = 1e-20;

enum {
    SMALL_DIMENSION = 100 /* even Jacobi's method takes no time here */
};

/* H without its zero columns. */
typedef struct problem {
    const cb_factor *factor;
    size_t width;   /* the non-zero columns */
    size_t *column; /* of X, for each of them */
    size_t *place;  /* among them, for each column of X */
    double *values;
    double *vectors; /* dimension × width */
    double *root;    /* dimension × width: a matrix whose Gram matrix is H */
    double *scratch; /* dimension × dimension */
} problem;

static bool spread_within(const problem *p, double least) {
    return p->values[p->factor->dimension - 1] >= least * p->values[0];
}

/* Of −H, so that the largest come first. */
static lapack_int by_eigensolver(const problem *p, const double *gram) {
    const size_t d = p->width;
    for (size_t j = 0; j < d; j++) {
        for (size_t i = 0; i <= j; i++) {
            p->vectors[i * d + j] = -gram[p->column[j] * p->factor->columns + p->column[i]];
        }
    }
    const lapack_int info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (lapack_int)d, p->vectors,
                                           (lapack_int)d, p->values);
    cblas_dscal((int)d, -1, p->values, 1);
    return info;
}

static void form_root(const problem *p) {
    const cb_factor *factor = p->factor;
    memset(p->root, 0, factor->dimension * p->width * sizeof *p->root);
    for (size_t k = 0; k < factor->columns; k++) {
        const size_t column = (size_t)factor->order[k];
        const double size = factor->sizes[column];
        for (size_t i = 0; size > 0 && i < cb_smaller(k + 1, factor->dimension); i++) {
            p->root[i * p->width + p->place[column]] = factor->r[k * factor->columns + i] * size;
        }
    }
}

/* Preconditioned Jacobi's accuracy does not depend on the scales of the columns. */
static lapack_int by_singular_values(const problem *p, bool jacobi) {
    const lapack_int d = (lapack_int)p->factor->dimension;
    const lapack_int width = (lapack_int)p->width;
    double report[7];
    lapack_int counts[3];
    form_root(p);
    const lapack_int info =
        jacobi ? LAPACKE_dgejsv(LAPACK_COL_MAJOR, 'F', 'U', 'N', 'N', 'N', 'N', width, d, p->root,
                                width, p->values, p->vectors, width, p->scratch, d, report, counts)
               : LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', width, d, p->root, width, p->values,
                                p->vectors, width, p->scratch, d);
    for (lapack_int k = 0; k < d; k++) {
        p->values[k] *= p->values[k];
    }
    return info;
}

static lapack_int decompose(const cb_context *context, const problem *p, const double *gram) {
    const size_t d = p->factor->dimension;
    if (d > SMALL_DIMENSION && d == p->width) {
        const lapack_int info = by_eigensolver(p, gram);
        if ((info == 0 && spread_within(p, LEAST_FOR_EIGENSOLVER)) || cb_is_signalled(context)) {
            return 0;
        }
    }
    if (d > SMALL_DIMENSION) {
        const lapack_int info = by_singular_values(p, false);
        if ((info == 0 && spread_within(p, LEAST_FOR_SVD)) || cb_is_signalled(context)) {
            return 0;
        }
    }
    return by_singular_values(p, true);
}

cb_status cb_spectrum(cb_context *context, const double *gram, const cb_factor *factor,
                      cb_stats *stats) {
    const size_t n = factor->columns;
    const size_t d = factor->dimension;
    cb_pool pool = {0};
    problem p = {.factor = factor, .values = stats->eigenvalues};
    p.column = CB_TAKE(&pool, size_t, n);
    p.place = CB_TAKE(&pool, size_t, n);
    p.vectors = CB_TAKE(&pool, double, (d * n));
    p.root = CB_TAKE(&pool, double, (d * n));
    p.scratch = CB_TAKE(&pool, double, (d * d));
    cb_status status = cb_pool_check(context, &pool, "the eigenvalues");
    if (status == CB_OK) {
        for (size_t j = 0; j < n; j++) {
            p.place[j] = p.width;
            p.column[p.width] = j;
            p.width += factor->sizes[j] > 0;
        }
        status = cb_lapack_status(context, decompose(context, &p, gram), "the eigenvalues");
    }
    for (size_t k = 0; status == CB_OK && k < d; k++) {
        for (size_t j = 0; j < p.width; j++) {
            stats->basis[k * n + p.column[j]] = p.vectors[k * p.width + j];
        }
    }
    cb_pool_release(&pool);
    return status;
}
