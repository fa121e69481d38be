/* What a step will cost on the ranks that a plan considers: the timings where there are some, and
 * the cost model elsewhere. Nothing here is collective. */
#ifndef CB_SCALING_STEP_COST_H
#define CB_SCALING_STEP_COST_H

#include "base/context.h"
#include "options/options.h"
#include "scaling/cost_model.h"

typedef struct cb_cluster {
    const cb_node *scale; /* NULL where the cost of a step is given by hand */
    cb_cost_model model;
    int64_t ranks_per_node;
    bool packing_given; /* by --ranks-per-node */
    bool form_open;     /* the allreduce takes whichever form is cheapest */
    bool latency_given;
    bool bandwidth_given;

    /* What the timings cover. */
    int64_t least_ranks;
    int64_t most_ranks;
    int64_t most_ranks_per_node;
    int64_t least_batch;
    int64_t most_batch;
} cb_cluster;

/* One method's steps on one rank count. */
typedef struct cb_pricing {
    const cb_cluster *cluster;
    cb_cost_model model; /* with the form of the allreduce settled */
    cb_step_work work;
    cb_placement placement;
    const char *guide; /* the method whose timings on these ranks the price follows, or NULL */
    bool method_timed;
    bool workers_timed;
} cb_pricing;

typedef struct cb_price {
    cb_step_cost cost;
    double low; /* how far the time may be off, as factors on it */
    double high;
    char extrapolation[256]; /* what about this step was not timed; empty if all was */
} cb_price;

/* From a result with a summarized `scale`, or options with --row-seconds. The result must outlive
 * the cluster. */
cb_cluster cb_cluster_of(const cb_node *result, const cb_plan_options *options);

cb_pricing cb_pricing_of(const cb_cluster *cluster, cb_step_work work, int64_t ranks);

cb_price cb_price_step(const cb_pricing *pricing, int64_t batch);

/* The time to load the data: as on the most ranks up to `ranks` that were timed. */
double cb_load_seconds(const cb_cluster *cluster, int64_t ranks);

/* Fills a plan's `network`. */
void cb_describe_network(const cb_cluster *cluster, cb_node *network);

/* Warns if the cost of this placement rests on figures that were neither timed nor given. */
void cb_warn_of_assumptions(cb_context *context, const cb_cluster *cluster, cb_placement placement);

#endif
