/* Turns one copy of a system, sharded over all ranks, into a copy for each group of them. */
#ifndef CB_DATA_REGROUP_H
#define CB_DATA_REGROUP_H

#include "data/system.h"

typedef struct cb_grouping {
    cb_context *all;
    const cb_context *group; /* this rank's, split from `all` */
    int groups;
    int group_index;
} cb_grouping;

/* Collective. The bytes of all shards, with their held-out rows. The same on any ranks. */
double cb_system_bytes(const cb_context *context, const cb_system *system);

/* Collective over all. After a failure the system can only be freed. */
cb_status cb_regroup_system(const cb_grouping *grouping, cb_system *system);

/* Collective over all. The same for `width` values of each of this rank's `rows`, unless they are
 * NULL. The new ones live in `pool`. */
cb_status cb_regroup_values(const cb_grouping *grouping, size_t rows, size_t width, cb_pool *pool,
                            double **values);

#endif
