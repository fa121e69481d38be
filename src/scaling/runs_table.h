/* Anyone's training runs: a text table with the columns batch and steps, and perhaps alpha and
 * method. Local. */
#ifndef CB_SCALING_RUNS_TABLE_H
#define CB_SCALING_RUNS_TABLE_H

#include "base/context.h"

/* Whether it is a file that can be read, and is neither empty nor HDF5. */
bool cb_may_be_table(const char *path);

/* Adds to the list `sweeps` one for each method, without a target and not yet fitted. It has a
 * point for each batch, with the fewest steps of its rows. */
cb_status cb_read_runs_table(cb_context *context, const char *path, cb_node *sweeps);

#endif
