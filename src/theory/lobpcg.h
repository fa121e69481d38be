/* The top eigenvector of a large symmetric operator, by locally optimal conjugate gradients
 * (Knyazev, 2001): about as fast as Lanczos, in the room of six vectors. */
#ifndef CB_THEORY_LOBPCG_H
#define CB_THEORY_LOBPCG_H

#include "base/context.h"

enum {
    CB_LOBPCG_VECTORS = 5 /* of scratch */
};

typedef struct cb_lobpcg {
    size_t length;
    void (*apply)(void *user, const double *vector, double *image);
    void *user;
    cb_context *context;
    bool is_collective; /* whether `apply` is, and so the search */
    const char *task;   /* to report progress under, or NULL */
    double tolerance;   /* of the residual, against the eigenvalue */
    int most_steps;
    double *scratch;
} cb_lobpcg;

typedef struct cb_lobpcg_result {
    double value;   /* the Rayleigh quotient */
    bool converged; /* the tolerance; false after a signal, too */
} cb_lobpcg_result;

/* Improves `vector`, and leaves it with norm 1. */
cb_lobpcg_result cb_lobpcg_solve(const cb_lobpcg *solver, double *vector);

#endif
