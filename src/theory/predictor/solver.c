#include "theory/predictor/solver.h"

#include "theory/predictor/stability.h"

static const int BISECTIONS[] = {[CB_FINE] = 40, [CB_COARSE] = 8};

/* At a beta of 0 every rule is sgd, if it steps at once on each batch. */
static bool has_limit_of_sgd(const cb_solver *solver, const cb_run_settings *run) {
    return solver->evolution.model != NULL && run->beta == 0 && !run->method->delay &&
           run->method->local == 0;
}

bool cb_has_modes(const cb_solver *solver, const cb_run_settings *run) {
    return has_limit_of_sgd(solver, run) && !cb_is_averaged(run->method) &&
           !cb_is_scheduled(run->method);
}

static double noise_batch(const cb_solver *solver, const cb_run_settings *run) {
    return cb_noise_batch((double)run->batch, solver->shuffled_rows);
}

/* Of a metric, in the eigenbasis. */
static double unit_of(const cb_solver *solver, size_t metric) {
    return metric == CB_METRIC_ERROR ? 1 : solver->unit;
}

static bool is_stable(cb_solver *solver, const cb_run_settings *run, double alpha) {
    cb_run_settings scaled = *run;
    scaled.alpha = alpha * solver->unit;
    const cb_stretch stretch = cb_integrator_steady(&solver->integrator, &scaled);
    return cb_is_stable(&solver->integrator.moments.worker, &stretch, solver->scratch);
}

/* Above this the longest row overshoots: in the update, or in the steps that a worker takes alone.
 */
static double limit_of_longest_row(const cb_solver *solver, const cb_run_settings *run) {
    const cb_method *method = run->method;
    const double share = (1 - run->beta) / (method->local > 0 ? method->outer : 1);
    const double least = method->local > 1 ? fmin(share, 1 / (double)method->workers) : share;
    return 2 * least * (double)run->batch / solver->moments.max_norm2;
}

cb_status cb_solve_limit(cb_solver *solver, const cb_run_settings *run, cb_resolution resolution,
                         double *alpha_max) {
    if (has_limit_of_sgd(solver, run)) {
        CB_TRY(cb_evolution_limit(solver->context, &solver->evolution, noise_batch(solver, run),
                                  alpha_max));
        *alpha_max /= solver->unit;
        return CB_OK;
    }
    double stable =
        cb_alpha_safe_of_method(&solver->moments, run->method, (double)run->batch, run->beta);
    while (!cb_is_signalled(solver->context) && is_stable(solver, run, 2 * stable)) {
        stable *= 2;
    }
    double stride = stable;
    for (int k = 0; k < BISECTIONS[resolution] && !cb_is_signalled(solver->context); k++) {
        stride /= 2;
        stable += is_stable(solver, run, stable + stride) ? stride : 0;
    }
    *alpha_max =
        solver->misses_long_rows ? fmin(stable, limit_of_longest_row(solver, run)) : stable;
    return CB_OK;
}

static cb_status start(cb_solver *solver, const cb_run_settings *run, cb_resolution resolution) {
    cb_run_settings scaled = *run;
    scaled.alpha *= solver->unit;
    if (cb_has_modes(solver, run)) {
        return cb_evolution_start(solver->context, &solver->evolution, noise_batch(solver, run),
                                  scaled.alpha);
    }
    cb_integrator_start(&solver->integrator, &scaled, resolution);
    return CB_OK;
}

cb_status cb_solve_curve(cb_solver *solver, const cb_run_settings *run, const cb_curve *curve) {
    CB_TRY(start(solver, run, CB_FINE));
    for (size_t k = 0; k < curve->count; k++) {
        const double step = (double)curve->steps[k];
        const cb_point point = cb_has_modes(solver, run)
                                   ? cb_evolution_at(&solver->evolution, step)
                                   : cb_integrator_at(&solver->integrator, step);
        for (size_t metric = 0; metric < CB_PREDICTED_METRICS; metric++) {
            if (curve->values[metric] != NULL) {
                curve->values[metric][k] = unit_of(solver, metric) * point.metrics[metric];
            }
        }
    }
    return CB_OK;
}

static cb_status find_stall(cb_solver *solver, const cb_run_settings *run, cb_goal goal,
                            double *stall) {
    /* Growth may be slow to show. A schedule that lowers alpha or the noise may end it. */
    const bool stays = !cb_anneals(run->method);
    if (stays && !is_stable(solver, run, run->alpha)) {
        *stall = INFINITY;
    } else if (stays && run->method->has_average) {
        /* It spans ever more steps. */
        *stall = solver->integrator.moments.mean->floor.metrics[goal.metric];
    } else {
        CB_TRY(start(solver, run, stays ? CB_COARSE : CB_FINE));
        *stall = cb_integrator_stall(&solver->integrator, goal);
    }
    return CB_OK;
}

cb_status cb_solve_steps(cb_solver *solver, const cb_run_settings *run, cb_resolution resolution,
                         cb_goal goal, double most, double *steps, double *stall) {
    const double unit = cb_is_absolute(goal.metric) ? solver->unit : 1;
    goal.target /= unit;
    if (goal.metric == CB_METRIC_ERROR && goal.target < solver->unmoved) {
        *steps = INFINITY;
        if (stall != NULL) {
            *stall = solver->unmoved;
        }
        return CB_OK;
    }
    CB_TRY(start(solver, run, resolution));
    if (cb_has_modes(solver, run)) {
        if (stall != NULL) {
            *stall = unit * cb_evolution_stall(&solver->evolution, goal.metric);
        }
        *steps = cb_evolution_steps(&solver->evolution, goal, most);
        return CB_OK;
    }
    *steps = cb_integrator_steps(&solver->integrator, goal, most);
    if (stall != NULL) {
        CB_TRY(find_stall(solver, run, goal, stall));
        *stall *= unit;
    }
    return CB_OK;
}
