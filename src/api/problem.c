/* The short way of critbatch/problem.h: a problem that is kept, and `run` on it. */
#include "base/collective.h"
#include "commands/commands.h"

#include <math.h>
#include <stdlib.h>

/* The handle points to the first member. */
typedef struct kept_problem {
    cb_problem problem;
    cb_context context;
    cb_journal journal;
    cb_node *stats; /* NULL unless creation succeeded */
} kept_problem;

static const kept_problem *kept(const cb_problem *problem) {
    return (const kept_problem *)problem;
}

static cb_status set_up(kept_problem *made, const cb_data_options *data) {
    cb_problem *problem = &made->problem;
    CB_TRY(cb_problem_load(problem, data, NULL));
    CB_TRY(cb_problem_compute_stats(problem, true));
    made->stats = cb_tree_new(CB_OBJECT);
    cb_stats_describe(&problem->system, &problem->stats, made->stats);
    if (cb_any(&made->context, cb_tree_failed(made->stats))) {
        cb_tree_free(&made->stats);
        return cb_fail(&made->context, CB_ERROR_MACHINE, "out of memory for the results");
    }
    return CB_OK;
}

cb_status cb_problem_create(MPI_Comm comm, const double *x, size_t rows, size_t columns,
                            const double *y, size_t outputs, cb_problem **problem) {
    kept_problem *made = calloc(1, sizeof *made);
    int is_missing = made == NULL;
    MPI_Allreduce(MPI_IN_PLACE, &is_missing, 1, MPI_INT, MPI_MAX, comm);
    if (made == NULL || is_missing) {
        free(made);
        *problem = NULL;
        return CB_ERROR_MACHINE;
    }
    *problem = &made->problem;
    cb_context_open(&made->context, comm, &made->journal);
    cb_problem_open(*problem, &made->context, 1, CB_SAMPLING_IID);
    cb_options options = {0};
    cb_options_set_dense(&options, CB_DENSE_DOUBLES, x, rows, columns);
    cb_options_set_y(&options, y, outputs);
    return set_up(made, &options.data);
}

void cb_problem_destroy(cb_problem **problem) {
    kept_problem *held = (kept_problem *)*problem;
    if (held != NULL) {
        cb_tree_free(&held->stats);
        cb_problem_close(&held->problem);
        cb_context_close(&held->context);
        cb_journal_clear(&held->journal);
        free(held);
        *problem = NULL;
    }
}

const char *cb_problem_message(const cb_problem *problem) {
    return problem != NULL ? kept(problem)->journal.message : "out of memory for a problem";
}

double cb_problem_stat(const cb_problem *problem, const char *key) {
    return problem != NULL ? cb_get_real(kept(problem)->stats, key) : NAN;
}

double cb_problem_alpha_safe(const cb_problem *problem, int64_t batch) {
    const bool is_known = problem != NULL && kept(problem)->stats != NULL && batch >= 1;
    return is_known ? cb_alpha_safe(&problem->moments, (double)batch) : NAN;
}

/* These ranges are wider than those of the option table, and are promised. */
static const char *fault_in(const cb_problem *problem, int64_t batch, double alpha, int64_t steps,
                            double target, int64_t repeats) {
    if (kept(problem)->stats == NULL) {
        return "the problem was not created";
    }
    if (batch < 1 || batch > INT32_MAX || repeats < 1 || repeats > INT32_MAX) {
        return "batch and repeats must be from 1 to 2^31 - 1";
    }
    if (steps < 1) {
        return "steps must be at least 1";
    }
    if (!(alpha > 0 && isfinite(alpha))) {
        return "alpha must be a finite number above 0";
    }
    return target >= 0 && target < 1 ? NULL : "target must lie between 0 and 1, or be 0 for none";
}

/* The handle is the record of the result's only run, and owns that result. */
static cb_status take_run(cb_context *context, cb_node **result, cb_run **run) {
    cb_pool pool = {0};
    cb_runs runs;
    cb_run *taken = malloc(sizeof *taken);
    cb_status status = cb_load_runs(context, cb_get(*result, "runs"), 1, &pool, &runs);
    if (taken == NULL) {
        status = cb_fail(context, CB_ERROR_MACHINE, "out of memory for a run");
    }
    status = cb_agree(context, status);
    if (status == CB_OK) {
        *taken = runs.items[0];
        *run = taken;
        *result = NULL;
    } else {
        free(taken);
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_problem_run(cb_problem *problem, int64_t batch, double alpha, int64_t steps,
                         double target, int64_t repeats, uint64_t seed, cb_run **run) {
    *run = NULL;
    if (problem == NULL) {
        return CB_ERROR_INPUT;
    }
    cb_context *context = problem->context;
    const char *fault = fault_in(problem, batch, alpha, steps, target, repeats);
    CB_TRY(
        cb_agree(context, fault == NULL ? CB_OK : cb_fail(context, CB_ERROR_INPUT, "%s", fault)));
    const cb_options options = {.command = CB_COMMAND_RUN,
                                .methods = {&cb_plain_sgd, 1},
                                .batches = {&batch, 1},
                                .alphas = {&(cb_alpha_choice){CB_ALPHA_NUMBER, alpha}, 1},
                                .targets = {&target, target > 0},
                                .steps = steps,
                                .repeats = repeats,
                                .seed = (int64_t)seed,
                                .time_limit = INFINITY};
    cb_session session;
    cb_status status = cb_session_open(context, &options, &session);
    if (status == CB_OK) {
        status = cb_conduct_on_problem(&session, problem, cb_run_experiment);
    }
    status = cb_session_close(&session, status);
    if (status == CB_OK) {
        status = take_run(context, &session.result, run);
    }
    cb_tree_free(&session.result);
    cb_journal_clear(context->journal);
    return status;
}

void cb_run_destroy(cb_run **run) {
    if (*run != NULL) {
        cb_node *result = (*run)->node->parent->parent;
        cb_tree_free(&result);
        free(*run);
        *run = NULL;
    }
}

const char *cb_run_outcome(const cb_run *run) {
    return run != NULL ? cb_outcome_names[run->outcome] : "";
}

double cb_run_steps_to_target(const cb_run *run) {
    return run != NULL ? run->steps_to_target : NAN;
}

size_t cb_run_curves(const cb_run *run, const int64_t **steps, const double **errors,
                     const double **losses) {
    static const cb_run none;
    run = run != NULL ? run : &none;
    if (steps != NULL) {
        *steps = run->steps.items;
    }
    if (errors != NULL) {
        *errors = run->mean[CB_METRIC_ERROR].items;
    }
    if (losses != NULL) {
        *losses = run->mean[CB_METRIC_LOSS].items;
    }
    return run->steps.count;
}
