#include "experiment/run_grid.h"

#include "experiment/batches.h"
#include "experiment/goals.h"
#include "experiment/predictions.h"
#include "experiment/warnings.h"
#include "sgd/observables.h"

#include <math.h>
#include <string.h>

/* The runs of one method at one choice of alpha, a cell for each batch. */
typedef struct column {
    const cb_method *method;
    cb_alpha_choice choice;
    bool is_predicted;
    cb_prediction *cells;
} column;

static cb_alpha_choice default_alpha(cb_experiment *experiment) {
    const cb_goal goal = cb_only_goal(experiment);
    bool can_predict = !isnan(goal.target) && !cb_solution_misses(experiment->problem, goal);
    if (can_predict && !cb_is_predictable(goal.metric)) {
        cb_warn(
            experiment->context, "no_prediction",
            "an accuracy cannot be predicted, so each batch runs at alpha_safe, which may stall "
            "short of it: sweep finds the best alpha");
        can_predict = false;
    }
    if (can_predict && !experiment->problem->stats.exact) {
        cb_warn(experiment->context, "no_prediction",
                "this system is too wide for exact predictions, so each batch runs at alpha_safe: "
                "%ssweep finds the best alpha",
                experiment->problem->stats.solved ? "--alpha best takes an estimate, and " : "");
        can_predict = false;
    }
    can_predict =
        can_predict && cb_can_predict(experiment->problem, "each batch runs at alpha_safe");
    const cb_alpha_rule rule = can_predict ? CB_ALPHA_BEST : CB_ALPHA_SAFE;
    cb_put_texts(cb_get(experiment->session->result, "options"), "alpha",
                 &cb_alpha_rule_names[rule], 1, "the step sizes");
    return (cb_alpha_choice){.rule = rule};
}

/* NAN for the best, which has no formula. */
static double alpha_by_formula(const cb_experiment *experiment, const column *c, int64_t batch,
                               double beta) {
    const cb_problem *problem = experiment->problem;
    switch (c->choice.rule) {
    case CB_ALPHA_NUMBER:
        return c->choice.number;
    case CB_ALPHA_SAFE:
        return cb_safe_alpha_of(problem, c->method, batch, beta);
    case CB_ALPHA_ARTICLE:
        return cb_alpha_article(cb_moments_of(problem, c->method), (double)batch);
    default:
        return NAN;
    }
}

static cb_status fill_column(cb_experiment *experiment, column *c, bool predict) {
    const cb_goal goal = cb_only_goal(experiment);
    const cb_integers batches = cb_batches_of(experiment, c->method);
    const size_t count = batches.count;
    const bool tunes_alpha = c->choice.rule == CB_ALPHA_BEST;
    const double beta = cb_beta_of(c->method, tunes_alpha);
    for (size_t i = 0; i < count; i++) {
        const int64_t batch = batches.items[i];
        c->cells[i] = (cb_prediction){.batch = batch,
                                      .alpha = alpha_by_formula(experiment, c, batch, beta),
                                      .beta = beta,
                                      .length = cb_most_steps(experiment, c->method, batch),
                                      .goal = goal,
                                      .steps = NAN,
                                      .stall = NAN,
                                      .alpha_max = NAN};
    }
    predict &= cb_is_linear(c->method);
    c->is_predicted = predict || tunes_alpha || isnan(beta);
    cb_problem *problem = experiment->problem;
    if (tunes_alpha || isnan(beta)) {
        CB_TRY(cb_ask_predictor(problem, c->method, CB_ASK_BEST, c->cells, count));
    } else if (predict) {
        CB_TRY(cb_ask_predictor(problem, c->method, CB_ASK_ALPHA_MAX, c->cells, count));
        CB_TRY(cb_ask_predictor(problem, c->method, CB_ASK_STEPS, c->cells,
                                isnan(goal.target) || !cb_is_predictable(goal.metric) ? 0 : count));
    }
    for (size_t i = 0; predict && i < count; i++) {
        CB_TRY(cb_warn_of_alpha(experiment, c->method, &c->cells[i]));
    }
    return CB_OK;
}

static void add_run(cb_experiment *experiment, const column *c, const cb_prediction *cell) {
    cb_run *run = cb_add_run(&experiment->runs, c->method, cell->batch, cell->alpha, cell->beta);
    run->alpha_rule = c->choice.rule;
    run->target = cell->goal.target;
    run->alpha_max = cell->alpha_max;
    run->predictor = c->is_predicted ? cb_predictor_name(experiment->problem, c->method) : NULL;
    run->predicted_steps = cell->steps;
    run->predicted_stall = cell->stall;
    cb_save_run(run);
}

