#include "scaling/step_cost.h"

#include "methods/label.h"
#include "scaling/scale_summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Where nothing else is known: ordinary shared memory, and 10 Gb/s Ethernet. */
static const double ASSUMED_NODE_LATENCY = 0.5e-6;
static const double ASSUMED_NODE_BANDWIDTH = 2e9;
static const double ASSUMED_NETWORK_LATENCY = 25e-6;
static const double ASSUMED_NETWORK_BANDWIDTH = 1.25e9;

static void widen(int64_t value, int64_t *least, int64_t *most) {
    *least = value < *least ? value : *least;
    *most = value > *most ? value : *most;
}

static void complete_model(cb_cluster *cluster, const cb_plan_options *options) {
    double *seconds = cluster->model.seconds;
    if (!cluster->model.network_measured) {
        seconds[CB_COST_NETWORK_LATENCY] = ASSUMED_NETWORK_LATENCY;
        seconds[CB_COST_NETWORK_BYTE] = 1 / ASSUMED_NETWORK_BANDWIDTH;
    }
    if (cluster->latency_given) {
        seconds[CB_COST_NETWORK_LATENCY] = options->latency;
    }
    if (cluster->bandwidth_given) {
        seconds[CB_COST_NETWORK_BYTE] = 1 / options->bandwidth;
    }
    if (!cluster->model.node_measured) {
        /* Ranks on one node could use the network, if that were faster. */
        seconds[CB_COST_NODE_LATENCY] =
            fmin(ASSUMED_NODE_LATENCY, seconds[CB_COST_NETWORK_LATENCY]);
        seconds[CB_COST_NODE_BYTE] =
            fmin(1 / ASSUMED_NODE_BANDWIDTH, seconds[CB_COST_NETWORK_BYTE]);
    }
}

static cb_cost_model model_by_hand(const cb_node *result, const cb_plan_options *options,
                                   cb_allreduce_form form) {
    cb_cost_model model = cb_blank_cost_model(result);
    model.allreduce = form == CB_ALLREDUCE_FORMS ? CB_ALLREDUCE_DOUBLING : form;
    model.seconds[CB_COST_ROW] = options->row_seconds;
    if (options->message_bytes > 0) {
        model.message_bytes = options->message_bytes;
    }
    return model;
}

cb_cluster cb_cluster_of(const cb_node *result, const cb_plan_options *options) {
    const bool by_hand = options->row_seconds > 0;
    const cb_allreduce_form form = cb_allreduce_named(options->allreduce);
    cb_cluster cluster = {.scale = by_hand ? NULL : cb_get(result, "scale"),
                          .model = by_hand ? model_by_hand(result, options, form)
                                           : cb_fit_cost_model(result, form),
                          .form_open = by_hand && form == CB_ALLREDUCE_FORMS,
                          .packing_given = options->ranks_per_node > 0,
                          .latency_given = !isnan(options->latency),
                          .bandwidth_given = options->bandwidth > 0,
                          .least_ranks = INT64_MAX,
                          .most_ranks_per_node = 1,
                          .least_batch = INT64_MAX};
    const cb_node *points = cb_get(cluster.scale, "points");
    for (size_t i = 0; i < cb_count(points); i++) {
        const cb_placement placement = cb_get_placement(cb_item(points, i));
        widen(placement.ranks, &cluster.least_ranks, &cluster.most_ranks);
        widen(cb_get_int(cb_item(points, i), "batch"), &cluster.least_batch, &cluster.most_batch);
        if (placement.ranks_per_node > cluster.most_ranks_per_node) {
            cluster.most_ranks_per_node = placement.ranks_per_node;
        }
    }
    cluster.ranks_per_node =
        cluster.packing_given ? options->ranks_per_node : cluster.most_ranks_per_node;
    complete_model(&cluster, options);
    return cluster;
}

static cb_placement place_ranks(const cb_cluster *cluster, int64_t ranks) {
    const cb_node *timed = cb_find_ranks(cb_get(cluster->scale, "layouts"), ranks);
    if (timed != NULL && !cluster->packing_given) {
        return cb_get_placement(timed);
    }
    const int64_t nodes = (ranks - 1) / cluster->ranks_per_node + 1;
    return (cb_placement){ranks, nodes, (ranks - 1) / nodes + 1};
}

static bool uses_given_network(const cb_cluster *cluster, cb_placement placement) {
    return placement.nodes > 1 && (cluster->latency_given || cluster->bandwidth_given);
}

static void take_cheapest_form(cb_cost_model *model, cb_placement placement) {
    cb_allreduce_form best = model->allreduce;
    double least = INFINITY;
    for (model->allreduce = 0; model->allreduce < CB_ALLREDUCE_FORMS; model->allreduce++) {
        if (cb_allreduce_seconds(model, placement) < least) {
            least = cb_allreduce_seconds(model, placement);
            best = model->allreduce;
        }
    }
    model->allreduce = best;
}

