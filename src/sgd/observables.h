/* What is measured of a block's trajectories. Local. */
#ifndef CB_SGD_OBSERVABLES_H
#define CB_SGD_OBSERVABLES_H

#include "sgd/shape.h"

/* The metrics that a system has. */
cb_metric_set cb_metrics_of(const cb_system *system, const cb_stats *stats);

/* Writes this rank's part of each value, as alphas × CB_METRICS × repeats. Those of metrics that
 * are not wanted mean nothing. Sum the parts over the ranks, and divide by cb_metric_divisor.
 * Returns false if a signal made it give up. */
bool cb_block_measure(cb_block *block, cb_metric_set wanted, double *parts);

/* An accuracy is summed as a count of rows, so that the ranks cannot change it. */
static inline double cb_metric_divisor(const cb_system *system, cb_metric metric) {
    return metric == CB_METRIC_TEST_ACCURACY && system->test != NULL ? (double)system->test->rows
                                                                     : 1;
}

/* The weights w that are judged, of one alpha of the block's first repeat: outputs × columns. */
void cb_block_get_weights(const cb_block *block, size_t alpha, double *weights);

/* Fills the block's coordinates, as count × directions, for eigenvectors from `first_direction`. */
void cb_take_coordinates(cb_block *block, const double *vectors, size_t count, size_t spacing,
                         size_t first_direction, size_t directions);

#endif
