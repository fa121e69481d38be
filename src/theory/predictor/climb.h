/* The top eigenvector of a large symmetric operator, by locally optimal conjugate gradients
 * (Knyazev, 2001): about as fast as Lanczos, in the room of six vectors. */
#ifndef CB_THEORY_PREDICTOR_CLIMB_H
#define CB_THEORY_PREDICTOR_CLIMB_H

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

/* Improves `vector`, leaves it with norm 1, and returns its Rayleigh quotient. Gives up early after
 * a signal. */
double cb_climb_to_top(const cb_climb *climb, double *vector);

/* The batches whose unstable modes stand for all. The mode changes most around the batch at which
 * the noise and the curvature weigh the same. `noise_growth` is the top eigenvalue of L⁻¹T in the
 * frame's units, and is not needed for the first, which is 1. */
enum {
    CB_TELLING_BATCHES = 5
};

static inline double cb_telling_batch(int number, double noise_growth) {
    static const double shares[CB_TELLING_BATCHES] = {0, 0.35, 0.8, 1.3, 4};
    return 1 + shares[number] * 2 * noise_growth;
}

#endif
