#include "theory/predictor.h"

#include "base/capacity.h"
#include "base/collective.h"
#include "theory/predictor/gaussian.h"
#include "theory/predictor/measure.h"
#include "theory/predictor/reduce.h"
#include "theory/predictor/saved.h"
#include "theory/predictor/subspace.h"
#include "theory/predictor/tune.h"

/* The general model is dearer, and is made when a method first needs it. */
enum {
    OF_SGD,
    GENERAL,
    MODELS
};

struct cb_predictor {
    cb_context *context;
    const cb_preconditioner *preconditioner;
    cb_node *store;
    bool has_news;
    cb_stand_in *stand_in; /* for a wide system */
    cb_eigenbasis eigenbasis;
    cb_snapshots snapshots; /* until both models are made */
    bool has_snapshots;
    cb_mean means[MODELS];
    cb_model models[MODELS];
    cb_solver solver;
    cb_pool pool;
};

static bool is_endless(const cb_system *system) {
    return system->bins.count > 0;
}

cb_status cb_predictor_check(cb_context *context, const cb_system *system, const cb_stats *stats) {
    if (is_endless(system)) {
        return CB_OK;
    }
    if (!stats->exact) {
        return stats->solved
                   ? CB_OK
                   : cb_fail(context, CB_ERROR_INPUT,
                             "the predictor needs the solution, which is not found for more than "
                             "%d columns under a --metric of scores, and this system has %zu",
                             CB_MOST_EXACT_COLUMNS, system->columns);
    }
    const double d = (double)stats->dimension;
    const double sample =
        fmin((double)cb_row_sample_size(system, stats->dimension), (double)system->stored.count);
    const double n = (double)system->columns;
    const double real = cb_suits_single(stats) ? 0.5 : 1; /* in doubles */
    const double values = d * (n + real * n + d * CB_SLOTS / 2 + fmax(real * (sample + d), 3 * d)) +
                          (double)system->stored.count;
    return cb_check_capacity(context, values * sizeof(double), "the predictor");
}

/* Rank 0 reduces the model for all, so that every rank holds the same bits. */
static cb_status share_reduced(cb_context *context, const cb_model *full, size_t axes,
                               cb_model *model) {
    CB_TRY(cb_agree(context,
                    context->rank == 0 ? cb_model_reduce(context, full, axes, model) : CB_OK));
    size_t order = model->order;
    cb_broadcast(context, &order, sizeof order);
    if (context->rank != 0) {
        cb_model_take(model, order, full->pairs, axes);
    }
    CB_TRY(cb_pool_agree(context, &model->pool, "the predictor's model"));
    cb_broadcast(context, model->values, model->value_count * sizeof *model->values);
    return CB_OK;
}

static cb_status measure_rows(cb_predictor *p, int which, cb_model *full) {
    if (!p->has_snapshots) {
        cb_pool_release(&p->snapshots.pool); /* of a try that was stopped */
        CB_TRY(cb_snapshots_take(p->context, &p->eigenbasis, &p->snapshots));
        p->has_snapshots = true;
    }
    if (which == GENERAL) {
        CB_TRY(cb_snapshots_add_damped(p->context, &p->eigenbasis, &p->snapshots));
    }
    return cb_model_measure(p->context, &p->eigenbasis, &p->snapshots, which == GENERAL,
                            &p->means[which], full);
}

static cb_status make_model(cb_predictor *p, int which) {
    cb_context *context = p->context;
    const cb_eigenbasis *eigenbasis = &p->eigenbasis;
    cb_mean *mean = &p->means[which];
    cb_pool_release(&p->models[which].pool);
    CB_TRY(cb_mean_take(context, eigenbasis, &p->pool, mean));
    cb_model full = {0};
    cb_status status =
        p->stand_in != NULL
            ? cb_estimated_model(context, eigenbasis, &p->solver.moments, mean, &full)
        : is_endless(eigenbasis->system) ? cb_gaussian_model(context, eigenbasis, mean, &full)
                                         : measure_rows(p, which, &full);
    if (status == CB_OK) {
        status = share_reduced(context, &full, which == GENERAL ? mean->dimension : 0,
                               &p->models[which]);
    }
    cb_pool_release(&full.pool);
    return status;
}

/* A model that needs no rows is too cheap to be saved. */
static cb_status load_or_make_model(cb_predictor *p, int which) {
    if (is_endless(p->eigenbasis.system)) {
        return make_model(p, which);
    }
    const cb_preconditioner *scaling = p->preconditioner;
    const cb_phrase key =
        cb_phrase_of("%s_%d_%a", which == GENERAL ? "general" : "sgd",
                     scaling != NULL ? (int)scaling->top : 0, scaling != NULL ? scaling->power : 0);
    cb_model *model = &p->models[which];
    cb_mean *mean = &p->means[which];
    CB_TRY(cb_mean_take(p->context, &p->eigenbasis, &p->pool, mean));
    if (cb_any(p->context, !cb_load_model(p->store, key.text, model, mean))) {
        CB_TRY(make_model(p, which));
        cb_save_model(p->store, key.text, model, mean);
        p->has_news = true;
    }
    return CB_OK;
}

