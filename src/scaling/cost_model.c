#include "scaling/cost_model.h"

#include "methods/label.h"

#include <math.h>
#include <string.h>

const char *const cb_allreduce_names[CB_ALLREDUCE_FORMS] = {"doubling", "ring", "hierarchical"};

cb_allreduce_form cb_allreduce_named(const char *name) {
    cb_allreduce_form form = 0;
    while (form < CB_ALLREDUCE_FORMS &&
           (name == NULL || strcmp(name, cb_allreduce_names[form]) != 0)) {
        form++;
    }
    return form;
}

cb_placement cb_get_placement(const cb_node *object) {
    return (cb_placement){cb_get_int(object, "ranks"), cb_get_int(object, "nodes"),
                          cb_get_int(object, "ranks_per_node")};
}

void cb_put_placement(cb_node *object, cb_placement placement) {
    cb_put_int(object, "ranks", placement.ranks);
    cb_put_int(object, "nodes", placement.nodes);
    cb_put_int(object, "ranks_per_node", placement.ranks_per_node);
}

void cb_put_step_cost(cb_node *object, cb_step_cost cost) {
    cb_put_real(object, "step_seconds", cb_step_seconds(cost));
    cb_put_real(object, "compute_seconds", cost.compute_seconds);
    cb_put_real(object, "wait_seconds", cost.wait_seconds);
    cb_put_real(object, "allreduce_seconds", cost.allreduce_seconds);
}

cb_step_case cb_case_of(const cb_node *point) {
    return (cb_step_case){cb_labelled_work(cb_label_in(point)), cb_get_placement(point),
                          cb_get_int(point, "batch")};
}

cb_cost_model cb_blank_cost_model(const cb_node *result) {
    const cb_node *data = cb_get(result, "data");
    const double rows = cb_get_real(data, "rows");
    const double columns = cb_get_real(data, "columns");
    /* Row-norm sampling shares a batch out like iid, as long as the shards weigh about the same.
     * Without stored rows, each rank just takes its part of the batch. */
    const bool is_even = !(rows > 0) || cb_has_text(cb_get(result, "options"), "sampling",
                                                    cb_sampling_names[CB_SAMPLING_STRATIFIED]);
    const double density = cb_get_real(data, "entries") / (rows * columns);
    return (cb_cost_model){
        .sampling = is_even ? CB_SAMPLING_STRATIFIED : CB_SAMPLING_IID,
        .rows = rows > 0 ? rows : INFINITY,
        .columns = fmax(0, columns),
        .density = density > 0 ? density : 1,
        .message_bytes = (double)sizeof(double) * columns * fmax(1, cb_get_real(data, "outputs")),
    };
}

/* The expected largest of `count` independent Poisson variables: Σ P(largest > k) over k ≥ 0. */
static double largest_poisson(double mean, double count) {
    const double reach = 9 * sqrt(mean) + 20;
    const int first = (int)fmax(0, mean - reach);
    const int last = (int)(mean + reach);
    double log_factorial = 0;
    for (int k = 2; k <= last; k++) {
        log_factorial += log(k);
    }
    double chance = exp(last * log(mean) - mean - log_factorial);
    double above = 0;
    double expected = first;
    for (int k = last; k >= first; k--) {
        expected += above < 1 ? -expm1(count * log1p(-above)) : 1;
        above += chance;
        chance *= k / mean;
    }
    return expected;
}

double cb_largest_share(cb_sampling sampling, int64_t batch, int64_t ranks) {
    const double mean = (double)batch / (double)ranks;
    if (ranks <= 1 || batch <= 1 || sampling == CB_SAMPLING_STRATIFIED) {
        return ceil(mean);
    }
    /* The shares are independent Poisson counts, conditioned on their sum. In the Gaussian limit
     * that takes their average from each, which leaves the expected largest as it was. In that
     * limit, too, the excess over the mean grows as its square root. */
    const double summed = fmin(mean, 1000);
    const double excess = largest_poisson(summed, (double)ranks) - summed;
    return fmax(1, mean + excess * sqrt(mean / summed));
}

const char *const cb_probe_keys[CB_PROBES] = {"latency_seconds", "leaders_seconds",
                                              "longer_seconds"};

static double rounds(int64_t parties) {
    return parties > 1 ? ceil(log2((double)parties)) : 0;
}

void cb_allreduce_units(cb_allreduce_form form, cb_placement placement, double bytes,
                        double units[CB_COST_TERMS]) {
    memset(units, 0, CB_COST_TERMS * sizeof *units);
    if (form == CB_ALLREDUCE_RING) {
        /* Every round waits for the ring's slowest link. Timings across nodes are of that link. */
        const bool crosses = placement.nodes > 1;
        const double ranks = (double)placement.ranks;
        units[crosses ? CB_COST_NETWORK_LATENCY : CB_COST_NODE_LATENCY] = 2 * (ranks - 1);
        units[crosses ? CB_COST_NETWORK_BYTE : CB_COST_NODE_BYTE] = 2 * (ranks - 1) * bytes / ranks;
        return;
    }
    /* In a hierarchy a node sums to one rank, which alone crosses the network and hands back. */
    const bool has_leaders = form == CB_ALLREDUCE_HIERARCHICAL;
    const double node_rounds = (has_leaders ? 2 : 1) * rounds(placement.ranks_per_node);
    const double senders = has_leaders ? 1 : (double)placement.ranks_per_node;
    units[CB_COST_NODE_LATENCY] = node_rounds;
    units[CB_COST_NODE_BYTE] = node_rounds * bytes;
    units[CB_COST_NETWORK_LATENCY] = rounds(placement.nodes);
    units[CB_COST_NETWORK_BYTE] = rounds(placement.nodes) * senders * bytes;
}

