/* A method: an update rule, and what is done around it. docs/methods.md defines every field.
 * Nothing here is collective. */
#ifndef CB_METHODS_METHOD_H
#define CB_METHODS_METHOD_H

#include "methods/update_rule.h"

#include <math.h>

enum {
    CB_LABEL_SIZE = 400
};

/* How alpha falls to zero over the length of a run. */
typedef enum cb_decay_shape {
    CB_DECAY_NONE,
    CB_DECAY_LINEAR,
    CB_DECAY_COSINE
} cb_decay_shape;

/* With the rule set and all else zero, it is that rule alone at a beta of 0. */
typedef struct cb_method {
    const cb_update_rule *rule;
    double beta; /* NAN unless a number was given; see cb_beta_of */
    double beta2;
    double epsilon;

    double average; /* Q */
    double ema;

    int64_t top;
    double power;

    int64_t warmup;
    double drop;
    double grow;
    int64_t every;
    int64_t most; /* 0 for the rows of the system */

    int64_t local;   /* K: the steps that workers take alone between allreduces; 0 for none */
    int64_t workers; /* 0 only until a command has fixed their number */
    double outer;    /* the step size of the update that ends a round */

    cb_decay_shape schedule;
    bool wants_best_beta; /* even where alpha is not tuned */
    bool has_average;
    bool workers_follow_ranks; /* the user left their number out */
    bool delay;                /* each gradient is applied a step late */

    char label[CB_LABEL_SIZE];
} cb_method;

/* The default method. */
extern const cb_method cb_plain_sgd;

typedef struct cb_methods {
    const cb_method *items;
    size_t count;
} cb_methods;

static inline bool cb_is_linear(const cb_method *method) {
    return method->rule->linear_form != NULL;
}

static inline bool cb_drops_or_grows(const cb_method *method) {
    return method->every > 0;
}

/* The beta to use: 0 for a rule without one, and NAN where it is to be tuned. */
static inline double cb_beta_of(const cb_method *method, bool tunes_alpha) {
    const bool is_tuned = cb_is_linear(method) && (tunes_alpha || method->wants_best_beta);
    return method->rule->parameters == 0 ? 0
           : !isnan(method->beta)        ? method->beta
           : is_tuned                    ? NAN
                                         : 0.9;
}

static inline bool cb_is_preconditioned(const cb_method *method) {
    return method->top > 0 || method->power > 0;
}

/* Whether the metrics are those of an average of the iterates. */
static inline bool cb_is_averaged(const cb_method *method) {
    return method->has_average || method->ema > 0;
}

/* Whether alpha falls or the batch grows, so that the noise of a step has no fixed level. */
static inline bool cb_anneals(const cb_method *method) {
    return method->schedule != CB_DECAY_NONE || cb_drops_or_grows(method);
}

/* Whether alpha or the batch changes along a run. */
static inline bool cb_is_scheduled(const cb_method *method) {
    return method->warmup > 1 || cb_anneals(method);
}

/* The steps from one allreduce to the next. Runs are logged and end on multiples of it. */
static inline int64_t cb_round_steps(const cb_method *method) {
    return method->local > 0 ? method->local : 1;
}

/* The first end of a round at or after `steps`. */
static inline int64_t cb_whole_rounds(const cb_method *method, int64_t steps) {
    const int64_t round = cb_round_steps(method);
    return steps + (round - steps % round) % round;
}

/* Every batch of the method is a multiple of this, since its workers take equal shares. */
static inline int64_t cb_batch_unit(const cb_method *method) {
    return method->workers > 0 ? method->workers : 1;
}

/* Whether the predictor can tune its steps to a target. */
static inline bool cb_has_best_alpha(const cb_method *method) {
    return cb_is_linear(method) && method->schedule == CB_DECAY_NONE;
}

/* Constant-step SGD, which the article's formulas are about. */
static inline bool cb_is_plain_sgd(const cb_method *method) {
    return method->rule == &cb_sgd_rule && !cb_is_preconditioned(method) &&
           !cb_is_averaged(method) && !cb_is_scheduled(method) && !method->delay &&
           method->local == 0;
}

/* The γ of a ← a + γ(w − a), which ends the step `step` of an averaged method. */
static inline double cb_average_weight(const cb_method *method, double step) {
    return method->has_average ? (method->average + 1) / (step + 1 + method->average)
                               : 1 - method->ema;
}

#endif
