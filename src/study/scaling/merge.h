/* Joins the archives of one system. Local. */
#ifndef CB_STUDY_SCALING_MERGE_H
#define CB_STUDY_SCALING_MERGE_H

#include "base/context.h"
#include "data/options.h"

/* Gives `result` the archives' `data`, `stats`, `batches`, `sweeps` and `scale`, and the options
 * that describe the data. Sweeps of one target and metric become one, and all are fitted anew.
 * Refuses archives of different data, and a set without any sweep or prediction. */
cb_status cb_merge_archives(cb_context *context, cb_names paths, cb_node *result);

/* The steps in which a sweep's point reaches the target: as measured, or else as predicted where
 * the point is a prediction. NAN where it does not. */
double cb_steps_of_point(const cb_node *point);

#endif
