#include "scaling/scale_summary.h"

#include "methods/label.h"
#include "records/record.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* Above these, rms, timings are too rough to tell one rank count from the next. */
static const double POOR_MISFIT = 0.3;
static const double NOISY_SPREAD = 0.25;

typedef struct misfit {
    double squares;
    double worst;
    double spreads; /* squared too */
    double count;
} misfit;

cb_node *cb_find_ranks(const cb_node *list, int64_t ranks) {
    for (size_t i = 0; i < cb_count(list); i++) {
        if (cb_get_int(cb_item(list, i), "ranks") == ranks) {
            return cb_item(list, i);
        }
    }
    return NULL;
}

cb_node *cb_find_timed(const cb_node *list, const char *label, int64_t ranks, int64_t batch) {
    for (size_t i = 0; i < cb_count(list); i++) {
        cb_node *item = cb_item(list, i);
        if (cb_get_int(item, "ranks") == ranks && cb_get_int(item, "batch") == batch &&
            strcmp(cb_label_in(item), label) == 0) {
            return item;
        }
    }
    return NULL;
}

static bool is_possible(const cb_node *item, bool is_timing) {
    const cb_placement placement = cb_get_placement(item);
    return placement.ranks <= INT_MAX && placement.nodes >= 1 &&
           placement.nodes <= placement.ranks && placement.ranks_per_node >= 1 &&
           placement.ranks_per_node <= placement.ranks &&
           (!is_timing ||
            (cb_get_int(item, "batch") >= 1 && cb_get_real(item, "step_seconds") > 0));
}

cb_status cb_check_scale(cb_context *context, const cb_node *scale) {
    static const struct {
        const char *key;
        bool is_placed;
        bool is_timing;
    } lists[] = {{"skipped", false, false},
                 {"layouts", true, false},
                 {"points", true, true},
                 {"weak_points", true, true}};
    for (size_t i = 0; i < CB_LENGTH(lists); i++) {
        const cb_node *list = cb_get(scale, lists[i].key);
        if (list == NULL || list->kind != CB_LIST) {
            return cb_refuse_record(context, scale, lists[i].key, "is missing");
        }
        for (size_t j = 0; lists[i].is_placed && j < list->count; j++) {
            if (!is_possible(cb_item(list, j), lists[i].is_timing)) {
                return cb_refuse_record(context, scale, lists[i].key,
                                        "has impossible ranks, nodes, batch or seconds");
            }
        }
    }
    return CB_OK;
}

/* Of one method, or of local methods that differ only in having a worker for each of their ranks.
 */
static bool are_one_series(const cb_node *point, const cb_node *other) {
    if (strcmp(cb_label_in(point), cb_label_in(other)) == 0) {
        return true;
    }
    const cb_step_case first = cb_case_of(point);
    const cb_step_case second = cb_case_of(other);
    return cb_is_like_work(first.work, second.work) &&
           first.work.workers == first.placement.ranks &&
           second.work.workers == second.placement.ranks;
}

/* The point on the fewest ranks among those of its series that agree with it in `fixed_key`. */
static const cb_node *baseline_of(const cb_node *points, const cb_node *point,
                                  const char *fixed_key) {
    const cb_node *baseline = point;
    const int64_t fixed = cb_get_int(point, fixed_key);
    for (size_t i = 0; i < cb_count(points); i++) {
        const cb_node *other = cb_item(points, i);
        if (cb_get_int(other, fixed_key) == fixed &&
            cb_get_int(other, "ranks") < cb_get_int(baseline, "ranks") &&
            are_one_series(point, other)) {
            baseline = other;
        }
    }
    return baseline;
}

/* Speed-up in rows a second is the usual one for strong scaling and the scaled one for weak. */
static double rows_per_second(const cb_node *point) {
    return cb_get_real(point, "batch") / cb_get_real(point, "step_seconds");
}

