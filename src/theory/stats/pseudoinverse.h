/* The pseudoinverse of a large positive semidefinite matrix that rank 0 holds. Pivoted Cholesky
 * gives RᵀR, and where the matrix is singular, R = [T 0]·Z with an orthogonal Z sets the null space
 * apart. */
#ifndef CB_THEORY_STATS_PSEUDOINVERSE_H
#define CB_THEORY_STATS_PSEUDOINVERSE_H

#include "base/memory.h"
#include "theory/algebra.h"

/* The arrays are on rank 0 alone. */
typedef struct cb_pseudoinverse {
    size_t order;
    size_t width; /* of what it is applied to */
    size_t rank;
    double
        *matrix; /* the caller sets the column-major lower triangle; the factor takes the upper */
    size_t *pivots;
    double *reflectors;
    double *permuted;
    double *scratch;
} cb_pseudoinverse;

/* Local. The caller checks the pool. */
cb_pseudoinverse cb_pseudoinverse_take(const cb_context *context, cb_pool *pool, size_t order,
                                       size_t width);

/* Collective. Factors the matrix with `shift` added to its diagonal. */
cb_status cb_pseudoinverse_factor(cb_context *context, double shift, cb_pseudoinverse *inverse);

/* Collective. Multiplies rank 0's `width` vectors in place, and gives them to every rank. */
void cb_pseudoinverse_apply(const cb_context *context, const cb_pseudoinverse *inverse,
                            double *vectors);

#endif
