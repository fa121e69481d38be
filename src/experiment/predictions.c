#include "experiment/predictions.h"

#include "base/collective.h"
#include "session/session.h"

#include <math.h>

enum {
    FEWEST_AT_A_TIME = 8
};

/* For each column and worker. With fewer, chance alone makes the workers' shards unlike. */
static const double ALIKE_ROWS = 30;

struct cb_known_best {
    const cb_method *method;
    cb_prediction asked;
    cb_prediction answer;
    struct cb_known_best *next;
};

static bool predicts(const cb_problem *problem) {
    return problem->group_index == 0;
}

cb_status cb_require_predictor(cb_problem *problem) {
    return cb_agree(problem->context,
                    predicts(problem)
                        ? cb_predictor_check(&problem->group, &problem->system, &problem->stats)
                        : CB_OK);
}

bool cb_can_predict(cb_problem *problem, const char *instead) {
    if (cb_require_predictor(problem) == CB_OK) {
        return true;
    }
    cb_warn(problem->context, "no_prediction", "without a prediction, %s: %s", instead,
            problem->context->journal->message);
    return false;
}

static cb_status prepare_predictor(cb_problem *problem, const cb_method *method,
                                   cb_conditioning *rows, bool *has_news) {
    if (rows->predictor == NULL) {
        cb_node *state = cb_session_state(problem->session);
        cb_node *store = cb_get(state, "predictor");
        store =
            store != NULL && store->kind == CB_OBJECT ? store : cb_put_object(state, "predictor");
        CB_TRY(cb_predictor_create(
            &problem->group, &problem->system, &problem->stats, problem->sampling,
            cb_is_preconditioned(method) ? &rows->preconditioner : NULL, store, &rows->predictor));
    }
    return cb_predictor_prepare(rows->predictor, method, has_news);
}

/* Only group 0 may use it. Each method may add a model, which is progress, so a command that is
 * out of time stops there. Plain SGD goes on until its result has its first lists. */
static cb_status need_predictor(cb_problem *problem, const cb_method *method,
                                cb_predictor **predictor) {
    cb_conditioning *rows = cb_conditioning_of(problem, method);
    bool has_news = false;
    CB_TRY(cb_agree(problem->context, predicts(problem)
                                          ? prepare_predictor(problem, method, rows, &has_news)
                                          : CB_OK));
    *predictor = rows->predictor;
    return cb_any(problem->context, has_news && !cb_is_plain_sgd(method))
               ? cb_session_checkpoint(problem->session)
               : CB_OK;
}

/* Gives the other groups what group 0 has found. */
static cb_status share(cb_problem *problem, cb_status status, void *answers, size_t size) {
    if (problem->groups == 1) {
        return status;
    }
    CB_TRY(cb_agree(problem->context, status));
    cb_broadcast(problem->context, answers, size);
    return CB_OK;
}

static cb_status find_alpha_max(cb_predictor *predictor, const cb_method *method,
                                cb_prediction *predictions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        cb_limit limit = {predictions[i].batch, predictions[i].beta, 0};
        CB_TRY(cb_predict_alpha_max(predictor, method, &limit, 1));
        predictions[i].alpha_max = limit.alpha_max;
    }
    return CB_OK;
}

static cb_status ask(cb_problem *problem, const cb_method *method, cb_question question,
                     cb_prediction *predictions, size_t count) {
    static cb_status (*const answer[])(cb_predictor *, const cb_method *, cb_prediction *,
                                       size_t) = {[CB_ASK_ALPHA_MAX] = find_alpha_max,
                                                  [CB_ASK_STEPS] = cb_predict_steps,
                                                  [CB_ASK_BEST] = cb_predict_best};
    if (count == 0) {
        return CB_OK;
    }
    cb_predictor *predictor = NULL;
    CB_TRY(need_predictor(problem, method, &predictor));
    const cb_status status =
        predicts(problem) ? answer[question](predictor, method, predictions, count) : CB_OK;
    return share(problem, status, predictions, count * sizeof *predictions);
}

static bool is_same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static const cb_prediction *recall(const cb_problem *problem, const cb_method *method,
                                   const cb_prediction *asked) {
    for (const struct cb_known_best *known = problem->known_best; known; known = known->next) {
        const cb_prediction *then = &known->asked;
        if (known->method == method && then->batch == asked->batch &&
            is_same(then->alpha, asked->alpha) && is_same(then->beta, asked->beta) &&
            then->goal.metric == asked->goal.metric && then->goal.target == asked->goal.target) {
            return &known->answer;
        }
    }
    return NULL;
}

static cb_status ask_for_best(cb_problem *problem, const cb_method *method,
                              cb_prediction *predictions, size_t count) {
    cb_prediction *open = CB_TAKE(&problem->pool, cb_prediction, count);
    struct cb_known_best *learnt = CB_TAKE(&problem->pool, struct cb_known_best, count);
    CB_TRY(cb_pool_agree(problem->context, &problem->pool, "the predictions"));
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (recall(problem, method, &predictions[i]) == NULL) {
            learnt[open_count].asked = open[open_count] = predictions[i];
            open_count++;
        }
    }
    CB_TRY(ask(problem, method, CB_ASK_BEST, open, open_count));
    for (size_t i = 0; i < open_count; i++) {
        learnt[i] = (struct cb_known_best){method, learnt[i].asked, open[i], problem->known_best};
        problem->known_best = &learnt[i];
    }
    for (size_t i = 0; i < count; i++) {
        const cb_prediction *answer = recall(problem, method, &predictions[i]);
        predictions[i] = answer != NULL ? *answer : predictions[i];
    }
    return CB_OK;
}

cb_status cb_ask_predictor(cb_problem *problem, const cb_method *method, cb_question question,
                           cb_prediction *predictions, size_t count) {
    return question == CB_ASK_BEST ? ask_for_best(problem, method, predictions, count)
                                   : ask(problem, method, question, predictions, count);
}

cb_status cb_ask_for_curves(cb_problem *problem, const cb_method *method, const cb_curve *curves,
                            size_t count) {
    cb_predictor *predictor = NULL;
    CB_TRY(need_predictor(problem, method, &predictor));
    const cb_status status =
        predicts(problem) ? cb_predict_curves(predictor, method, curves, count) : CB_OK;
    for (size_t i = 0; i < count; i++) {
        for (size_t metric = 0; metric < CB_PREDICTED_METRICS; metric++) {
            double *values = curves[i].values[metric];
            CB_TRY(share(problem, status, values,
                         values == NULL ? 0 : curves[i].count * sizeof *values));
        }
    }
    return CB_OK;
}

bool cb_only_estimates(const cb_problem *problem, const cb_method *method) {
    const cb_system *system = &problem->system;
    const bool has_small_shards =
        system->bins.count == 0 &&
        (double)system->rows < ALIKE_ROWS * (double)system->columns * (double)method->workers;
    return problem->sampling == CB_SAMPLING_SHUFFLE || !problem->stats.exact || has_small_shards;
}

const char *cb_predictor_name(const cb_problem *problem, const cb_method *method) {
    return problem->system.bins.count > 0       ? "gaussian"
           : cb_only_estimates(problem, method) ? "estimated"
                                                : "rows";
}

size_t cb_predictions_at_a_time(const cb_problem *problem) {
    return (size_t)problem->context->ranks + FEWEST_AT_A_TIME - 1;
}
