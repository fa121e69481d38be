/* Arrays whose precision is chosen at run time, and the products that take most of the predictor's
 * time. Single precision halves it. Matrices are row-major. Nothing here is collective. */
#ifndef CB_THEORY_PREDICTOR_REALS_H
#define CB_THEORY_PREDICTOR_REALS_H

#include "base/memory.h"

/* Those in one call all have the same precision. */
typedef struct cb_reals {
    void *values;
    bool is_single;
} cb_reals;

/* The caller checks the pool, as for the next. */
cb_reals cb_reals_take(cb_pool *pool, bool is_single, size_t count);

/* A rounded copy of `values`, or else those themselves. */
cb_reals cb_reals_of(cb_pool *pool, bool is_single, double *values, size_t count);

static inline cb_reals cb_reals_at(cb_reals reals, size_t first) {
    const size_t size = reals.is_single ? sizeof(float) : sizeof(double);
    return (cb_reals){(char *)reals.values + first * size, reals.is_single};
}

/* Sets `to` to `scale` times `from`. */
void cb_reals_set(cb_reals to, double scale, const double *from, size_t count);

void cb_reals_get(cb_reals from, size_t count, double *to);

void cb_reals_copy(cb_reals to, cb_reals from, size_t count);

/* Scales `count` values that lie `spacing` apart. */
void cb_reals_scale(cb_reals reals, double scale, size_t count, size_t spacing);

double cb_reals_dot(cb_reals a, cb_reals b, size_t count);

/* Sets `products`, rows × count, to those of each row of `a` with each of `b`, over `width` values.
 * The rows of `a` lie `spacing` apart. */
void cb_reals_multiply(cb_reals a, size_t rows, size_t spacing, cb_reals b, size_t count,
                       size_t width, cb_reals products);

/* Multiplies `a`, rows × order, by an upper triangle. */
void cb_reals_times_triangle(cb_reals a, size_t rows, cb_reals triangle, size_t order);

/* Adds `sign`·aᵀa to an upper triangle. */
void cb_reals_add_squares(cb_reals a, size_t rows, double sign, cb_reals triangle, size_t order);

#endif
