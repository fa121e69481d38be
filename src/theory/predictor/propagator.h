/* What a stretch of 2^level equal steps of a linear method does, without the feedback of the noise.
 *
 * Along an axis the method's vectors follow s ← F(λ)·s. A coordinate of the model stands for a pair
 * of eigenvalues, and its block of second moments follows S ← F(λ′)·S·F(λ″)ᵀ + BBᵀ·N. The noise N
 * is taken as a straight line over the stretch. Doubling the stretch costs a few small products.
 *
 * An array of small matrices is stored entry by entry: all the (0, 0), all the (0, 1), and so on.
 * Everything is local. */
#ifndef CB_THEORY_PREDICTOR_PROPAGATOR_H
#define CB_THEORY_PREDICTOR_PROPAGATOR_H

#include "theory/predictor/model.h"

enum {
    CB_MOST_VECTORS = CB_MOST_LINEAR_VECTORS + 2 /* with a delayed gradient and an average */
};

/* One step, as s ← s + (drift + λ·input·(1, 0, …))·s + input·noise. The identity is kept out of
 * this and of all powers, or rounding would lose the slow axes. */
typedef struct cb_linear_step {
    size_t vectors;
    double drift[CB_MOST_VECTORS][CB_MOST_VECTORS];
    double input[CB_MOST_VECTORS];
} cb_linear_step;

/* Under `local` this is the update that ends a round, and `alpha` is not read. */
cb_linear_step cb_linear_step_of(const cb_method *method, double alpha, double beta);

/* Adds the vector a ← (1 − forgotten)·a + weight·e. */
void cb_linear_step_add_average(cb_linear_step *step, double weight, double forgotten);

/* An entry of F(λ) − I. */
static inline double cb_step_change(const cb_linear_step *step, double lambda, size_t i, size_t j) {
    return step->drift[i][j] + (j == 0 ? lambda * step->input[i] : 0);
}

typedef struct cb_propagator {
    const cb_model *model;
    const cb_mean *mean;
    size_t vectors;
    int level;

    /* For each coordinate. A "sum" is that of the (0, 0) moment before each step. */
    double *changes[2];  /* the powers of F(λ′) and F(λ″), less I */
    double *of_level;    /* the final S under a noise of 1 */
    double *of_slope;    /* and under one that rises by 1 a step, and has the mean 0 */
    double *sum_weights; /* of the first S in the sum */
    double *sum_of_level;
    double *sum_of_slope;

    /* For each axis. */
    double *axis_changes;
    double *axis_sum_weights;    /* of the first s in the sum of e */
    double *axis_square_weights; /* the sum of e², as a quadratic form in it */

    double *scratch[2];
} cb_propagator;

/* The caller checks the pool. */
cb_propagator cb_propagator_take(cb_pool *pool, const cb_model *model, const cb_mean *mean);

/* To level 0. The `pulls`, from cb_round_pulls, take the place of the eigenvalues. */
void cb_propagator_reset(cb_propagator *propagator, const cb_linear_step *step,
                         const double *pulls);

void cb_propagator_double(cb_propagator *propagator);

/* Each coordinate's sum without noise. */
void cb_propagator_sum(const cb_propagator *propagator, const double *blocks, double *sums);

/* Takes the blocks to the end of the stretch, under a noise with this mean and slope. */
void cb_propagate_blocks(const cb_propagator *propagator, const double *noise, const double *slope,
                         double *blocks);

/* Takes each axis's vectors to the end of the stretch, and gives its sums of e and of e². */
void cb_propagate_axes(const cb_propagator *propagator, double *vectors, double *sums,
                       double *squares);

#endif
