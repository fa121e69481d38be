/* The top eigenvector of a large symmetric operator, by locally optimal conjugate gradients
 * (Knyazev, 2001): about as fast as Lanczos, in the room of six vectors. */
#ifndef CB_THEORY_CLIMB_H
#define CB_THEORY_CLIMB_H

#include "base/context.h"

enum {
    CB_CLIMB_VECTORS = 5 /* of scratch */
};

typedef struct cb_climb {
    size_t length;
    void (*apply)(void *user, const double *vector, double *image);
    void *user;
    const cb_context *context; /* of the ranks that `apply` is collective over, or NULL */
    double tolerance;          /* of the residual, against the eigenvalue */
    int most_steps;
    double *scratch;
} cb_climb;

typedef struct cb_summit {
    double value; /* the Rayleigh quotient */
    bool reached; /* the tolerance; false after a signal, too */
} cb_summit;

/* Improves `vector`, and leaves it with norm 1. */
cb_summit cb_climb_to_top(const cb_climb *climb, double *vector);

#endif
