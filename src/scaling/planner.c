#include "scaling/planner.h"

#include "scaling/choices.h"
#include "scaling/explanation.h"
#include "scaling/job_script.h"
#include "scaling/merge.h"
#include "scaling/rank_counts.h"
#include "scaling/recommendation.h"
#include "scaling/scale_summary.h"

#include <inttypes.h>
#include <math.h>

typedef struct planner {
    cb_context *context;
    const cb_plan_options *options;
    cb_node *result;
    cb_sweeps sweeps;
    cb_cluster cluster;
    cb_integers rank_counts;
    cb_node *plan;
    cb_node *methods; /* one for each sweep */
} planner;

static cb_node *choices_of(const planner *self, size_t method) {
    return cb_get(cb_item(self->methods, method), "choices");
}

/* The fastest method's choice for these ranks, or NULL if no method fits them. */
static const cb_node *best_on(const planner *self, int64_t ranks) {
    const cb_node *best = NULL;
    for (size_t i = 0; i < self->sweeps.count; i++) {
        const cb_node *choice = cb_find_ranks(choices_of(self, i), ranks);
        if (choice != NULL &&
            (best == NULL || cb_get_real(choice, "seconds") < cb_get_real(best, "seconds"))) {
            best = choice;
        }
    }
    return best;
}

static void put_speedups(const cb_node *choices, const cb_node *baseline) {
    const double seconds = cb_get_real(baseline, "seconds");
    for (size_t i = 0; i < cb_count(choices); i++) {
        cb_node *choice = cb_item(choices, i);
        cb_node *const timed[] = {choice, cb_get(choice, "at_b_c"), cb_get(choice, "at_b_knee")};
        for (size_t j = 0; j < CB_LENGTH(timed); j++) {
            if (cb_count(timed[j]) > 0) {
                cb_put_real(timed[j], "speedup", seconds / cb_get_real(timed[j], "seconds"));
            }
        }
        cb_put_real(choice, "efficiency",
                    cb_get_real(choice, "speedup") * cb_get_real(baseline, "ranks") /
                        cb_get_real(choice, "ranks"));
    }
}

/* Where ranks stop paying: at the fastest of an object's choices. */
static void put_ranks_limit(cb_node *object) {
    const cb_node *choices = cb_get(object, "choices");
    const cb_node *fastest = cb_fastest_choice(choices);
    if (fastest == NULL) {
        cb_put_null(object, "ranks_limit");
    } else {
        cb_put_int(object, "ranks_limit", cb_get_int(fastest, "ranks"));
    }
    cb_put_bool(object, "ranks_limit_reached", fastest != cb_item(choices, cb_count(choices) - 1));
}

static cb_status price_methods(planner *self) {
    self->methods = cb_put_list(self->plan, "methods");
    for (size_t i = 0; i < self->sweeps.count; i++) {
        const cb_sweep *sweep = &self->sweeps.items[i];
        cb_node *method = cb_append(self->methods);
        cb_put_text(method, "method", sweep->method);
        cb_put_real(method, "b_knee", sweep->knee.b_knee);
        CB_TRY(cb_list_choices(self->context, self->result, &self->cluster, sweep,
                               self->rank_counts, method));
        put_ranks_limit(method);
    }
    return cb_tree_failed(self->result)
               ? cb_fail(self->context, CB_ERROR_MACHINE, "out of memory for the plan")
               : CB_OK;
}

/* The plan's own choices are the fastest method's on each rank count. */
static cb_status compare_methods(const planner *self) {
    const cb_node *baseline = NULL;
    for (size_t i = 0; baseline == NULL && i < self->rank_counts.count; i++) {
        baseline = best_on(self, self->rank_counts.items[i]);
    }
    if (baseline == NULL) {
        return cb_fail(self->context, CB_ERROR_INPUT,
                       "a rank holds whole workers, but no rank count that is considered divides "
                       "those of a method that reached the target; see --consider-ranks");
    }
    for (size_t i = 0; i < self->sweeps.count; i++) {
        put_speedups(choices_of(self, i), baseline);
    }
    cb_node *choices = cb_put_list(self->plan, "choices");
    for (size_t i = 0; i < self->rank_counts.count; i++) {
        const cb_node *best = best_on(self, self->rank_counts.items[i]);
        if (best != NULL) {
            cb_put_all(cb_append(choices), best);
        }
    }
    put_ranks_limit(self->plan);
    return CB_OK;
}

/* The rule of thumb P = c·b/ℓ, with c and ℓ as for plain steps on the recommended ranks. One rank
 * has no allreduce, so they are those of two at least. */
