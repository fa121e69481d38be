#include "theory/predictor/quadrature.h"

#include "base/collective.h"
#include "data/pass.h"
#include "theory/algebra.h"
#include "theory/lanczos.h"

#include <math.h>
#include <string.h>

/* A rule is good once it agrees this well with the one before, down to this share of the loss. */
static const double AGREEMENT = 1.05;
static const double LEAST_LOSS = 1e-5;

static const double CONVERGED = 1e-3; /* an eigenvalue's residual, against itself */
static const double EXHAUSTED = 1e-9; /* what is left of a vector, against its product */

enum {
    NODES_AT_A_TIME = 8,
    /* Later vectors are made orthogonal to as many of the first as fit in this many values. Without
     * that the rule is as good but takes longer, and rounding, so the rank count, moves it more. */
    KEPT_VALUES = 1 << 24
};

/* The vectors are taken as one long one, so that one recurrence serves them all. */
typedef struct work {
    cb_context *context;
    const cb_spread *spread;
    cb_pass pass;
    size_t length;
    double *previous;
    double *current;
    double *next;
    double *kept;
    size_t room;
    double *eigenvectors;
    size_t steps;
    double diagonal[CB_MOST_NODES];
    double beside[CB_MOST_NODES];
} work;

static void orthogonalise(const work *w) {
    for (size_t k = 0; k < cb_smaller(w->steps + 1, w->room); k++) {
        const double *kept = w->kept + k * w->length;
        cblas_daxpy((int)w->length, -cb_dot(kept, w->next, w->length), kept, 1, w->next, 1);
    }
}

/* Returns whether the vectors have shown all their eigenvalues. */
static bool take_step(work *w) {
    const int length = (int)w->length;
    const size_t k = w->steps;
    if (k < w->room) {
        memcpy(w->kept + k * w->length, w->current, w->length * sizeof *w->kept);
    }
    cb_pass_run(&w->pass, w->current, w->spread->count, NULL, NULL, w->next);
    cb_sum(w->context, w->next, w->length);
    const double size = cblas_dnrm2(length, w->next, 1);
    cblas_daxpy(length, k > 0 ? -w->beside[k - 1] : 0, w->previous, 1, w->next, 1);
    w->diagonal[k] = cb_dot(w->current, w->next, w->length);
    cblas_daxpy(length, -w->diagonal[k], w->current, 1, w->next, 1);
    orthogonalise(w);
    w->beside[k] = cb_normalise(w->next, w->length, 1);
    double *spare = w->previous;
    w->previous = w->current;
    w->current = w->next;
    w->next = spare;
    w->steps++;
    return cb_any(w->context, !(w->beside[k] > EXHAUSTED * size));
}

/* Nodes that cannot be told from 0 are left out. */
static lapack_int make_rule(const work *w, double norm, cb_quadrature *rule) {
    const size_t k = w->steps;
    double values[CB_MOST_NODES];
    double beside[CB_MOST_NODES];
    memcpy(values, w->diagonal, sizeof values);
    memcpy(beside, w->beside, sizeof beside);
    const lapack_int info = LAPACKE_dstev(LAPACK_COL_MAJOR, 'V', (lapack_int)k, values, beside,
                                          w->eigenvectors, (lapack_int)k);
    rule->count = 0;
    for (size_t i = k; i-- > 0 && values[i] > CB_LANCZOS_RESOLUTION * values[k - 1];) {
        const double *vector = w->eigenvectors + i * k;
        rule->nodes[rule->count] = values[i];
        rule->weights[rule->count] = (norm * vector[0]) * (norm * vector[0]);
        rule->is_eigenvalue[rule->count++] =
            fabs(w->beside[k - 1] * vector[k - 1]) < CONVERGED * values[i];
    }
    return info;
}

static double loss_at(const cb_quadrature *rule, int power, double time) {
    double loss = 0;
    for (size_t i = 0; i < rule->count; i++) {
        loss += rule->weights[i] * pow(rule->nodes[i], power) * exp(-time * rule->nodes[i]);
    }
    return loss;
}

/* How far down to the least loss, in its logarithm, gradient flow goes alike by the two rules. */
static double share_resolved(const cb_quadrature *rule, const cb_quadrature *before, int power) {
    const double start = loss_at(rule, power, 0);
    double loss = start;
    for (int doublings = 0; loss > LEAST_LOSS * start; doublings++) {
        const double time = ldexp(1 / rule->nodes[0], doublings);
        if (loss_at(rule, power, time) > AGREEMENT * loss_at(before, power, time)) {
            return log(loss / start) / log(LEAST_LOSS);
        }
        loss = loss_at(rule, power, time);
    }
    return 1;
}

static cb_status add_nodes(work *w, cb_quadrature *rule) {
    cb_context *context = w->context;
    const cb_spread *spread = w->spread;
    memcpy(w->current, spread->vectors, w->length * sizeof *w->current);
    const double norm = cb_normalise(w->current, w->length, 1);
    double resolved = 0;
    for (bool is_last = false; !is_last && resolved < 1;) {
        const double done = fmax((double)w->steps / CB_MOST_NODES, resolved);
        cb_progress(context, "estimating the spectrum", spread->done_before + spread->share * done);
        is_last = take_step(w) || w->steps == CB_MOST_NODES;
        CB_TRY(cb_stop_if_signalled(context));
        if (is_last || w->steps % NODES_AT_A_TIME == 0) {
            const cb_quadrature before = *rule;
            CB_TRY(cb_agree(context,
                            cb_lapack_status(context, make_rule(w, norm, rule), "the spectrum")));
            cb_broadcast(context, rule, sizeof *rule);
            resolved = fmax(resolved, share_resolved(rule, &before, spread->loss_power));
            cb_broadcast(context, &resolved, sizeof resolved);
        }
    }
    return CB_OK;
}

cb_status cb_find_quadrature(cb_context *context, const cb_system *system, const cb_spread *spread,
                             cb_quadrature *rule) {
    *rule = (cb_quadrature){0};
    cb_pool pool = {0};
    work w = {.context = context, .spread = spread, .length = spread->count * system->columns};
    w.pass = cb_pass_take(&pool, system, spread->count);
    w.previous = CB_TAKE(&pool, double, w.length);
    w.current = CB_TAKE(&pool, double, w.length);
    w.next = CB_TAKE(&pool, double, w.length);
    w.room = cb_smaller(KEPT_VALUES / w.length, CB_MOST_NODES);
    w.kept = CB_TAKE(&pool, double, (w.room * w.length));
    w.eigenvectors = CB_TAKE(&pool, double, (CB_MOST_NODES * CB_MOST_NODES));
    cb_status status = cb_pool_agree(context, &pool, "the Lanczos vectors");
    if (status == CB_OK) {
        status = add_nodes(&w, rule);
    }
    cb_pool_release(&pool);
    return status;
}