/* The expected share of a batch's draws that are the first of their row. */
static double fresh_share(const cb_cost_model *model, int64_t batch) {
    const double draws_per_row = (double)batch / model->rows;
    return model->sampling == CB_SAMPLING_STRATIFIED ? 1 / fmax(1, draws_per_row)
                                                     : -expm1(-draws_per_row) / draws_per_row;
}

/* Local workers draw equal shares, each by itself. */
static double largest_share(const cb_cost_model *model, cb_step_case step) {
    return cb_largest_share(step.work.is_local ? CB_SAMPLING_STRATIFIED : model->sampling,
                            step.batch, step.placement.ranks);
}

double cb_sampler_seconds(const cb_cost_model *model, cb_step_case step) {
    return step.work.is_local ? 0 : model->sampler_seconds * (double)step.batch;
}

/* For each worker's step, and under `local` once more for the round. */
static double fixed_units(cb_step_case step) {
    return (double)cb_workers_per_rank(step.work, step.placement.ranks) +
           (step.work.is_local ? 1 / (double)step.work.round : 0);
}

void cb_cost_units(const cb_cost_model *model, cb_step_case step, double units[CB_COST_TERMS]) {
    cb_allreduce_units(model->allreduce, step.placement, model->message_bytes, units);
    for (int term = 0; term < CB_COST_TERMS; term++) {
        units[term] /= (double)step.work.round;
    }
    units[CB_COST_FIXED] = fixed_units(step);
    units[CB_COST_ROW] = largest_share(model, step);
    units[CB_COST_FETCH] = units[CB_COST_ROW] * fresh_share(model, step.batch);
    units[CB_COST_CROWDING] = units[CB_COST_FETCH] * (double)(step.placement.ranks_per_node - 1);
}

double cb_row_seconds(const cb_cost_model *model, cb_placement placement, int64_t batch) {
    const double *seconds = model->seconds;
    const double neighbours = (double)(placement.ranks_per_node - 1);
    return seconds[CB_COST_ROW] +
           fresh_share(model, batch) *
               (seconds[CB_COST_FETCH] + seconds[CB_COST_CROWDING] * neighbours);
}

static double seconds_of_units(const cb_cost_model *model, cb_placement placement) {
    double units[CB_COST_TERMS];
    cb_allreduce_units(model->allreduce, placement, model->message_bytes, units);
    double seconds = 0;
    for (int term = 0; term < CB_COST_TERMS; term++) {
        seconds += units[term] * model->seconds[term];
    }
    return seconds;
}

/* A network that is given may be faster than the links within a node, which a ring takes too. */
double cb_allreduce_seconds(const cb_cost_model *model, cb_placement placement) {
    const double seconds = seconds_of_units(model, placement);
    const cb_placement on_one_node = {placement.ranks, 1, placement.ranks};
    return model->allreduce == CB_ALLREDUCE_RING && placement.ranks_per_node > 1
               ? fmax(seconds, seconds_of_units(model, on_one_node))
               : seconds;
}

const cb_timed_update *cb_find_update(const cb_cost_model *model, cb_step_work work) {
    for (size_t i = 0; i < model->update_count; i++) {
        if (cb_is_like_work(model->updates[i].work, work)) {
            return &model->updates[i];
        }
    }
    return NULL;
}

/* A method's own work in a step: as timed, or else from what a row costs. Of a model that critbatch
 * did not run, the columns are not known, and the update is taken to be among the rows' costs. */
static double update_seconds(const cb_cost_model *model, cb_step_case step) {
    const int64_t ranks = step.placement.ranks;
    const cb_timed_update *timed = cb_find_update(model, step.work);
    if (timed != NULL) {
        return timed->seconds * (double)cb_workers_per_rank(step.work, ranks);
    }
    const double dense_row = model->columns > 0 ? model->seconds[CB_COST_ROW] / model->density : 0;
    return dense_row * cb_update_rows(step.work, ranks, model->columns) / (double)step.work.round;
}

cb_step_cost cb_model_step(const cb_cost_model *model, cb_step_case step) {
    const double row_seconds = cb_row_seconds(model, step.placement, step.batch);
    const double mean = (double)step.batch / (double)step.placement.ranks;
    cb_step_cost cost = {
        .compute_seconds = model->seconds[CB_COST_FIXED] * fixed_units(step) + row_seconds * mean +
                           cb_sampler_seconds(model, step) + update_seconds(model, step),
        .wait_seconds = row_seconds * (largest_share(model, step) - mean),
        .allreduce_seconds = cb_allreduce_seconds(model, step.placement) / (double)step.work.round,
    };
    if (step.work.delays) {
        cost.allreduce_seconds =
            fmax(model->unhidden * cost.allreduce_seconds,
                 cost.allreduce_seconds - cost.compute_seconds - cost.wait_seconds);
    }
    return cost;
}
