/* Step sizes and critical batch sizes in closed form. Nothing here is collective. */
#ifndef CB_THEORY_FORMULAS_H
#define CB_THEORY_FORMULAS_H

#include "methods/method.h"
#include "theory/stats.h"
#include "theory/terms.h"

/* The figures that the formulas take, as one way of sampling sees them. */
typedef struct cb_moments {
    double mean_norm2;
    double mean_norm4;
    double trace_h2;
    double max_norm2;
    double lambda_max;
    double radius2;

    /* The ridge adds a matrix L to every row's xxᵀ: ridge · I, or ridge · P under a preconditioner.
     * Traces run over the directions that an error is spread over. */
    double ridge;         /* the largest eigenvalue of L */
    double ridge_trace;   /* tr L, which a step adds to A */
    double ridge_squares; /* tr(2HL + L²), which it adds to B and to C */
} cb_moments;

/* Row-norm sampling weights every row to the norm² A. Stratified sampling takes iid's figures. */
cb_moments cb_moments_under(const cb_stats *stats, cb_sampling sampling);

/* The best step size for one step from an isotropic error, and that step's gain. */
double cb_alpha_article(const cb_moments *moments, double batch);
double cb_gain(const cb_moments *moments, double batch);

/* Lowers the planted mean error at every step, from any start. */
double cb_alpha_safe(const cb_moments *moments, double batch);

/* The safe alpha of a linear method, from the moments of its preconditioned rows and its first
 * batch. `beta` is 0 for sgd. It is below the method's stability limit, under `local` however the
 * rows are dealt to the workers; docs/predictor.md says why. */
double cb_alpha_safe_of_method(const cb_moments *moments, const cb_method *method, double batch,
                               double beta);

/* Adds d_eff, b_c, b_half, b_jain and b_ma to `object`. */
void cb_describe_critical_batches(const cb_moments *moments, cb_node *object);

double cb_effective_dimension(const cb_moments *moments);
double cb_critical_batch(const cb_moments *moments);

#endif
