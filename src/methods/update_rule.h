/* How a gradient moves the iterate. Each rule is one file of this folder, and is defined as in
 * PyTorch. Nothing here is collective. */
#ifndef CB_METHODS_UPDATE_RULE_H
#define CB_METHODS_UPDATE_RULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CB_MOST_RULE_VECTORS = 2,
    CB_MOST_LINEAR_VECTORS = 2
};

/* The numbers of one update. A rule reads those that it has. */
typedef struct cb_update {
    int64_t step; /* counted from 0 */
    double alpha;
    double beta;
    double beta2;
    double epsilon;
} cb_update;

/* s ← a·s + b·g, for `order` vectors s of which the first is the error e. */
typedef struct cb_linear_form {
    size_t order;
    double a[CB_MOST_LINEAR_VECTORS][CB_MOST_LINEAR_VECTORS];
    double b[CB_MOST_LINEAR_VECTORS];
} cb_linear_form;

typedef struct cb_update_rule {
    const char *name;
    size_t parameters; /* how many of beta, beta2 and epsilon it has */
    /* Kept beside the iterate, and zero at first. The block saves, drops and budgets them. */
    size_t vectors;
    /* The update is e ← e − alpha·g, so the kernel may add the rows to e and form no gradient. */
    bool can_fuse;
    /* `gradient`, `e` and each vector of `state` have `count` values. */
    void (*apply)(const cb_update *update, size_t count, const double *gradient, double *e,
                  double *const *state);
    /* For the predictor. NULL for a rule that is not linear. */
    cb_linear_form (*linear_form)(const cb_update *update);
} cb_update_rule;

extern const cb_update_rule cb_sgd_rule;
extern const cb_update_rule cb_momentum_rule;
extern const cb_update_rule cb_nesterov_rule;
extern const cb_update_rule cb_adam_rule;

#endif
