#include "theory/algebra.h"

#include "base/memory.h"

#include <string.h>

lapack_int cb_top_eigenpair(double *matrix, size_t order, double *values, double *vector) {
    const lapack_int n = (lapack_int)order;
    cb_pool pool = {0};
    double *diagonal = CB_TAKE(&pool, double, order);
    lapack_int *support = CB_TAKE(&pool, lapack_int, 2 * order);
    if (pool.failed) {
        cb_pool_release(&pool);
        return LAPACK_WORK_MEMORY_ERROR;
    }
    /* LAPACK leaves the other triangle alone, so a copy waits there. */
    for (size_t j = 0; j < order; j++) {
        diagonal[j] = matrix[j * order + j];
        cblas_dcopy((int)j, matrix + j * order, 1, matrix + j, (int)order);
    }
    lapack_int found = 0;
    lapack_int info = LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, matrix, n, 0, 0, n, n, 0,
                                     &found, values, vector, n, support);
    if (info != 0 || found != 1) {
        /* Bisection can lose an eigenvalue in a tight cluster, as rows of one norm give. */
        cblas_dcopy(n, diagonal, 1, matrix, n + 1);
        info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', n, matrix, n, values);
        values[0] = values[order - 1];
        memcpy(vector, matrix + (order - 1) * order, order * sizeof *vector);
    }
    cb_pool_release(&pool);
    return info;
}