static void summarize_points(const cb_node *points, const char *fixed_key,
                             const cb_cost_model *model, misfit *errors) {
    for (size_t i = 0; i < cb_count(points); i++) {
        cb_node *point = cb_item(points, i);
        const double seconds = cb_step_seconds(cb_model_step(model, cb_case_of(point)));
        const double error = fabs(seconds / cb_get_real(point, "step_seconds") - 1);
        errors->squares += error * error;
        errors->worst = fmax(errors->worst, error);
        const double range =
            cb_get_real(point, "step_seconds_high") - cb_get_real(point, "step_seconds_low");
        errors->spreads += pow(fmax(0, range) / cb_get_real(point, "step_seconds"), 2);
        errors->count++;

        const cb_node *baseline = baseline_of(points, point, fixed_key);
        const double speedup = rows_per_second(point) / rows_per_second(baseline);
        cb_put_real(point, "model_seconds", seconds);
        cb_put_real(point, "speedup", speedup);
        cb_put_real(point, "efficiency",
                    speedup * cb_get_real(baseline, "ranks") / cb_get_real(point, "ranks"));
    }
}

static void describe_updates(const cb_cost_model *model, cb_node *object) {
    cb_node *updates = cb_put_list(object, "updates");
    bool delays = false;
    for (size_t i = 0; i < model->update_count; i++) {
        cb_node *update = cb_append(updates);
        cb_put_text(update, "method", model->updates[i].label);
        cb_put_real(update, "seconds", model->updates[i].seconds);
        delays |= model->updates[i].work.delays;
    }
    const bool has_allreduce = model->node_measured || model->network_measured;
    cb_put_real(object, "unhidden", delays && has_allreduce ? model->unhidden : NAN);
}

static void describe_model(const cb_cost_model *model, const misfit *errors, cb_node *object) {
    const double *seconds = model->seconds;
    const bool node = model->node_measured;
    const bool network = model->network_measured;
    cb_put_real(object, "fixed_seconds", seconds[CB_COST_FIXED]);
    cb_put_real(object, "row_seconds", seconds[CB_COST_ROW]);
    cb_put_real(object, "fetch_seconds", seconds[CB_COST_FETCH]);
    cb_put_real(object, "crowding_seconds",
                node && !model->is_simulated ? seconds[CB_COST_CROWDING] : NAN);
    cb_put_real(object, "sampler_seconds", model->sampler_seconds);
    cb_put_real(object, "message_bytes", model->message_bytes);
    cb_put_text(object, "allreduce", cb_allreduce_names[model->allreduce]);
    cb_put_real(object, "node_latency", node ? seconds[CB_COST_NODE_LATENCY] : NAN);
    cb_put_real(object, "node_bandwidth", 1 / seconds[CB_COST_NODE_BYTE]);
    cb_put_real(object, "network_latency", network ? seconds[CB_COST_NETWORK_LATENCY] : NAN);
    cb_put_real(object, "network_bandwidth", 1 / seconds[CB_COST_NETWORK_BYTE]);
    cb_put_real(object, "misfit", sqrt(errors->squares / errors->count));
    cb_put_real(object, "worst_misfit", errors->worst);
    cb_put_real(object, "spread", sqrt(errors->spreads / errors->count));
    describe_updates(model, object);
}

void cb_summarize_scale(cb_node *result, cb_allreduce_form form) {
    cb_node *scale = cb_get(result, "scale");
    if (cb_count(cb_get(scale, "points")) == 0) {
        return;
    }
    const cb_cost_model model = cb_fit_cost_model(result, form);
    misfit errors = {0};
    summarize_points(cb_get(scale, "points"), "batch", &model, &errors);
    summarize_points(cb_get(scale, "weak_points"), "rows_per_rank", &model, &errors);
    describe_model(&model, &errors, cb_put_object(scale, "model"));
}

void cb_warn_of_timings(cb_context *context, const cb_node *scale, bool is_final) {
    if (cb_has_text(scale, "timings", "shared_cores")) {
        cb_warn(context, "shared_cores",
                "the timings come from ranks that shared cores, and are unfit for planning; run "
                "scale again with a core for each rank");
        return;
    }
    const cb_node *model = is_final ? cb_get(scale, "model") : NULL;
    if (cb_get_real(model, "spread") > NOISY_SPREAD) {
        cb_warn(context, "noisy_timings",
                "the time of a step varies by %.0f%% between its quartiles, so a plan from these "
                "timings is rough; run `critbatch scale` again on idle cores",
                100 * cb_get_real(model, "spread"));
    }
    if (cb_get_real(model, "misfit") > POOR_MISFIT) {
        cb_warn(context, "poor_cost_fit",
                "the cost model misses the timings by %.0f%% (rms), so a plan is rough beyond the "
                "ranks, batches and methods that were timed; time those that matter, on idle cores",
                100 * cb_get_real(model, "misfit"));
    }
}
