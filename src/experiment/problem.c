#include "experiment/problem.h"

#include "base/collective.h"
#include "data/regroup.h"

static void split(cb_problem *problem, int groups) {
    const cb_context *context = problem->context;
    problem->groups = groups;
    problem->group_index = (int)((int64_t)context->rank * groups / context->ranks);
    cb_context_split(context, problem->group_index, &problem->group);
}

void cb_problem_open(cb_problem *problem, cb_context *context, int groups, cb_sampling sampling) {
    *problem = (cb_problem){.context = context, .sampling = sampling};
    split(problem, groups);
}

cb_status cb_problem_load(cb_problem *problem, const cb_data_options *data, const char *kernel) {
    CB_TRY(cb_choose_kernel(problem->context, kernel, &problem->kernel));
    return cb_agree(problem->context,
                    cb_system_load_part(problem->context, &problem->group, data, &problem->system));
}

cb_status cb_problem_compute_stats(cb_problem *problem, bool needs_solution) {
    /* One group computes for all: groups of unlike sizes would round differently. */
    CB_TRY(cb_agree(problem->context,
                    problem->group_index == 0
                        ? (needs_solution ? cb_stats_compute : cb_stats_compute_unsolved)(
                              &problem->group, &problem->system, &problem->stats)
                        : CB_OK));
    if (problem->groups > 1) {
        CB_TRY(cb_stats_share(problem->context, &problem->system, &problem->stats));
    }
    problem->moments = cb_moments_under(&problem->stats, problem->sampling);
    return cb_prepare_method(problem, &cb_plain_sgd);
}

static void leave_group(cb_problem *problem) {
    for (cb_conditioning *each = problem->conditionings; each != NULL; each = each->next) {
        cb_predictor_free(&each->predictor);
    }
    cb_engine_free(&problem->engine);
    cb_context_close(&problem->group);
}

cb_status cb_problem_regroup(cb_problem *problem, int groups) {
    leave_group(problem);
    split(problem, groups);
    const cb_grouping grouping = {problem->context, &problem->group, groups, problem->group_index};
    cb_system *system = &problem->system;
    CB_TRY(cb_regroup_values(&grouping, system->stored.count, system->outputs, &problem->stats.pool,
                             &problem->stats.residuals));
    return cb_regroup_system(&grouping, system);
}

cb_conditioning *cb_conditioning_of(const cb_problem *problem, const cb_method *method) {
    cb_conditioning *found = problem->conditionings;
    while (found != NULL && (found->preconditioner.top != method->top ||
                             found->preconditioner.power != method->power)) {
        found = found->next;
    }
    return found;
}

cb_status cb_prepare_method(cb_problem *problem, const cb_method *method) {
    if (cb_conditioning_of(problem, method) != NULL) {
        return CB_OK;
    }
    cb_conditioning *made = CB_TAKE(&problem->pool, cb_conditioning, 1);
    CB_TRY(cb_pool_agree(problem->context, &problem->pool, "a method"));
    *made = (cb_conditioning){.preconditioner.moments = problem->moments,
                              .next = problem->conditionings};
    problem->conditionings = made;
    if (cb_is_preconditioned(method)) {
        cb_preconditioner *preconditioner = &made->preconditioner;
        CB_TRY(cb_agree(problem->context,
                        cb_preconditioner_create(&problem->group, &problem->system, &problem->stats,
                                                 problem->sampling, method, preconditioner)));
        /* Groups of unlike sizes round differently, and must decide alike. */
        cb_broadcast(problem->context, &preconditioner->moments, sizeof preconditioner->moments);
    }
    return CB_OK;
}

const cb_moments *cb_moments_of(const cb_problem *problem, const cb_method *method) {
    return &cb_conditioning_of(problem, method)->preconditioner.moments;
}

double cb_safe_alpha_of(const cb_problem *problem, const cb_method *method, int64_t batch,
                        double beta) {
    return cb_is_linear(method) ? cb_alpha_safe_of_method(cb_moments_of(problem, method), method,
                                                          (double)batch, beta)
                                : NAN;
}

cb_status cb_problem_start_engine(cb_problem *problem) {
    if (problem->engine != NULL) {
        return CB_OK;
    }
    return cb_agree(problem->context,
                    cb_engine_create(&problem->group, &problem->system, &problem->stats,
                                     problem->sampling, problem->kernel, &problem->engine));
}

double cb_first_loss(cb_problem *problem) {
    const cb_system *system = &problem->system;
    const cb_stats *stats = &problem->stats;
    double sum = 0;
    for (size_t k = 0; k < system->bins.count; k++) {
        const double curvature = system->bins.eigenvalues[k] + system->ridge;
        sum += system->bins.signal[k] * pow(system->bins.eigenvalues[k], 2) / curvature;
    }
    if (system->bins.count > 0) {
        return sum / 2;
    }
    /* At the optimum y + r = Xw*, so this needs no subtraction of nearly equal losses. */
    for (size_t i = 0; i < system->stored.count * system->outputs; i++) {
        const double fitted = system->y[i] + (stats->solved ? stats->residuals[i] : 0);
        sum += fitted * fitted;
    }
    cb_sum(&problem->group, &sum, 1);
    sum /= (double)system->rows;
    for (size_t j = 0; system->ridge > 0 && j < system->outputs * system->columns; j++) {
        sum += system->ridge * stats->solution[j] * stats->solution[j];
    }
    cb_broadcast(problem->context, &sum, sizeof sum);
    return sum / 2;
}

void cb_problem_close(cb_problem *problem) {
    leave_group(problem);
    for (cb_conditioning *each = problem->conditionings; each != NULL; each = each->next) {
        cb_pool_release(&each->preconditioner.pool);
    }
    cb_stats_free(&problem->stats);
    cb_system_free(&problem->system);
    cb_pool_release(&problem->pool);
}
