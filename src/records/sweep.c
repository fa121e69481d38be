#include "records/sweep.h"

#include "methods/label.h"
#include "methods/schedule.h"

#include <float.h>
#include <math.h>

#define POINT(...) CB_RECORD_FIELD(cb_sweep_point, __VA_ARGS__)
#define SWEEP(...) CB_RECORD_FIELD(cb_sweep, __VA_ARGS__)

static const cb_record_field POINT_FIELDS[] = {
    {POINT("batch", INT, batch), .is_required = true, .least = 1, .most = CB_MOST_BATCH},
    {POINT("alpha", REAL, alpha), .least = DBL_TRUE_MIN, .most = DBL_MAX},
    {POINT("beta", REAL, beta), .most = 1},
    {POINT("alpha_max", REAL, alpha_max), .least = DBL_TRUE_MIN, .most = DBL_MAX},
    {POINT("outcome", WORD, outcome), .is_required = true, .words = cb_outcome_names},
    {POINT("steps", REAL, steps), .most = DBL_MAX},
    {POINT("steps_low", REAL, steps_low)},
    {POINT("steps_high", REAL, steps_high)},
    {POINT("interval_open", BOOL, interval_open)},
    {POINT("predicted_steps", REAL, predicted_steps), .most = DBL_MAX},
    {POINT("rows_seen", REAL, rows_seen)},
    {POINT("run", INT, run), .most = DBL_MAX},
    {POINT("tried_alphas", REALS, tried_alphas),
     .description = "the alphas that ran, in the order they were tried"},
    {POINT("tried_betas", REALS, tried_betas), .description = "the beta of each"},
    {POINT("tried_steps", REALS, tried_steps),
     .description = "steps of each while racing; NaN if it diverged or was beaten first"},
    {0}};

static const cb_record_field SWEEP_FIELDS[] = {
    {SWEEP("method", TEXT, method)},
    {SWEEP("target", REAL, goal.target), .least = DBL_TRUE_MIN, .most = DBL_MAX},
    {SWEEP("metric", WORD, goal.metric), .words = cb_metric_names},
    {SWEEP("measured", BOOL, measured)},
    {SWEEP("predictor", TEXT, predictor)},
    {SWEEP("b_c", REAL, b_c), .is_optional = true},
    {SWEEP("d_eff", REAL, d_eff), .is_optional = true},
    {SWEEP("fit_status", TEXT, knee.status)},
    {SWEEP("fit_message", TEXT, knee.message)},
    {SWEEP("misfit", REAL, knee.misfit)},
    {SWEEP("b_knee", REAL, knee.b_knee)},
    {SWEEP("b_knee_low", REAL, knee.b_knee_low)},
    {SWEEP("b_knee_high", REAL, knee.b_knee_high)},
    {SWEEP("steps_min", REAL, knee.steps_min)},
    {SWEEP("follows_form", BOOL, knee.follows_form)},
    {SWEEP("rows_at_batch_1", REAL, knee.rows_at_batch_1)},
    {0}};

void cb_append_sweep(cb_node *list, const char *method, cb_goal goal, bool measured,
                     cb_integers batches) {
    cb_sweep sweep = {.node = cb_append(list)};
    cb_record_clear(SWEEP_FIELDS, &sweep);
    sweep.method = method;
    sweep.goal = goal;
    sweep.measured = measured ? CB_YES : CB_NO;
    cb_save_sweep(&sweep);
    cb_node *points = cb_put_list(sweep.node, "points");
    for (size_t i = 0; i < batches.count; i++) {
        cb_sweep_point point = {.node = cb_append(points)};
        cb_record_clear(POINT_FIELDS, &point);
        point.batch = batches.items[i];
        cb_save_point(&point);
    }
}

cb_status cb_load_point(cb_context *context, cb_node *node, cb_sweep_point *point) {
    point->node = node;
    return cb_record_load(context, POINT_FIELDS, node, point);
}

static cb_status load_sweep(cb_context *context, cb_node *node, cb_pool *pool, cb_sweep *sweep) {
    const cb_node *points = cb_get(node, "points");
    *sweep = (cb_sweep){.node = node, .points = CB_TAKE(pool, cb_sweep_point, cb_count(points))};
    CB_TRY(cb_pool_check(context, pool, "the sweeps"));
    CB_TRY(cb_record_load(context, SWEEP_FIELDS, node, sweep));
    /* Only the runs of a user's table have a goal that is not known. */
    const bool has_metric = !cb_has_text(node, "metric", "");
    if (cb_get(node, "table") == NULL && (isnan(sweep->goal.target) || !has_metric)) {
        return cb_refuse_record(context, node, has_metric ? "target" : "metric", "is missing");
    }
    sweep->method = sweep->method != NULL ? sweep->method : CB_DEFAULT_METHOD;
    for (size_t *i = &sweep->point_count; *i < cb_count(points); ++*i) {
        CB_TRY(cb_load_point(context, cb_item(points, *i), &sweep->points[*i]));
    }
    return CB_OK;
}

cb_status cb_load_sweeps(cb_context *context, cb_node *list, cb_pool *pool, cb_sweeps *sweeps) {
    *sweeps = (cb_sweeps){.items = CB_TAKE(pool, cb_sweep, cb_count(list))};
    CB_TRY(cb_pool_check(context, pool, "the sweeps"));
    for (size_t *i = &sweeps->count; *i < cb_count(list); ++*i) {
        CB_TRY(load_sweep(context, cb_item(list, *i), pool, &sweeps->items[*i]));
    }
    return CB_OK;
}

void cb_save_sweep(cb_sweep *sweep) {
    cb_record_save(SWEEP_FIELDS, sweep, sweep->node);
    if (isnan(sweep->goal.target)) {
        cb_put_null(sweep->node, "metric");
    }
}

void cb_save_point(cb_sweep_point *point) {
    cb_record_save(POINT_FIELDS, point, point->node);
}

double cb_steps_of_point(const cb_sweep_point *point) {
    const double steps = isnan(point->steps) ? point->predicted_steps : point->steps;
    return point->outcome == CB_OUTCOME_REACHED && steps > 0 ? steps : NAN;
}
