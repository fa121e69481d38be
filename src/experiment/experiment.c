#include "experiment/experiment.h"

#include "base/capacity.h"
#include "data/scores.h"
#include "experiment/goals.h"
#include "experiment/workers.h"
#include "options/conflicts.h"

#include <inttypes.h>
#include <math.h>

cb_status cb_conduct_on_problem(cb_session *session, cb_problem *problem,
                                cb_experiment_body *body) {
    cb_experiment experiment = {.context = session->context,
                                .options = session->options,
                                .session = session,
                                .problem = problem};
    const cb_methods methods = session->options->methods;
    for (size_t i = 0; i < methods.count; i++) {
        CB_TRY(cb_prepare_method(problem, &methods.items[i]));
    }
    problem->session = session;
    const cb_status status = body(&experiment);
    problem->session = NULL;
    cb_pool_release(&experiment.pool);
    return status;
}

static bool insists_on_predictions(const cb_options *options) {
    return options->command == CB_COMMAND_PREDICT || options->predict ||
           cb_asks_for_alpha(options->alphas, CB_ALPHA_BEST) ||
           cb_asks_for_best_beta(options->methods);
}

/* Scores are measured without it, and of those only the training loss can be estimated. */
static bool needs_solution(const cb_options *options) {
    return !cb_is_absolute(options->metric) ||
           (options->metric == CB_METRIC_TRAIN_LOSS && insists_on_predictions(options));
}

/* The least that runs need. Their logs and work space are counted once the stats are known. */
static cb_status check_iterates_fit(cb_problem *problem, const cb_options *options) {
    const double repeats = (double)options->repeats;
    const size_t weights = problem->system.columns * cb_larger(problem->system.outputs, 1);
    const double groups = options->groups > 0 ? (double)options->groups : problem->context->ranks;
    return cb_check_capacity(
        problem->context, floor(repeats / groups) * (double)weights * sizeof(double),
        cb_phrase_of("the trajectories (--repeats %s)", cb_phrase_count(repeats).text).text);
}

/* The stats may take long, so what the shape rules out is refused before them. */
static cb_status check_shape(cb_problem *problem, const cb_options *options) {
    const cb_system *system = &problem->system;
    const cb_methods methods = options->methods;
    CB_TRY(cb_check_metric(problem->context, system, options));
    CB_TRY(cb_check_batches_fit(problem->context, options, system->rows));
    CB_TRY(cb_check_workers_rows(problem, options));
    const bool is_wide = system->columns > CB_MOST_EXACT_COLUMNS && system->bins.count == 0;
    for (size_t i = 0; system->bins.count == 0 && i < methods.count; i++) {
        CB_TRY(cb_preconditioner_check(problem->context, system, NULL, &methods.items[i]));
    }
    if (is_wide && insists_on_predictions(options) && !needs_solution(options)) {
        return cb_fail(problem->context, CB_ERROR_INPUT,
                       "held-out scores are not predicted for more than %d columns, and this "
                       "system has %zu: measure them with run or sweep",
                       CB_MOST_EXACT_COLUMNS, system->columns);
    }
    return is_wide ? check_iterates_fit(problem, options) : CB_OK;
}

static cb_status conduct(cb_session *session, cb_problem *problem, cb_experiment_body *body) {
    const cb_options *options = session->options;
    CB_TRY(cb_problem_load(problem, &options->data, options->kernel));
    CB_TRY(cb_session_take_data(session, problem->system.description));
    if (session->already_complete) {
        return CB_OK;
    }
    CB_TRY(check_shape(problem, options));
    cb_session_record_kernel(session, problem->kernel->name);
    const double start = cb_clock();
    CB_TRY(cb_problem_compute_stats(problem, needs_solution(options)));
    cb_put_real(cb_get(session->result, "machine"), "stats_seconds", cb_clock() - start);
    if (cb_get(session->result, "stats") == NULL) {
        cb_node *stats = cb_put_object(session->result, "stats");
        cb_stats_describe(&problem->system, &problem->stats, stats);
        if (options->weights && problem->stats.solved) {
            cb_put_weights(&problem->system, problem->stats.solution, problem->system.columns,
                           stats);
        }
    }
    return cb_conduct_on_problem(session, problem, body);
}

cb_status cb_conduct_experiment(cb_session *session, cb_experiment_body *body) {
    cb_context *context = session->context;
    const int64_t groups = session->options->groups > 0 ? session->options->groups : 1;
    if (groups > context->ranks) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--groups %" PRId64 " needs at least as many ranks, and there are %d",
                       groups, context->ranks);
    }
    CB_TRY(session->already_complete ? CB_OK : cb_check_workers(context, session->options));
    cb_problem problem;
    cb_problem_open(&problem, context, (int)groups, session->options->sampling);
    const cb_status status = conduct(session, &problem, body);
    cb_problem_close(&problem);
    return status;
}

cb_goal cb_only_goal(const cb_experiment *experiment) {
    const cb_options *options = experiment->options;
    return (cb_goal){options->metric, options->targets.count > 0 ? options->targets.items[0] : NAN};
}

const cb_method *cb_method_of_sweep(const cb_experiment *experiment, const cb_sweep *sweep) {
    const cb_options *options = experiment->options;
    return &options->methods
                .items[(size_t)(sweep - experiment->sweeps.items) / options->targets.count];
}

cb_schedule cb_schedule_for(const cb_experiment *experiment, const cb_method *method,
                            int64_t batch) {
    const cb_system *system = &experiment->problem->system;
    const cb_options *options = experiment->options;
    const double rows = system->bins.count > 0 ? INFINITY : (double)system->rows;
    cb_schedule schedule = cb_schedule_of(method, batch, options->steps, rows);
    if (options->epochs > 0) {
        schedule.length = cb_steps_to_see(&schedule, options->epochs * rows);
    }
    schedule.length = cb_whole_rounds(method, schedule.length);
    return schedule;
}
