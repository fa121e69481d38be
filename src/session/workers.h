/* The workers of a local method that does not name their number. */
#ifndef CB_SESSION_WORKERS_H
#define CB_SESSION_WORKERS_H

#include "session/session.h"

/* Local. The fewest workers that every one of `groups` groups can share out evenly among its ranks.
 */
static inline int64_t cb_fewest_workers(int64_t ranks, int64_t groups) {
    const int64_t smallest = ranks / groups;
    return ranks % groups == 0 ? smallest : smallest * (smallest + 1);
}

/* Local. Those of a method that names none, under the option --groups. */
static inline int64_t cb_default_workers(int64_t ranks, int64_t groups) {
    return cb_fewest_workers(ranks, groups > 0 && groups <= ranks ? groups : 1);
}

/* Collective. Copies the session's methods to `methods`, with the workers filled in and in the
 * labels: the ranks of a group, as they were at the first try. */
cb_status cb_fill_in_workers(cb_session *session, cb_method *methods);

#endif
