/* The P of a method with `top` or `power`, which turns a gradient g into Pg. That is SGD on the
 * rows √P·x, so every formula holds for those rows. */
#ifndef CB_THEORY_PRECONDITIONER_H
#define CB_THEORY_PRECONDITIONER_H

#include "methods/method.h"
#include "theory/formulas.h"

/* P = I + Σ (factors[j] − 1)·u·uᵀ over the `count` leading eigenvectors u of H. The same, bit for
 * bit, on every rank. For an endless stream `count` is 0, and `factors` has one for each bin. */
typedef struct cb_preconditioner {
    int64_t top;
    double power;
    size_t count;
    const double *directions; /* count × columns, orthonormal */
    double *factors;
    cb_moments moments; /* of the rows √P·x, under the sampling */
    cb_pool pool;
} cb_preconditioner;

/* Local and cheap, and all ranks decide alike. Refuses a `top` that is not below the dimension,
 * and `power` where H is not formed. With NULL for `stats`, it goes by the shape alone. */
cb_status cb_preconditioner_check(cb_context *context, const cb_system *system,
                                  const cb_stats *stats, const cb_method *method);

/* Collective. The stats must outlive it. Refuses what the check does, and on a wide system a
 * `top` that turns out to reach the rank. Release its pool even after a failure. */
cb_status cb_preconditioner_create(cb_context *context, const cb_system *system,
                                   const cb_stats *stats, cb_sampling sampling,
                                   const cb_method *method, cb_preconditioner *preconditioner);

/* Local. Multiplies `count` gradients, `spacing` doubles apart, by P in place. `scratch` has room
 * for count × preconditioner->count values. The bits of a product depend on nothing but the
 * gradient, its place and `count`. */
void cb_precondition(const cb_preconditioner *preconditioner, size_t columns, double *gradients,
                     size_t count, size_t spacing, double *scratch);

#endif