static void put_rule_of_thumb(const planner *self, const cb_sweep *sweep) {
    cb_node *plan = self->plan;
    const int64_t ranks = cb_get_int(plan, "ranks");
    const cb_pricing pricing =
        cb_pricing_of(&self->cluster, cb_step_work_of(&cb_plain_sgd), ranks > 2 ? ranks : 2);
    const cb_cost_model *model = &pricing.model;
    const bool known = self->rank_counts.count > 1 || ranks > 1 || self->cluster.most_ranks > 1;
    const double row = cb_row_seconds(model, pricing.placement, cb_get_int(plan, "batch"));
    const double overhead =
        known ? model->seconds[CB_COST_FIXED] + cb_allreduce_seconds(model, pricing.placement)
              : NAN;
    const double critical_batch = cb_get_real(cb_get(self->result, "stats"), "b_c");
    cb_put_real(plan, "b_c", critical_batch);
    cb_put_real(plan, "b_knee", sweep->knee.b_knee);
    cb_put_real(plan, "row_seconds", row);
    cb_put_real(plan, "overhead_seconds", overhead);
    cb_put_real(plan, "ranks_b_c", row * critical_batch / overhead);
    cb_put_real(plan, "ranks_b_knee", row * sweep->knee.b_knee / overhead);
}

/* Where a choice's batch lies among those of its sweep: NULL unless it is at an end that could be
 * passed. */
static const char *edge_of(const cb_sweep *sweep, const cb_node *choice) {
    const int64_t batch = cb_get_int(choice, "batch");
    const bool is_smallest = batch == sweep->points[0].batch;
    if (batch == sweep->points[sweep->point_count - 1].batch) {
        return is_smallest ? "only one" : "largest";
    }
    const bool has_room =
        batch > cb_get_int(choice, "ranks") && batch > cb_labelled_work(sweep->method).workers;
    return is_smallest && has_room ? "smallest" : NULL;
}

static void warn_of_edges(const planner *self, const cb_sweep *sweep) {
    const cb_node *plan = self->plan;
    const cb_node *fastest = cb_fastest_choice(cb_get(plan, "choices"));
    if (cb_has_text(plan, "method", sweep->method) && edge_of(sweep, plan) != NULL &&
        (double)cb_get_int(plan, "batch") != cb_most_merged_batch(self->result)) {
        cb_warn(self->context, "batch_at_edge",
                "the batch %" PRId64
                " is the %s that was tried, so another may be faster still; try more batches",
                cb_get_int(plan, "batch"), edge_of(sweep, plan));
    }
    if (cb_has_text(fastest, "method", sweep->method) &&
        cb_get_int(fastest, "batch") != cb_get_int(plan, "batch") &&
        cb_get_bool(plan, "ranks_limit_reached") &&
        cb_get_int(fastest, "batch") == sweep->points[sweep->point_count - 1].batch) {
        cb_warn(self->context, "batch_at_edge",
                "ranks stop paying at %" PRId64 " with the batch %" PRId64
                ", the largest that was tried, so more may pay with a larger one",
                cb_get_int(fastest, "ranks"), cb_get_int(fastest, "batch"));
    }
}

static void warn_if_not_timed(const planner *self, const cb_sweep *sweep) {
    const cb_pricing pricing = cb_pricing_of(&self->cluster, cb_labelled_work(sweep->method),
                                             cb_get_int(self->plan, "ranks"));
    if (self->cluster.scale != NULL && !pricing.method_timed) {
        cb_warn(self->context, "method_not_timed",
                "%s was not timed, so the cost of its step is derived from the model%s",
                sweep->method,
                pricing.work.delays ? ", with all the overlap that there can be"
                                    : "; give scale that --method");
    }
}

static cb_status fill_plan(planner *self) {
    cb_node *plan = self->plan = cb_put_object(self->result, "plan");
    cb_put_copy(plan, "target", cb_get(self->sweeps.items->node, "target"));
    cb_put_copy(plan, "metric", cb_get(self->sweeps.items->node, "metric"));
    cb_put_text(plan, "timings",
                self->cluster.scale == NULL ? "by_hand"
                                            : cb_get_text(self->cluster.scale, "timings"));
    cb_describe_network(&self->cluster, cb_put_object(plan, "network"));
    CB_TRY(price_methods(self));
    CB_TRY(compare_methods(self));
    cb_recommend(self->context, self->options, plan);
    for (size_t i = 0; i < self->sweeps.count; i++) {
        const cb_sweep *sweep = &self->sweeps.items[i];
        if (cb_has_text(plan, "method", sweep->method)) {
            cb_put_text(plan, "predictor", sweep->predictor);
            cb_put_copy(plan, "grid", cb_get(cb_item(self->methods, i), "grid"));
            put_rule_of_thumb(self, sweep);
            warn_if_not_timed(self, sweep);
        }
        warn_of_edges(self, sweep);
    }
    cb_explain_plan(self->options, cb_has_job(self->result), plan);
    return CB_OK;
}

cb_status cb_make_plan(cb_context *context, const cb_plan_options *options, cb_sweeps sweeps,
                       cb_node *result) {
    cb_pool pool = {0};
    planner self = {.context = context,
                    .options = options,
                    .result = result,
                    .sweeps = sweeps,
                    .cluster = cb_cluster_of(result, options)};
    cb_status status =
        cb_list_rank_counts(context, options, &self.cluster, sweeps, &pool, &self.rank_counts);
    if (status == CB_OK) {
        status = fill_plan(&self);
    }
    cb_pool_release(&pool);
    return status;
}
