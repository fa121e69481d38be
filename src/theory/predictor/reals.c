/* What rounding leaves of an exact zero is subnormal when squared as a float, and so is flushed. */
#include "theory/predictor/reals.h"

#include "kernels/subnormals.h"

#include <cblas.h>
#include <string.h>

cb_reals cb_reals_take(cb_pool *pool, bool is_single, size_t count) {
    return (cb_reals){cb_pool_take(pool, count, is_single ? sizeof(float) : sizeof(double)),
                      is_single};
}

cb_reals cb_reals_of(cb_pool *pool, bool is_single, double *values, size_t count) {
    if (!is_single) {
        return (cb_reals){values, false};
    }
    const cb_reals copy = cb_reals_take(pool, true, count);
    if (!pool->failed) {
        cb_reals_set(copy, 1, values, count);
    }
    return copy;
}

void cb_reals_set(cb_reals to, double scale, const double *from, size_t count) {
    if (!to.is_single) {
        for (size_t i = 0; i < count; i++) {
            ((double *)to.values)[i] = scale * from[i];
        }
        return;
    }
    const unsigned mode = cb_flush_subnormals();
    for (size_t i = 0; i < count; i++) {
        ((float *)to.values)[i] = (float)(scale * from[i]);
    }
    cb_restore_subnormals(mode);
}

void cb_reals_get(cb_reals from, size_t count, double *to) {
    if (!from.is_single) {
        memcpy(to, from.values, count * sizeof *to);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        to[i] = ((const float *)from.values)[i];
    }
}

void cb_reals_copy(cb_reals to, cb_reals from, size_t count) {
    memcpy(to.values, from.values, count * (to.is_single ? sizeof(float) : sizeof(double)));
}

void cb_reals_scale(cb_reals reals, double scale, size_t count, size_t spacing) {
    if (reals.is_single) {
        cblas_sscal((int)count, (float)scale, reals.values, (int)spacing);
    } else {
        cblas_dscal((int)count, scale, reals.values, (int)spacing);
    }
}

double cb_reals_dot(cb_reals a, cb_reals b, size_t count) {
    return a.is_single ? cblas_sdot((int)count, a.values, 1, b.values, 1)
                       : cblas_ddot((int)count, a.values, 1, b.values, 1);
}

void cb_reals_multiply(cb_reals a, size_t rows, size_t spacing, cb_reals b, size_t count,
                       size_t width, cb_reals products) {
    const int m = (int)rows;
    const int n = (int)count;
    const int k = (int)width;
    if (n == 0) {
        return;
    }
    const unsigned mode = cb_flush_subnormals();
    if (a.is_single) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a.values, (int)spacing,
                    b.values, k, 0, products.values, n);
    } else {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a.values, (int)spacing,
                    b.values, k, 0, products.values, n);
    }
    cb_restore_subnormals(mode);
}

void cb_reals_times_triangle(cb_reals a, size_t rows, cb_reals triangle, size_t order) {
    const int n = (int)order;
    const unsigned mode = cb_flush_subnormals();
    if (a.is_single) {
        cblas_strmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rows, n,
                    1, triangle.values, n, a.values, n);
    } else {
        cblas_dtrmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rows, n,
                    1, triangle.values, n, a.values, n);
    }
    cb_restore_subnormals(mode);
}

void cb_reals_add_squares(cb_reals a, size_t rows, double sign, cb_reals triangle, size_t order) {
    const int n = (int)order;
    const unsigned mode = cb_flush_subnormals();
    if (a.is_single) {
        cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, n, (int)rows, (float)sign, a.values, n,
                    1, triangle.values, n);
    } else {
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, n, (int)rows, sign, a.values, n, 1,
                    triangle.values, n);
    }
    cb_restore_subnormals(mode);
}
