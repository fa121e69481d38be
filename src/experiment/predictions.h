/* The predictor as the commands use it: created when first needed, run by group 0, and its answers
 * given to all. See theory/predictor.h. Every function is collective unless it says otherwise. */
#ifndef CB_EXPERIMENT_PREDICTIONS_H
#define CB_EXPERIMENT_PREDICTIONS_H

#include "experiment/problem.h"

/* Stands in for a goal that cannot be predicted: held-out scores mostly stop improving near this
 * share of the excess loss. */
#define CB_USUAL_SHARE 0.03

typedef enum cb_question {
    CB_ASK_ALPHA_MAX, /* of each batch and beta */
    CB_ASK_STEPS,
    CB_ASK_BEST /* remembered, since choosing the default batches asks the same first */
} cb_question;

/* Refuses, naming the limit, where the predictor does not apply. */
cb_status cb_require_predictor(cb_problem *problem);

/* For work that can do without the predictor: where that does not apply, warns why and of what
 * happens `instead`. */
bool cb_can_predict(cb_problem *problem, const char *instead);

/* The method must be linear. */
cb_status cb_ask_predictor(cb_problem *problem, const cb_method *method, cb_question question,
                           cb_prediction *predictions, size_t count);

cb_status cb_ask_for_curves(cb_problem *problem, const cb_method *method, const cb_curve *curves,
                            size_t count);

/* Local. The question for CB_ASK_BEST that tunes alpha, and beta unless that was given. */
static inline cb_prediction cb_best_wanted(const cb_method *method, int64_t batch, cb_goal goal) {
    return (cb_prediction){
        .batch = batch, .alpha = NAN, .beta = cb_beta_of(method, true), .goal = goal};
}

/* Local. Whether the predictor can tell the steps to a goal of this metric. */
static inline bool cb_is_predictable(cb_metric metric) {
    return metric < CB_PREDICTED_METRICS;
}

/* Local. Whether the method's predictions are only estimates, by which nothing may be ruled out. */
bool cb_only_estimates(const cb_problem *problem, const cb_method *method);

/* Local. What a result calls the model that predicts the method on this problem. */
const char *cb_predictor_name(const cb_problem *problem, const cb_method *method);

/* Local. How many predictions to ask for between two checkpoints. */
size_t cb_predictions_at_a_time(const cb_problem *problem);

#endif
