/* The smaller of XᵀX/m and XXᵀ/m. The ranks form it a panel at a time, and only rank 0 keeps it. */
#ifndef CB_THEORY_STATS_SMALLER_GRAM_H
#define CB_THEORY_STATS_SMALLER_GRAM_H

#include "data/system.h"

static inline bool cb_has_fewer_rows(const cb_system *system) {
    return (size_t)system->rows < system->columns;
}

static inline size_t cb_gram_order(const cb_system *system) {
    return cb_has_fewer_rows(system) ? (size_t)system->rows : system->columns;
}

/* Local. What forming it costs, in flops of a matrix product, with `entries` on all ranks. */
double cb_smaller_gram_cost(const cb_system *system, double entries);

/* Collective. Sets the column-major lower triangle of `gram`, which is NULL but on rank 0. */
cb_status cb_form_smaller_gram(cb_context *context, const cb_system *system, double *gram);

#endif