static cb_status take_general_model(cb_predictor *p) {
    cb_solver *solver = &p->solver;
    const cb_system *system = p->eigenbasis.system;
    CB_TRY(load_or_make_model(p, GENERAL));
    const cb_model *model = &p->models[GENERAL];
    solver->integrator = cb_integrator_take(p->context, &p->pool, model, &p->means[GENERAL],
                                            system->rows > 0 ? (double)system->rows : INFINITY,
                                            solver->shuffled_rows);
    double *scratch = CB_TAKE(&p->pool, double, (model->order + 1) * model->order);
    CB_TRY(cb_pool_agree(p->context, &p->pool, "the predictor"));
    solver->scratch = scratch;
    cb_pool_release(&p->snapshots.pool);
    return CB_OK;
}

cb_status cb_predictor_prepare(cb_predictor *predictor, const cb_method *method, bool *has_news) {
    const cb_solver *solver = &predictor->solver;
    const cb_run_settings run = {.method = method};
    if (solver->scratch == NULL && !(method->rule == &cb_sgd_rule && cb_has_modes(solver, &run))) {
        CB_TRY(take_general_model(predictor));
    }
    if (has_news != NULL) {
        *has_news = predictor->has_news;
        predictor->has_news = false;
    }
    return CB_OK;
}

static cb_status find_stand_in(cb_predictor *p, const cb_system *system, const cb_stats *stats) {
    p->stand_in = CB_TAKE(&p->pool, cb_stand_in, 1);
    CB_TRY(cb_pool_agree(p->context, &p->pool, "the predictor"));
    cb_spectrum *spectrum = &p->stand_in->spectrum;
    if (cb_any(p->context, !cb_load_spectrum(p->store, spectrum))) {
        CB_TRY(cb_estimate_spectrum(p->context, system, stats, spectrum));
        cb_save_spectrum(p->store, spectrum);
        p->has_news = true;
    }
    cb_stand_in_for(system, stats, p->preconditioner, p->stand_in);
    return CB_OK;
}

static cb_status build(cb_predictor *p, const cb_system *system, const cb_stats *stats,
                       cb_sampling sampling) {
    cb_context *context = p->context;
    const cb_preconditioner *preconditioner = p->preconditioner;
    if (!stats->exact) {
        CB_TRY(find_stand_in(p, system, stats));
        system = &p->stand_in->system;
        preconditioner = preconditioner != NULL ? &p->stand_in->preconditioner : NULL;
    }
    CB_TRY(cb_eigenbasis_open(context, system, stats, sampling, preconditioner, &p->pool,
                              &p->eigenbasis));
    p->solver = (cb_solver){
        .context = context,
        .moments =
            preconditioner == NULL ? cb_moments_under(stats, sampling) : preconditioner->moments,
        .unit = p->eigenbasis.unit,
        .shuffled_rows = sampling == CB_SAMPLING_SHUFFLE ? (double)system->rows : INFINITY,
        .misses_long_rows = !stats->exact,
        .unmoved = !stats->exact && system->outputs == 0 && system->ridge == 0
                       ? fdim(1, (double)system->rows / (double)system->columns)
                       : 0,
    };
    if (is_endless(system)) {
        return CB_OK;
    }
    CB_TRY(load_or_make_model(p, OF_SGD));
    p->solver.evolution = cb_evolution_take(&p->pool, &p->models[OF_SGD], &p->means[OF_SGD]);
    return cb_pool_agree(context, &p->pool, "the predictor");
}

cb_status cb_predictor_create(cb_context *context, const cb_system *system, const cb_stats *stats,
                              cb_sampling sampling, const cb_preconditioner *preconditioner,
                              cb_node *store, cb_predictor **predictor) {
    *predictor = NULL;
    CB_TRY(cb_predictor_check(context, system, stats));
    if (is_endless(system) && sampling == CB_SAMPLING_ROW_NORM) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "an endless stream has no rows to choose among by their norms");
    }
    cb_pool pool = {0};
    cb_predictor *p = CB_TAKE(&pool, cb_predictor, 1);
    cb_status status = cb_pool_agree(context, &pool, "the predictor");
    if (status != CB_OK) {
        cb_pool_release(&pool);
        return status;
    }
    *p = (cb_predictor){
        .context = context, .preconditioner = preconditioner, .store = store, .pool = pool};
    status = build(p, system, stats, sampling);
    if (status != CB_OK) {
        cb_predictor_free(&p);
    }
    *predictor = p;
    return status;
}

