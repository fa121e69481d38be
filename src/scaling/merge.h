/* Joins the archives of one system, or tables of training runs. Local. */
#ifndef CB_SCALING_MERGE_H
#define CB_SCALING_MERGE_H

#include "data/options.h"
#include "records/sweep.h"

/* Gives `result` the archives' `data`, `stats`, `batches`, `sweeps` and `scale`, and the options
 * that describe the data. Sweeps of one method, target and metric become one, and all are fitted
 * anew, without warnings. Refuses archives of different data, tables beside sweeps, and a set
 * without any sweep or prediction. `sweeps` are the result's, and live in `pool`. */
cb_status cb_merge_archives(cb_context *context, cb_names paths, cb_node *result, cb_pool *pool,
                            cb_sweeps *sweeps);

/* The largest batch that the result's sampling allows: all rows under shuffle, or else infinity. */
double cb_most_merged_batch(const cb_node *result);

#endif
