#include "experiment/runner/work.h"

#include <math.h>

/* Rough figures from profiles, in the time of a dense row. */
static const double UPDATE_ROWS = 2;
static const double ALLREDUCE_ROWS = 10;
static const double PRODUCT_ROWS = 0.25; /* one row of a matrix product, against a step's two */

double cb_work_of(const cb_experiment *experiment, const cb_method *method, int64_t batch,
                  const cb_run_rules *rules, double steps) {
    const cb_problem *problem = experiment->problem;
    const cb_system *system = &problem->system;
    const double rows = (double)system->rows;
    const double ranks = problem->group.ranks;
    const double width = (double)system->columns * rows /
                         fmax(cb_get_real(system->description, "entries"), 1); /* of a stored row */
    const bool is_sparse_step = system->offsets == NULL && system->ridge == 0 &&
                                cb_is_plain_sgd(method) && problem->group.ranks == 1;
    const double fixed = (is_sparse_step ? 1 : width) *
                         (UPDATE_ROWS * fmax((double)method->workers / ranks, 1) +
                          ALLREDUCE_ROWS * log2(ranks) / (double)cb_round_steps(method));
    const double scored = cb_has_metric(rules->metrics, CB_METRIC_TEST_LOSS) && system->test != NULL
                              ? (double)system->test->rows
                              : 0;
    const double logged = problem->stats.exact ? width * (double)problem->stats.dimension : rows;

    steps = fmin(steps, (double)rules->log.last_step);
    const double points = (double)cb_list_logged_steps(&rules->log, steps, NULL);
    return steps * ((double)batch / ranks + fixed) +
           points * PRODUCT_ROWS * (logged + scored) / ranks;
}
