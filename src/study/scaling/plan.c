/* The plan command. */
#include "study/commands.h"

#include "base/collective.h"
#include "study/scaling/job_script.h"
#include "study/scaling/merge.h"
#include "study/scaling/planner.h"
#include "study/scaling/scale_summary.h"

#include <math.h>

static bool is_wanted(const cb_options *options, const cb_node *sweep) {
    const char *metric = cb_get_text(options->settings, "metric");
    return (*metric == '\0' || cb_has_text(sweep, "metric", metric)) &&
           (options->targets.count == 0 ||
            fabs(cb_get_real(sweep, "target") / options->targets.items[0] - 1) < 1e-9);
}

static bool was_reached(const cb_node *sweep) {
    const cb_node *points = cb_get(sweep, "points");
    for (size_t i = 0; i < cb_count(points); i++) {
        if (!isnan(cb_steps_of_point(cb_item(points, i)))) {
            return true;
        }
    }
    return false;
}

/* The tightest target that was reached comes first, and the loss before the error. */
static bool comes_before(const cb_node *sweep, const cb_node *other) {
    if (was_reached(sweep) != was_reached(other)) {
        return was_reached(sweep);
    }
    if (cb_get_real(sweep, "target") != cb_get_real(other, "target")) {
        return cb_get_real(sweep, "target") < cb_get_real(other, "target");
    }
    return cb_has_text(sweep, "metric", cb_metric_name(CB_METRIC_LOSS));
}

static cb_status choose_sweep(cb_session *session, const cb_node **chosen) {
    const cb_node *sweeps = cb_get(session->result, "sweeps");
    char offered[CB_MESSAGE_SIZE / 2] = "";
    *chosen = NULL;
    for (size_t i = 0; i < cb_count(sweeps); i++) {
        const cb_node *sweep = cb_item(sweeps, i);
        cb_text_append(offered, sizeof offered, "%s%g (%s)", i == 0 ? "" : ", ",
                       cb_get_real(sweep, "target"), cb_get_text(sweep, "metric"));
        if (is_wanted(session->options, sweep) &&
            (*chosen == NULL || comes_before(sweep, *chosen))) {
            *chosen = sweep;
        }
    }
    if (*chosen == NULL) {
        return cb_fail(session->context, CB_ERROR_INPUT,
                       "no archive has steps for that --target and --metric; they have %s",
                       offered);
    }
    return CB_OK;
}

static cb_status plan_from_archives(cb_session *session) {
    cb_context *context = session->context;
    const cb_options *options = session->options;
    cb_node *result = session->result;
    CB_TRY(cb_merge_archives(context, options->data.sources, result));
    const cb_node *sweep = NULL;
    CB_TRY(choose_sweep(session, &sweep));

    const cb_node *scale = cb_get(result, "scale");
    if (scale == NULL) {
        if (options->plan.sbatch_path != NULL) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "--sbatch needs timings; add an archive from `critbatch scale`");
        }
        cb_notice(context, "the sweeps are merged; to choose the ranks too, add an archive from "
                           "`critbatch scale`");
        return CB_OK;
    }
    cb_put_text(cb_get(result, "machine"), "timings", cb_get_text(scale, "timings"));
    cb_warn_of_shared_cores(context, scale);
    CB_TRY(cb_make_plan(context, &options->plan, sweep, result));
    if (options->plan.sbatch_path == NULL || context->rank != 0) {
        return CB_OK;
    }
    return cb_write_job_script(context, options->plan.sbatch_path, options->force, result);
}

cb_status cb_command_plan(cb_session *session) {
    return cb_agree(session->context, plan_from_archives(session));
}
