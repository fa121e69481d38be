#include "experiment/sweep_grid.h"

#include "experiment/batches.h"
#include "experiment/predictions.h"
#include "experiment/shortfall.h"
#include "experiment/warnings.h"

#include <math.h>
#include <string.h>

static cb_status load_sweeps(cb_experiment *experiment, bool measured) {
    const cb_options *options = experiment->options;
    const cb_node *result = experiment->session->result;
    cb_sweeps *sweeps = &experiment->sweeps;
    CB_TRY(
        cb_load_sweeps(experiment->context, cb_get(result, "sweeps"), &experiment->pool, sweeps));
    bool matches = sweeps->count == options->methods.count * options->targets.count;
    for (size_t i = 0; matches && i < sweeps->count; i++) {
        const cb_sweep *sweep = &sweeps->items[i];
        const cb_integers batches =
            cb_batches_of(experiment, cb_method_of_sweep(experiment, sweep));
        matches = strcmp(sweep->method, cb_method_of_sweep(experiment, sweep)->label) == 0 &&
                  sweep->goal.target == options->targets.items[i % options->targets.count] &&
                  sweep->goal.metric == options->metric &&
                  (sweep->measured == CB_YES) == measured && sweep->point_count == batches.count;
        for (size_t j = 0; matches && j < sweep->point_count; j++) {
            matches = sweep->points[j].batch == batches.items[j];
        }
    }
    return matches ? CB_OK
                   : cb_refuse_record(experiment->context, result, "sweeps",
                                      "do not have a point for each method, target and batch");
}

static void describe_method(const cb_experiment *experiment, cb_sweep *sweep, bool predict) {
    const cb_method *method = cb_method_of_sweep(experiment, sweep);
    if (predict && cb_is_linear(method) && cb_is_predictable(sweep->goal.metric)) {
        sweep->predictor = cb_predictor_name(experiment->problem, method);
    }
    if (cb_is_preconditioned(method)) {
        sweep->b_c = cb_critical_batch(cb_moments_of(experiment->problem, method));
        sweep->d_eff = cb_effective_dimension(cb_moments_of(experiment->problem, method));
    }
    cb_save_sweep(sweep);
}

cb_status cb_list_sweeps(cb_experiment *experiment, bool measured, bool predict) {
    cb_session *session = experiment->session;
    const cb_options *options = experiment->options;
    CB_TRY(cb_check_experiment(experiment));
    CB_TRY(cb_session_begin(session, experiment->problem->system.description));
    CB_TRY(cb_list_batches(experiment, predict));
    if (cb_get(session->result, "sweeps") == NULL) {
        cb_node *list = cb_put_list(session->result, "sweeps");
        const size_t targets = options->targets.count;
        for (size_t i = 0; i < options->methods.count * targets; i++) {
            const cb_goal goal = {options->metric, options->targets.items[i % targets]};
            const cb_method *method = &options->methods.items[i / targets];
            cb_append_sweep(list, method->label, goal, measured, cb_batches_of(experiment, method));
        }
        CB_TRY(cb_session_check_result(session));
    }
    CB_TRY(cb_session_check_state(session, load_sweeps(experiment, measured)));
    for (size_t i = 0; i < experiment->sweeps.count; i++) {
        describe_method(experiment, &experiment->sweeps.items[i], predict);
    }
    return CB_OK;
}

static void take_prediction(const cb_experiment *experiment, const cb_sweep *sweep,
                            cb_sweep_point *point, const cb_prediction *best) {
    const cb_method *method = cb_method_of_sweep(experiment, sweep);
    cb_schedule schedule = cb_schedule_for(experiment, method, point->batch);
    point->alpha = best->alpha;
    point->beta = method->rule->parameters > 0 ? best->beta : NAN;
    point->alpha_max = best->alpha_max;
    point->predicted_steps = best->steps;
    if (sweep->measured != CB_YES) {
        const bool in_time = best->steps <= (double)schedule.length;
        point->outcome = cb_outcome_of((cb_ending){.has_target = true, .reached = in_time});
        point->rows_seen = in_time ? cb_rows_to_reach(&schedule, best->steps) : NAN;
    } else if (cb_is_hopeless(experiment, method, sweep->goal, point->batch, best->steps)) {
        point->outcome = CB_OUTCOME_SKIPPED;
    }
    cb_save_point(point);
}

/* The sweeps of one method, whose points are taken as one list. */
static cb_status predict_method(cb_experiment *experiment, const cb_sweep *sweeps, bool is_last,
                                cb_prediction *best) {
    const cb_method *method = cb_method_of_sweep(experiment, sweeps);
    const size_t batches = sweeps->point_count;
    const size_t total =
        sweeps->predictor != NULL ? experiment->options->targets.count * batches : 0;
    size_t done = 0;
    while (done < total && !isnan(sweeps[done / batches].points[done % batches].alpha)) {
        done++;
    }
    while (done < total) {
        const size_t count =
            cb_smaller(total - done, cb_predictions_at_a_time(experiment->problem));
        for (size_t i = 0; i < count; i++) {
            best[i] = cb_best_wanted(method, sweeps->points[(done + i) % batches].batch,
                                     sweeps[(done + i) / batches].goal);
        }
        CB_TRY(cb_ask_predictor(experiment->problem, method, CB_ASK_BEST, best, count));
        for (size_t i = 0; i < count; i++, done++) {
            const cb_sweep *sweep = &sweeps[done / batches];
            take_prediction(experiment, sweep, &sweep->points[done % batches], &best[i]);
        }
        if (done < total || !is_last) {
            CB_TRY(cb_session_checkpoint(experiment->session));
        }
    }
    return CB_OK;
}

cb_status cb_predict_sweeps(cb_experiment *experiment) {
    const cb_sweeps *sweeps = &experiment->sweeps;
    const size_t targets = experiment->options->targets.count;
    cb_prediction *best =
        CB_TAKE(&experiment->pool, cb_prediction, cb_predictions_at_a_time(experiment->problem));
    CB_TRY(cb_pool_agree(experiment->context, &experiment->pool, "the predictions"));
    for (size_t i = 0; i < sweeps->count; i += targets) {
        CB_TRY(predict_method(experiment, &sweeps->items[i], i + targets == sweeps->count, best));
    }
    return cb_session_check_result(experiment->session);
}
