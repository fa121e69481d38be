/* What the workers of local methods need of the ranks, the rows and the batches. */
#ifndef CB_EXPERIMENT_WORKERS_H
#define CB_EXPERIMENT_WORKERS_H

#include "experiment/problem.h"
#include "options/options.h"

/* Local. The first method whose workers the ranks of so many groups cannot share out, or NULL. */
const cb_method *cb_method_against_groups(cb_methods methods, int ranks, int64_t groups);

/* Local, and all ranks decide alike. Refuses workers that do not fit the ranks or any batch, and
 * tells of batches that are left out and of steps that are rounded up. It needs no data. */
cb_status cb_check_workers(cb_context *context, const cb_options *options);

/* Collective. Refuses more workers than rows, and a caller's arrays that cut through a worker's
 * rows. */
cb_status cb_check_workers_rows(cb_problem *problem, const cb_options *options);

#endif