/* The list joins the result only once it is whole, so a command that is stopped starts it anew. */
static cb_status write_runs(cb_experiment *experiment, cb_alpha_choices alphas, bool predict) {
    const cb_methods methods = experiment->options->methods;
    const size_t batches = experiment->batches.count;
    const size_t count = methods.count * alphas.count;
    column *columns = CB_TAKE(&experiment->pool, column, count);
    cb_prediction *cells = CB_TAKE(&experiment->pool, cb_prediction, (count * batches));
    experiment->runs.items = CB_TAKE(&experiment->pool, cb_run, (count * batches));
    CB_TRY(cb_pool_agree(experiment->context, &experiment->pool, "the runs"));
    for (size_t k = 0; k < count; k++) {
        columns[k] = (column){&methods.items[k / alphas.count], alphas.items[k % alphas.count],
                              .cells = cells + k * batches};
        CB_TRY(fill_column(experiment, &columns[k], predict));
    }
    experiment->runs.list = cb_put_list(experiment->session->result, "runs");
    for (const column *first = columns; first < columns + count; first += alphas.count) {
        for (size_t k = 0; k < cb_runs_of_method(experiment, first->method); k++) {
            const column *c = &first[k % alphas.count];
            add_run(experiment, c, &c->cells[k / alphas.count]);
        }
    }
    return cb_session_check_result(experiment->session);
}

size_t cb_first_run_of(const cb_experiment *experiment, const cb_method *method) {
    size_t first = 0;
    for (const cb_method *before = experiment->options->methods.items; before < method; before++) {
        first += cb_runs_of_method(experiment, before);
    }
    return first;
}

const cb_method *cb_method_of_run(const cb_experiment *experiment, size_t index) {
    const cb_method *method = experiment->options->methods.items;
    for (; index >= cb_runs_of_method(experiment, method); method++) {
        index -= cb_runs_of_method(experiment, method);
    }
    return method;
}

static cb_status load_runs(cb_experiment *experiment) {
    const cb_node *result = experiment->session->result;
    const cb_methods methods = experiment->options->methods;
    const size_t count = cb_first_run_of(experiment, methods.items + methods.count);
    const size_t alphas = cb_alphas_per_batch(experiment->options);
    cb_runs *runs = &experiment->runs;
    CB_TRY(
        cb_load_runs(experiment->context, cb_get(result, "runs"), count, &experiment->pool, runs));
    bool matches = runs->count == count;
    for (size_t i = 0; matches && i < runs->count; i++) {
        const cb_method *method = cb_method_of_run(experiment, i);
        const size_t place = (i - cb_first_run_of(experiment, method)) / alphas;
        matches = runs->items[i].batch == cb_batches_of(experiment, method).items[place] &&
                  strcmp(runs->items[i].method, method->label) == 0;
    }
    return matches ? CB_OK
                   : cb_refuse_record(experiment->context, result, "runs",
                                      "are not one for each method, batch and alpha");
}

cb_status cb_list_runs(cb_experiment *experiment, bool predict) {
    cb_session *session = experiment->session;
    const cb_options *options = experiment->options;
    const cb_node *data = experiment->problem->system.description;
    if (cb_get(session->result, "runs") != NULL) {
        CB_TRY(cb_session_begin(session, data));
        CB_TRY(cb_list_batches(experiment, predict));
        return cb_session_check_state(session, load_runs(experiment));
    }
    cb_alpha_choices alphas = options->alphas;
    if (predict || cb_asks_for_alpha(alphas, CB_ALPHA_BEST) ||
        cb_asks_for_best_beta(options->methods)) {
        CB_TRY(cb_require_predictor(experiment->problem));
    }
    CB_TRY(cb_check_experiment(experiment));
    cb_alpha_choice by_default;
    if (alphas.count == 0) {
        by_default = default_alpha(experiment);
        alphas = (cb_alpha_choices){.items = &by_default, .count = 1};
    }
    CB_TRY(cb_session_begin(session, data));
    CB_TRY(cb_list_batches(experiment, predict || cb_asks_for_alpha(alphas, CB_ALPHA_BEST)));
    return write_runs(experiment, alphas, predict);
}

cb_status cb_predict_runs(cb_experiment *experiment, const cb_method *method, cb_run *runs,
                          size_t count) {
    cb_pool *pool = &experiment->pool;
    cb_curve *curves = CB_TAKE(pool, cb_curve, count);
    const cb_stats *stats = &experiment->problem->stats;
    const cb_metric_set metrics = cb_metrics_of(&experiment->problem->system, stats) &
                                  ~(stats->exact ? 0 : 1U << CB_METRIC_TEST_LOSS);
    for (size_t i = 0; !pool->failed && i < count; i++) {
        const size_t points = runs[i].steps.count;
        curves[i] = (cb_curve){.batch = runs[i].batch,
                               .alpha = points > 0 ? runs[i].alpha : 0,
                               .beta = cb_beta_of_run(&runs[i]),
                               .length = cb_most_steps(experiment, method, runs[i].batch),
                               .steps = runs[i].steps.items,
                               .count = points};
        for (cb_metric metric = 0; metric < CB_PREDICTED_METRICS; metric++) {
            curves[i].values[metric] =
                cb_has_metric(metrics, metric) ? CB_TAKE(pool, double, points) : NULL;
        }
    }
    CB_TRY(cb_pool_agree(experiment->context, pool, "the expected curves"));
    CB_TRY(cb_ask_for_curves(experiment->problem, method, curves, count));
    for (size_t i = 0; i < count; i++) {
        for (cb_metric metric = 0; metric < CB_PREDICTED_METRICS; metric++) {
            const double *values = curves[i].values[metric];
            runs[i].predicted[metric] = (cb_numbers){values, values == NULL ? 0 : curves[i].count};
        }
        cb_save_run(&runs[i]);
    }
    return cb_session_check_result(experiment->session);
}
