/* `sweep`: the steps of each method to each target at the best alpha of each batch, and their fit.
 */
#include "commands/commands.h"
#include "experiment/alpha_grid.h"
#include "experiment/groups.h"
#include "experiment/knee.h"
#include "experiment/predictions.h"
#include "experiment/runner/memory.h"
#include "experiment/shortfall.h"
#include "experiment/sweep_grid.h"
#include "experiment/sweep_point.h"
#include "experiment/warnings.h"

#include <math.h>

static double work_left(const cb_experiment *experiment) {
    const cb_sweeps *sweeps = &experiment->sweeps;
    double work = 0;
    for (const cb_sweep *sweep = sweeps->items; sweep < sweeps->items + sweeps->count; sweep++) {
        for (size_t i = 0; i < sweep->point_count; i++) {
            if (sweep->points[i].outcome == CB_OUTCOME_STOPPED) {
                work += cb_work_of_point(experiment, sweep, &sweep->points[i]);
            }
        }
    }
    return work;
}

static cb_status measure_sweeps(cb_experiment *experiment) {
    const cb_sweeps *sweeps = &experiment->sweeps;
    const double work = work_left(experiment);
    cb_task_progress progress = {.label = "sweeping"};
    for (const cb_sweep *sweep = sweeps->items; sweep < sweeps->items + sweeps->count; sweep++) {
        for (cb_sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
             point++) {
            if (point->outcome == CB_OUTCOME_STOPPED) {
                CB_TRY(progress.before > 0 ? cb_session_checkpoint(experiment->session) : CB_OK);
                progress.share = cb_work_of_point(experiment, sweep, point) / work;
                CB_TRY(cb_measure_point(experiment, sweep, point, progress));
                progress.before += progress.share;
            } else if (point->run != CB_ABSENT && isnan(point->predicted_steps)) {
                CB_TRY(cb_predict_point(experiment, sweep, point)); /* older versions did so last */
            }
        }
    }
    return CB_OK;
}

static void conclude_sweep(cb_experiment *experiment, cb_sweep *sweep) {
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (sweep->points[i].run != CB_ABSENT) {
            const cb_run *run = &experiment->runs.items[sweep->points[i].run];
            cb_warn_if_far_apart(experiment, cb_method_of_sweep(experiment, sweep), run);
            cb_warn_if_diverged(experiment, cb_method_of_sweep(experiment, sweep), run);
        }
    }
    cb_warn_of_points(experiment, sweep, CB_OUTCOME_UNREACHED);
    cb_warn_of_fit(experiment, sweep->goal.target);
    cb_fit_knee(sweep, (double)cb_most_batch(experiment->problem));
    if (experiment->options->batches.count != 1) { /* as in an array's task, which wants no fit */
        cb_warn_of_knee(experiment->context, sweep);
    }
    cb_warn_of_large_knee(experiment, sweep);
}

/* The runs come in the order of the points that they measure. */
static cb_status load_runs(cb_experiment *experiment) {
    const cb_sweeps *sweeps = &experiment->sweeps;
    cb_node *result = experiment->session->result;
    cb_runs *runs = &experiment->runs;
    CB_TRY(cb_load_runs(experiment->context, cb_get(result, "runs"),
                        sweeps->count * experiment->batches.count, &experiment->pool, runs));
    size_t next = 0;
    for (const cb_sweep *sweep = sweeps->items; sweep < sweeps->items + sweeps->count; sweep++) {
        for (size_t i = 0; i < sweep->point_count; i++) {
            const cb_sweep_point *point = &sweep->points[i];
            if (point->run != CB_ABSENT && ((size_t)point->run != next || next == runs->count ||
                                            runs->items[next++].batch != point->batch)) {
                return cb_refuse_record(experiment->context, point->node, "run",
                                        "is not the run of that point");
            }
        }
    }
    return next == runs->count
               ? CB_OK
               : cb_refuse_record(experiment->context, result, "runs", "outnumber their points");
}

static bool has_linear_method(cb_methods methods) {
    bool found = false;
    for (size_t i = 0; i < methods.count; i++) {
        found |= cb_is_linear(&methods.items[i]);
    }
    return found;
}

static cb_status sweep(cb_experiment *experiment) {
    cb_session *session = experiment->session;
    const cb_sweeps *sweeps = &experiment->sweeps;
    CB_TRY(cb_problem_start_engine(experiment->problem));
    CB_TRY(cb_check_memory_ahead(experiment, CB_MOST_PLACES_AT_ONCE,
                                 experiment->options->targets.count));
    const bool predict =
        has_linear_method(experiment->options->methods) &&
        cb_can_predict(experiment->problem,
                       "the search for alpha starts from a guess and no batch is skipped");
    CB_TRY(cb_list_sweeps(experiment, true, predict));
    if (cb_get(session->result, "runs") == NULL) {
        CB_TRY(predict ? cb_predict_sweeps(experiment) : CB_OK);
        cb_put_list(session->result, "runs");
    }
    CB_TRY(cb_session_check_state(session, load_runs(experiment)));
    for (size_t i = 0; i < sweeps->count; i++) {
        cb_warn_of_points(experiment, &sweeps->items[i], CB_OUTCOME_SKIPPED);
    }
    CB_TRY(cb_take_groups(experiment));
    CB_TRY(measure_sweeps(experiment));
    for (size_t i = 0; i < sweeps->count; i++) {
        conclude_sweep(experiment, &sweeps->items[i]);
    }
    return CB_OK;
}

cb_status cb_command_sweep(cb_session *session) {
    return cb_conduct_experiment(session, sweep);
}
