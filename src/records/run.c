#include "records/run.h"

#include "methods/label.h"

#include <float.h>
#include <math.h>

#define FIELD(...) CB_RECORD_FIELD(cb_run, __VA_ARGS__)

static const cb_record_field FIELDS[] = {
    {FIELD("method", TEXT, method)},
    {FIELD("batch", INT, batch), .is_required = true, .least = 1, .most = INT32_MAX},
    {FIELD("alpha", REAL, alpha), .is_required = true, .least = DBL_TRUE_MIN, .most = DBL_MAX},
    {FIELD("alpha_rule", WORD, alpha_rule), .words = cb_alpha_rule_names},
    {FIELD("beta", REAL, beta), .most = 1},
    {FIELD("alpha_max", REAL, alpha_max)},
    {FIELD("target", REAL, target), .most = DBL_MAX},
    {FIELD("outcome", WORD, outcome), .is_required = true, .words = cb_outcome_names},
    {FIELD("repeats", INT, repeats)},
    {FIELD("steps_to_target", REAL, steps_to_target), .most = DBL_MAX},
    {FIELD("rows_to_target", REAL, rows_to_target)},
    {FIELD("steps_low", REAL, steps_low)},
    {FIELD("steps_high", REAL, steps_high)},
    {FIELD("interval_open", BOOL, interval_open)},
    {FIELD("predictor", TEXT, predictor)},
    {FIELD("predicted_steps", REAL, predicted_steps), .most = DBL_MAX},
    {FIELD("predicted_stall", REAL, predicted_stall)},
    {FIELD("seconds", REAL, seconds)},
    {FIELD("compute_seconds", REAL, compute_seconds)},
    {FIELD("allreduce_seconds", REAL, allreduce_seconds)},
    {FIELD("step", INTS, steps), .is_required = true, .description = "the logged steps"},
    {FIELD("rows_seen", INTS, rows_seen), .description = "the rows before each logged step"},
    {FIELD("error", REALS, mean[CB_METRIC_ERROR]),
     .description = "squared distance to the solution at each logged step, mean over the repeats"},
    {FIELD("loss", REALS, mean[CB_METRIC_LOSS]),
     .description = "excess loss at each logged step, mean over the repeats"},
    {FIELD("train_loss", REALS, mean[CB_METRIC_TRAIN_LOSS]), .is_optional = true,
     .description = "the objective at each logged step, mean over the repeats"},
    {FIELD("test_loss", REALS, mean[CB_METRIC_TEST_LOSS]), .is_optional = true,
     .description = "loss on the held-out rows at each logged step, mean over the repeats"},
    {FIELD("test_accuracy", REALS, mean[CB_METRIC_TEST_ACCURACY]), .is_optional = true,
     .description = "accuracy on the held-out rows at each logged step, mean over the repeats"},
    {FIELD("b_simple", REALS, b_simple), .is_optional = true,
     .description = "the simple noise scale at each logged step; NaN where it was not measured"},
    {FIELD("predicted_error", REALS, predicted[CB_METRIC_ERROR]),
     .description = "expected error at each logged step"},
    {FIELD("predicted_loss", REALS, predicted[CB_METRIC_LOSS]),
     .description = "expected excess loss at each logged step"},
    {FIELD("predicted_train_loss", REALS, predicted[CB_METRIC_TRAIN_LOSS]), .is_optional = true,
     .description = "expected objective at each logged step"},
    {FIELD("predicted_test_loss", REALS, predicted[CB_METRIC_TEST_LOSS]), .is_optional = true,
     .description = "expected loss on the held-out rows at each logged step"},
    /* Released archives have this key, in the state of a stopped sweep. */
    {FIELD("rung", INT, grid_place), .is_optional = true, .least = -1e5, .most = 1e5},
    {0}};

/* Arrays that are empty, where NULL would make them null. */
static const int64_t NO_STEPS[1];
static const double NO_VALUES[1];

static cb_status load_run(cb_context *context, cb_node *node, cb_run *run) {
    run->node = node;
    CB_TRY(cb_record_load(context, FIELDS, node, run));
    run->method = run->method != NULL ? run->method : CB_DEFAULT_METHOD;
    const cb_integers steps = run->steps;
    for (size_t i = 0; i < steps.count; i++) {
        if (i == 0 ? steps.items[0] != 0 : steps.items[i] <= steps.items[i - 1]) {
            return cb_refuse_record(context, node, "step", "does not rise from 0");
        }
    }
    for (cb_metric metric = 0; metric < CB_METRICS; metric++) {
        if (run->mean[metric].items != NULL && run->mean[metric].count != steps.count) {
            return cb_refuse_record(context, node, cb_metric_keys[metric],
                                    "does not match the logged steps");
        }
    }
    if (run->b_simple.items != NULL && run->b_simple.count != steps.count) {
        return cb_refuse_record(context, node, "b_simple", "does not match the logged steps");
    }
    const bool has_run = run->outcome != CB_OUTCOME_STOPPED && run->outcome != CB_OUTCOME_SKIPPED;
    if (has_run && steps.count == 0) {
        return cb_refuse_record(context, node, "step", "is empty, though the run has ended");
    }
    return CB_OK;
}

cb_status cb_load_runs(cb_context *context, cb_node *list, size_t most, cb_pool *pool,
                       cb_runs *runs) {
    *runs = (cb_runs){.list = list, .items = CB_TAKE(pool, cb_run, most)};
    CB_TRY(cb_pool_check(context, pool, "the runs"));
    if (list != NULL && (list->kind != CB_LIST || list->count > most)) {
        return cb_refuse_record(context, list->parent, list->key, "is not this command's list");
    }
    for (; runs->count < cb_count(list); runs->count++) {
        CB_TRY(load_run(context, cb_item(list, runs->count), &runs->items[runs->count]));
    }
    return CB_OK;
}

cb_run *cb_add_run(cb_runs *runs, const cb_method *method, int64_t batch, double alpha,
                   double beta) {
    cb_run *run = &runs->items[runs->count++];
    cb_record_clear(FIELDS, run);
    run->node = cb_append(runs->list);
    run->batch = batch;
    run->alpha = alpha;
    run->method = method->label;
    run->beta = method->rule->parameters > 0 ? beta : NAN;
    run->steps.items = run->rows_seen.items = NO_STEPS;
    run->mean[CB_METRIC_LOSS].items = run->mean[CB_METRIC_ERROR].items = NO_VALUES;
    return run;
}

void cb_drop_last_run(cb_runs *runs) {
    cb_remove_last(runs->list);
    runs->count--;
}

bool cb_is_far_from(const cb_run *run, double steps, double factor) {
    return steps > fmax(factor * fmax(run->steps_to_target, 1), run->steps_high) ||
           fmax(steps, 1) < fmin(run->steps_to_target / factor, run->steps_low);
}

void cb_save_run(cb_run *run) {
    cb_record_save(FIELDS, run, run->node);
}

int64_t cb_last_step(const cb_run *run) {
    return run->steps.count > 0 ? run->steps.items[run->steps.count - 1] : 0;
}

double cb_last_mean(const cb_run *run, cb_metric metric) {
    const cb_numbers mean = run->mean[metric];
    return mean.count > 0 ? mean.items[mean.count - 1] : NAN;
}