void cb_predictor_free(cb_predictor **predictor) {
    cb_predictor *p = *predictor;
    if (p != NULL) {
        cb_pool pool = p->pool; /* which holds the predictor itself */
        cb_pool_release(&p->snapshots.pool);
        cb_pool_release(&p->models[OF_SGD].pool);
        cb_pool_release(&p->models[GENERAL].pool);
        cb_pool_release(&pool);
        *predictor = NULL;
    }
}

static int owner_of(const cb_predictor *p, size_t item) {
    return (int)(item % (size_t)p->context->ranks);
}

typedef cb_status item_task(cb_solver *solver, const cb_method *method, void *list, size_t item);

/* Runs the task on this rank's items. Then all get each item, if those are of `size` bytes. */
static cb_status share_out(cb_predictor *p, const cb_method *method, item_task *task, void *list,
                           size_t count, size_t size) {
    cb_context *context = p->context;
    CB_TRY(count > 0 ? cb_predictor_prepare(p, method, NULL) : CB_OK);
    cb_status status = CB_OK;
    for (size_t i = 0; i < count && status == CB_OK && !cb_is_signalled(context); i++) {
        if (owner_of(p, i) == context->rank) {
            if (count > 1) { /* a single question is part of some longer task */
                cb_progress(context, "predicting", (double)i / (double)count);
            }
            status = task(&p->solver, method, list, i);
        }
    }
    CB_TRY(cb_agree(context, status == CB_STOPPED ? CB_OK : status));
    CB_TRY(cb_stop_if_signalled(context));
    for (size_t i = 0; size > 0 && i < count; i++) {
        cb_broadcast_from(context, owner_of(p, i), (char *)list + i * size, size);
    }
    return CB_OK;
}

static cb_run_settings run_of(const cb_method *method, int64_t batch, double alpha, double beta,
                              int64_t length) {
    return (cb_run_settings){method, batch, alpha, method->rule == &cb_sgd_rule ? 0 : beta, length};
}

static cb_status find_limit(cb_solver *solver, const cb_method *method, void *list, size_t item) {
    cb_limit *limit = (cb_limit *)list + item;
    const cb_run_settings run = run_of(method, limit->batch, 0, limit->beta, 0);
    return cb_solve_limit(solver, &run, CB_FINE, &limit->alpha_max);
}

cb_status cb_predict_alpha_max(cb_predictor *predictor, const cb_method *method, cb_limit *limits,
                               size_t count) {
    return share_out(predictor, method, find_limit, limits, count, sizeof *limits);
}

static cb_status find_curve(cb_solver *solver, const cb_method *method, void *list, size_t item) {
    const cb_curve *curve = *(const cb_curve **)list + item;
    const cb_run_settings run =
        run_of(method, curve->batch, curve->alpha, curve->beta, curve->length);
    return cb_solve_curve(solver, &run, curve);
}

cb_status cb_predict_curves(cb_predictor *predictor, const cb_method *method,
                            const cb_curve *curves, size_t count) {
    CB_TRY(share_out(predictor, method, find_curve, &curves, count, 0));
    for (size_t i = 0; i < count; i++) {
        for (size_t metric = 0; metric < CB_PREDICTED_METRICS; metric++) {
            double *values = curves[i].values[metric];
            cb_broadcast_from(predictor->context, owner_of(predictor, i), values,
                              values == NULL ? 0 : curves[i].count * sizeof *values);
        }
    }
    return CB_OK;
}

static cb_status find_steps(cb_solver *solver, const cb_method *method, void *list, size_t item) {
    cb_prediction *asked = (cb_prediction *)list + item;
    const cb_run_settings run =
        run_of(method, asked->batch, asked->alpha, asked->beta, asked->length);
    return cb_solve_steps(solver, &run, CB_FINE, asked->goal, INFINITY, &asked->steps,
                          &asked->stall);
}

cb_status cb_predict_steps(cb_predictor *predictor, const cb_method *method,
                           cb_prediction *predictions, size_t count) {
    return share_out(predictor, method, find_steps, predictions, count, sizeof *predictions);
}

static cb_status find_best(cb_solver *solver, const cb_method *method, void *list, size_t item) {
    cb_prediction *asked = (cb_prediction *)list + item;
    cb_run_settings run = run_of(method, asked->batch, asked->alpha, asked->beta, asked->length);
    CB_TRY(cb_tune(solver, asked->goal, &run, &asked->alpha_max));
    asked->alpha = run.alpha;
    asked->beta = run.beta;
    return find_steps(solver, method, list, item);
}

cb_status cb_predict_best(cb_predictor *predictor, const cb_method *method,
                          cb_prediction *predictions, size_t count) {
    return share_out(predictor, method, find_best, predictions, count, sizeof *predictions);
}