static bool is_placed(const cb_node *point, cb_placement placement) {
    return cb_get_int(point, "ranks") == placement.ranks &&
           cb_get_int(point, "nodes") == placement.nodes;
}

/* The guide is this very method, or else it with other workers, or else plain SGD: so a method that
 * was not timed gains nothing over one that was from an error of the model. */
static void find_guide(cb_pricing *pricing) {
    const cb_node *points = cb_get(pricing->cluster->scale, "points");
    const int64_t workers = cb_workers_per_rank(pricing->work, pricing->placement.ranks);
    int best = 0;
    for (size_t i = 0; i < cb_count(points); i++) {
        const cb_node *point = cb_item(points, i);
        const cb_step_case timed = cb_case_of(point);
        const bool is_like = cb_is_like_work(timed.work, pricing->work);
        pricing->method_timed |= is_like;
        pricing->workers_timed |= is_like && timed.work.workers == pricing->work.workers;
        if (!is_placed(point, pricing->placement)) {
            continue;
        }
        const bool is_same =
            is_like && cb_workers_per_rank(timed.work, timed.placement.ranks) == workers;
        const int likeness = is_same ? 3 : is_like ? 2 : cb_is_plain_work(timed.work);
        if (likeness > best) {
            best = likeness;
            pricing->guide = cb_label_in(point);
        }
    }
    pricing->workers_timed =
        !pricing->work.is_local || (best >= 2 ? best == 3 : pricing->workers_timed);
}

cb_pricing cb_pricing_of(const cb_cluster *cluster, cb_step_work work, int64_t ranks) {
    cb_pricing pricing = {.cluster = cluster,
                          .model = cluster->model,
                          .work = work,
                          .placement = place_ranks(cluster, ranks)};
    if (cluster->form_open) {
        take_cheapest_form(&pricing.model, pricing.placement);
    }
    find_guide(&pricing);
    if (uses_given_network(cluster, pricing.placement)) {
        pricing.guide = NULL;
    }
    return pricing;
}

/* What the timings say of the model's time: factors on it, and their quartiles over that. */
typedef struct correction {
    double factor;
    double low;
    double high;
} correction;

static correction correction_at(const cb_pricing *pricing, const cb_node *point) {
    const double seconds = cb_get_real(point, "step_seconds");
    const double low = cb_get_real(point, "step_seconds_low") / seconds;
    return (correction){
        seconds / cb_step_seconds(cb_model_step(&pricing->model, cb_case_of(point))),
        low > 0 ? fmin(1, low) : 1, fmax(1, cb_get_real(point, "step_seconds_high") / seconds)};
}

/* Takes the model through the timings of this very placement, which know of caches and the like.
 * Between their batches it is interpolated, and beyond them it stays as it was. */
static correction correct(const cb_pricing *pricing, int64_t batch) {
    const cb_node *points = cb_get(pricing->cluster->scale, "points");
    const cb_node *below = NULL;
    const cb_node *above = NULL;
    int64_t low = 0;
    int64_t high = INT64_MAX;
    for (size_t i = 0; pricing->guide != NULL && i < cb_count(points); i++) {
        const cb_node *point = cb_item(points, i);
        if (!is_placed(point, pricing->placement) ||
            strcmp(cb_label_in(point), pricing->guide) != 0) {
            continue;
        }
        const int64_t its_batch = cb_get_int(point, "batch");
        if (its_batch <= batch && its_batch > low) {
            below = point;
            low = its_batch;
        }
        if (its_batch > batch && its_batch < high) {
            above = point;
            high = its_batch;
        }
    }
    if (below == NULL || above == NULL) {
        return below == above ? (correction){1, 1, 1}
                              : correction_at(pricing, below != NULL ? below : above);
    }
    const double share = log((double)batch / (double)low) / log((double)high / (double)low);
    const correction first = correction_at(pricing, below);
    const correction second = correction_at(pricing, above);
    return (correction){(1 - share) * first.factor + share * second.factor,
                        (1 - share) * first.low + share * second.low,
                        (1 - share) * first.high + share * second.high};
}

double cb_load_seconds(const cb_cluster *cluster, int64_t ranks) {
    const cb_node *layouts = cb_get(cluster->scale, "layouts");
    int64_t nearest = cluster->least_ranks;
    for (size_t i = 0; i < cb_count(layouts); i++) {
        const int64_t timed = cb_get_int(cb_item(layouts, i), "ranks");
        nearest = timed > nearest && timed <= ranks ? timed : nearest;
    }
    const double seconds = cb_get_real(cb_find_ranks(layouts, nearest), "load_seconds");
    return fmax(0, seconds) * fmax(1, (double)nearest / (double)ranks);
}

static const char *or_after(const char *text) {
    return *text == '\0' ? "" : " or ";
}

static void name_outlier(const char *what, int64_t value, int64_t least, int64_t most, char *text,
                         size_t size) {
    if (value < least || value > most) {
        cb_text_append(text, size, "%s%s %s %s", or_after(text), what,
                       value < least ? "below" : "above",
                       cb_phrase_count((double)(value < least ? least : most)).text);
    }
}

