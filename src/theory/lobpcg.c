#include "theory/lobpcg.h"

#include "base/collective.h"
#include "theory/algebra.h"

#include <math.h>
#include <string.h>

/* Three orthonormal directions, and their images. */
enum {
    BEST,
    RESIDUAL,
    LAST_MOVE,
    DIRECTIONS
};

/* Moves to the combination `best`, and keeps the direction of that move, at a right angle to it. */
static void combine(double *const *vectors, size_t length, const double *best) {
    const double moved = hypot(best[RESIDUAL], best[LAST_MOVE]);
    const double along = moved > 0 ? best[BEST] / moved : 0;
    for (size_t i = 0; i < length; i++) {
        const double from = vectors[BEST][i];
        const double move =
            best[RESIDUAL] * vectors[RESIDUAL][i] + best[LAST_MOVE] * vectors[LAST_MOVE][i];
        vectors[BEST][i] = best[BEST] * from + move;
        vectors[LAST_MOVE][i] = along * move - moved * from;
    }
}

/* Returns the new Rayleigh quotient. */
static double take_step(double *const *vectors, double *const *images, size_t length) {
    double small[DIRECTIONS * DIRECTIONS];
    double values[DIRECTIONS];
    double scratch[3 * DIRECTIONS];
    for (size_t j = 0; j < DIRECTIONS; j++) {
        for (size_t i = 0; i <= j; i++) {
            small[j * DIRECTIONS + i] = cb_dot(vectors[i], images[j], length);
        }
    }
    LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', DIRECTIONS, small, DIRECTIONS, values, scratch,
                       CB_LENGTH(scratch));
    double *best = small + CB_LENGTH(small) - DIRECTIONS;
    cblas_dscal(DIRECTIONS, copysign(1, best[BEST]), best, 1); /* LAPACK's sign is arbitrary */
    combine(vectors, length, best);
    combine(images, length, best);
    return values[DIRECTIONS - 1];
}

cb_lobpcg_result cb_lobpcg_solve(const cb_lobpcg *solver, double *vector) {
    const size_t length = solver->length;
    const int n = (int)length;
    double *const scratch = solver->scratch;
    double *const vectors[] = {vector, scratch, scratch + length};
    double *const images[] = {scratch + 2 * length, scratch + 3 * length, scratch + 4 * length};
    memset(scratch, 0, CB_LOBPCG_VECTORS * length * sizeof *scratch);
    cb_normalise(vector, length, 1);
    solver->apply(solver->user, vector, images[BEST]);
    double value = cb_dot(vector, images[BEST], length);
    double gained = 0;
    for (int step = 0; step < solver->most_steps; step++) {
        double *residual = vectors[RESIDUAL];
        memcpy(residual, images[BEST], length * sizeof *residual);
        cblas_daxpy(n, -value, vector, 1, residual, 1);
        cblas_daxpy(n, -cb_dot(residual, vector, length), vector, 1, residual, 1);
        cblas_daxpy(n, -cb_dot(residual, vectors[LAST_MOVE], length), vectors[LAST_MOVE], 1,
                    residual, 1);
        const double misfit = cb_normalise(residual, length, 1) / value;
        const bool done = !(misfit > solver->tolerance);
        const bool ends = done || cb_is_signalled(solver->context);
        if (solver->is_collective ? cb_any(solver->context, ends) : ends) {
            return (cb_lobpcg_result){value,
                                      solver->is_collective ? cb_any(solver->context, done) : done};
        }
        /* The residual falls about geometrically. */
        gained = fmax(
            gained, fmax(log(misfit) / log(solver->tolerance), (double)step / solver->most_steps));
        if (solver->task != NULL) {
            cb_progress(solver->context, solver->task, gained);
        }
        solver->apply(solver->user, residual, images[RESIDUAL]);
        value = take_step(vectors, images, length);
    }
    return (cb_lobpcg_result){value, false};
}
