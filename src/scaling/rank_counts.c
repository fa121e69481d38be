#include "scaling/rank_counts.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_RANKS_BY_HAND = 1024,
    MOST_DOUBLINGS = 64
};

typedef struct rank_list {
    int64_t *items;
    size_t count;
    int64_t least;
    int64_t most;
    int64_t node; /* a count above this must be a multiple of it */
} rank_list;

static void offer(rank_list *list, int64_t ranks) {
    bool is_new = ranks >= list->least && ranks <= list->most &&
                  (ranks < list->node || ranks % list->node == 0);
    for (size_t i = 0; is_new && i < list->count; i++) {
        is_new = list->items[i] != ranks;
    }
    if (is_new) {
        list->items[list->count++] = ranks;
    }
}

/* Fewer ranks than were timed are considered unless some of those were seen not to fit. */
static int64_t fewest_ranks(const cb_cluster *cluster) {
    const cb_node *skipped = cb_get(cluster->scale, "skipped");
    for (size_t i = 0; i < cb_count(skipped); i++) {
        if (cb_get_int(cb_item(skipped, i), "ranks") < cluster->least_ranks) {
            return cluster->least_ranks;
        }
    }
    return 1;
}

/* Doublings of the ranks within a node and then of the nodes, what was timed, a rank for each
 * worker, and the most there may be. Timings on one node do not show how large a node is. */
static void offer_usual_counts(rank_list *list, const cb_cluster *cluster, cb_sweeps sweeps) {
    const int64_t node =
        cluster->packing_given || cluster->model.network_measured ? cluster->ranks_per_node : 1;
    const cb_node *layouts = cb_get(cluster->scale, "layouts");
    offer(list, list->least);
    list->node = cluster->packing_given ? node : 1;
    for (size_t i = 0; i < cb_count(layouts); i++) {
        offer(list, cb_get_int(cb_item(layouts, i), "ranks"));
    }
    list->node = node;
    for (int64_t ranks = 1; ranks <= list->most;) {
        offer(list, ranks);
        ranks = ranks < node && 2 * ranks > node ? node : 2 * ranks;
    }
    for (size_t i = 0; i < sweeps.count; i++) {
        offer(list, cb_labelled_work(sweeps.items[i].method).workers);
    }
    offer(list, list->most < node ? list->most : list->most / node * node);
}

static int by_value(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a;
    const int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

cb_status cb_list_rank_counts(cb_context *context, const cb_plan_options *options,
                              const cb_cluster *cluster, cb_sweeps sweeps, cb_pool *pool,
                              cb_integers *counts) {
    const cb_integers named = options->considered_ranks;
    const size_t room =
        named.count + cb_count(cb_get(cluster->scale, "layouts")) + sweeps.count + MOST_DOUBLINGS;
    rank_list list = {.items = CB_TAKE(pool, int64_t, room),
                      .least = fewest_ranks(cluster),
                      .most = options->max_ranks > 0   ? options->max_ranks
                              : named.count > 0        ? INT64_MAX
                              : cluster->scale == NULL ? MOST_RANKS_BY_HAND
                                                       : cluster->most_ranks,
                      .node = 1};
    CB_TRY(cb_pool_check(context, pool, "the rank counts"));
    for (size_t i = 0; i < named.count; i++) {
        offer(&list, named.items[i]);
    }
    if (named.count == 0) {
        offer_usual_counts(&list, cluster, sweeps);
    }
    if (list.count == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s leaves no rank count: the data did not fit on fewer than %" PRId64
                       " ranks",
                       named.count > 0 ? "--consider-ranks" : "--max-ranks", list.least);
    }
    qsort(list.items, list.count, sizeof *list.items, by_value);
    *counts = (cb_integers){list.items, list.count};
    return CB_OK;
}