static void name_extrapolation(const cb_pricing *pricing, int64_t batch, char *text, size_t size) {
    const cb_cluster *cluster = pricing->cluster;
    const cb_placement placement = pricing->placement;
    if (cluster->scale == NULL) {
        cb_text_append(text, size, "any step");
        return;
    }
    if (!pricing->method_timed || !pricing->workers_timed) {
        cb_text_append(text, size, pricing->method_timed ? "these workers" : "this method");
    }
    name_outlier("ranks", placement.ranks, cluster->least_ranks, cluster->most_ranks, text, size);
    name_outlier("ranks on a node", placement.ranks_per_node, 1, cluster->most_ranks_per_node, text,
                 size);
    name_outlier("batches", batch, cluster->least_batch, cluster->most_batch, text, size);
    if (uses_given_network(cluster, placement) ||
        (placement.nodes > 1 && !cluster->model.network_measured)) {
        cb_text_append(text, size, "%sthe network", or_after(text));
    }
}

cb_price cb_price_step(const cb_pricing *pricing, int64_t batch) {
    const cb_step_cost cost =
        cb_model_step(&pricing->model, (cb_step_case){pricing->work, pricing->placement, batch});
    const correction by = correct(pricing, batch);
    cb_price price = {.cost = {by.factor * cost.compute_seconds, by.factor * cost.wait_seconds,
                               by.factor * cost.allreduce_seconds},
                      .low = by.low,
                      .high = by.high};
    name_extrapolation(pricing, batch, price.extrapolation, sizeof price.extrapolation);
    if (pricing->guide == NULL || price.extrapolation[0] != '\0') {
        /* Where it was not timed, the model is at best as good as where it was. */
        const cb_node *model = cb_get(pricing->cluster->scale, "model");
        const double doubt =
            1 + fmax(0, hypot(cb_get_real(model, "misfit"), cb_get_real(model, "spread") / 2));
        price.low = fmin(price.low, 1 / doubt);
        price.high = fmax(price.high, doubt);
    }
    return price;
}

void cb_describe_network(const cb_cluster *cluster, cb_node *network) {
    const cb_cost_model *model = &cluster->model;
    const double latency = model->seconds[CB_COST_NETWORK_LATENCY];
    const double bandwidth = 1 / model->seconds[CB_COST_NETWORK_BYTE];
    const bool is_given = cluster->latency_given || cluster->bandwidth_given;
    const char *source = is_given                   ? "given"
                         : !model->network_measured ? "assumed"
                         : model->is_simulated      ? "simulated"
                                                    : "measured";
    cb_phrase figures = cb_phrase_seconds(latency);
    if (isfinite(bandwidth)) {
        cb_text_append(figures.text, sizeof figures.text, ", %s/s",
                       cb_phrase_bytes(bandwidth).text);
    }
    const char *name = cb_get_text(cb_get(cluster->scale, "cluster"), "name");
    cb_put_text(network, "name",
                *name != '\0' && model->network_measured && !is_given ? name : figures.text);
    cb_put_text(network, "source", source);
    cb_put_real(network, "latency", latency);
    cb_put_real(network, "bandwidth", bandwidth);
    cb_put_int(network, "ranks_per_node", cluster->ranks_per_node);
    cb_put_text(network, "allreduce",
                cluster->form_open ? NULL : cb_allreduce_names[model->allreduce]);
}

void cb_warn_of_assumptions(cb_context *context, const cb_cluster *cluster,
                            cb_placement placement) {
    const double *seconds = cluster->model.seconds;
    const bool is_timed = cluster->scale != NULL;
    if (placement.ranks_per_node > 1 && !cluster->model.node_measured) {
        cb_warn(context, "node_assumed",
                "no timing had two ranks on one node, so the plan assumes a latency of %s and %s/s "
                "between them%s",
                cb_phrase_seconds(seconds[CB_COST_NODE_LATENCY]).text,
                cb_phrase_bytes(1 / seconds[CB_COST_NODE_BYTE]).text,
                is_timed ? "; run scale on a full node" : "");
    }
    if (placement.nodes > 1 && !cluster->model.network_measured &&
        !(cluster->latency_given && cluster->bandwidth_given)) {
        cb_warn(context, "network_assumed",
                "no timing crossed the network, so the plan assumes a latency of %s and %s/s "
                "between nodes of %" PRId64 " rank%s; give --latency, --bandwidth and "
                "--ranks-per-node%s",
                cb_phrase_seconds(seconds[CB_COST_NETWORK_LATENCY]).text,
                cb_phrase_bytes(1 / seconds[CB_COST_NETWORK_BYTE]).text, cluster->ranks_per_node,
                cluster->ranks_per_node == 1 ? "" : "s",
                is_timed ? ", or run scale on two nodes" : "");
    }
}
