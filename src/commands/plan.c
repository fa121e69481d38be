/* `plan`: merges sweeps and, given timings, chooses the method, the ranks, the batch and alpha. */
#include "commands/commands.h"

#include "base/collective.h"
#include "experiment/iid_batches.h"
#include "experiment/knee.h"
#include "methods/label.h"
#include "options/methods.h"
#include "scaling/job_script.h"
#include "scaling/merge.h"
#include "scaling/planner.h"
#include "scaling/scale_summary.h"

#include <math.h>
#include <string.h>

/* A local method that was named without its workers stands for any. A table may spell a method in
 * another way than its label does. */
static bool is_named(cb_context *context, const cb_method *named, const char *label) {
    cb_method own;
    if (cb_read_method(context, label, true, &own) != CB_OK) {
        return false;
    }
    cb_method filled = *named;
    if (named->local > 0 && named->workers == 0) {
        filled.workers = own.workers;
        cb_label_method(&filled);
    }
    return strcmp(filled.label, own.label) == 0;
}

static bool is_wanted(cb_context *context, const cb_options *options, const cb_sweep *sweep) {
    const cb_goal goal = sweep->goal;
    const char *metric = options->plan.metric;
    bool has_method = options->methods.count == 0;
    for (size_t i = 0; i < options->methods.count; i++) {
        has_method |= is_named(context, &options->methods.items[i], sweep->method);
    }
    return has_method && (metric == NULL || cb_has_text(sweep->node, "metric", metric)) &&
           (options->targets.count == 0 ||
            fabs(goal.target / options->targets.items[0] - 1) < 1e-9);
}

static bool share_goal(const cb_sweep *sweep, const cb_sweep *other) {
    return sweep->goal.metric == other->goal.metric &&
           (sweep->goal.target == other->goal.target || isnan(sweep->goal.target));
}

static bool was_reached(const cb_sweep *sweep) {
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (!isnan(cb_steps_of_point(&sweep->points[i]))) {
            return true;
        }
    }
    return false;
}

/* The tightest target that was reached comes first, and of shares the loss before the
 * error. Held-out metrics come before all others, since they are what a user is judged by. */
static bool comes_before(const cb_sweep *sweep, const cb_sweep *other) {
    if (was_reached(sweep) != was_reached(other)) {
        return was_reached(sweep);
    }
    const cb_metric metric = sweep->goal.metric;
    if (metric != other->goal.metric &&
        (cb_is_absolute(metric) || cb_is_absolute(other->goal.metric))) {
        return metric > other->goal.metric;
    }
    if (sweep->goal.target != other->goal.target && !isnan(sweep->goal.target)) {
        return cb_is_better(metric, sweep->goal.target, other->goal.target);
    }
    return sweep->goal.metric < other->goal.metric;
}

static bool has_method(cb_context *context, cb_sweeps sweeps, const cb_method *named) {
    bool found = false;
    for (size_t i = 0; i < sweeps.count; i++) {
        found |= is_named(context, named, sweeps.items[i].method);
    }
    return found;
}

static cb_status refuse_choice(cb_context *context, cb_methods named, cb_sweeps sweeps) {
    const bool are_tables = isnan(sweeps.items[0].goal.target); /* all are, or none */
    /* Only a table may have other methods than ours, so here a misspelt one has its own message. */
    for (size_t i = 0; !are_tables && i < named.count; i++) {
        cb_method method;
        CB_TRY(cb_parse_method(context, named.items[i].label, &method));
    }
    char offered[CB_MESSAGE_SIZE / 2] = "";
    for (size_t i = 0; i < sweeps.count; i++) {
        const cb_sweep *sweep = &sweeps.items[i];
        cb_text_append(offered, sizeof offered, "%s%s", i == 0 ? "" : "; ", sweep->method);
        if (!are_tables) {
            cb_text_append(offered, sizeof offered, " to %g (%s)", sweep->goal.target,
                           cb_metric_names[sweep->goal.metric]);
        }
    }
    return cb_fail(context, CB_ERROR_INPUT,
                   "no %s has steps for that --method, --target and --metric; they have%s %s",
                   are_tables ? "table" : "archive",
                   are_tables ? " a goal of their own, and the methods" : "", offered);
}

/* The sweeps to compare: those of the wanted methods, to one goal. */
static cb_status choose_sweeps(cb_session *session, cb_sweeps all, cb_pool *pool,
                               cb_sweeps *chosen) {
    cb_context *context = session->context;
    const cb_options *options = session->options;
    *chosen = (cb_sweeps){.items = CB_TAKE(pool, cb_sweep, all.count)};
    CB_TRY(cb_pool_check(context, pool, "the sweeps"));
    const cb_sweep *first = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const cb_sweep *sweep = &all.items[i];
        if (is_wanted(context, options, sweep) && (first == NULL || comes_before(sweep, first))) {
            first = sweep;
        }
    }
    for (size_t i = 0; first != NULL && i < all.count; i++) {
        if (is_wanted(context, options, &all.items[i]) && share_goal(&all.items[i], first)) {
            chosen->items[chosen->count++] = all.items[i];
        }
    }
    bool has_all = first != NULL;
    for (size_t i = 0; i < options->methods.count; i++) {
        has_all &= has_method(context, *chosen, &options->methods.items[i]);
    }
    return has_all ? CB_OK : refuse_choice(context, options->methods, all);
}

/* Refuses sweeps of which none reached the goal, and tells of a method that has none to it. */
static cb_status check_sweeps(cb_session *session, cb_sweeps all, cb_sweeps chosen) {
    bool reached = false;
    for (size_t i = 0; i < chosen.count; i++) {
        reached |= was_reached(&chosen.items[i]);
    }
    const cb_goal goal = chosen.items->goal;
    if (!reached && isnan(goal.target)) {
        return cb_fail(session->context, CB_ERROR_INPUT,
                       "no run in the tables has any steps, so there is nothing to plan");
    }
    if (!reached) {
        return cb_fail(session->context, CB_ERROR_INPUT,
                       "no batch in the archives reached the %s target %g, so there is nothing to "
                       "plan; sweep with more --steps, larger batches or a looser --target",
                       cb_metric_names[goal.metric], goal.target);
    }
    for (size_t i = 0; session->options->methods.count == 0 && i < all.count; i++) {
        bool is_compared = false;
        for (size_t j = 0; j < chosen.count; j++) {
            is_compared |= strcmp(all.items[i].method, chosen.items[j].method) == 0;
        }
        if (!is_compared) {
            cb_warn(session->context, "method_left_out",
                    "%s is not compared, since it has no sweep to the target %g; --target and "
                    "--metric choose another goal",
                    all.items[i].method, goal.target);
        }
    }
    return CB_OK;
}

static cb_status take_timings(cb_session *session) {
    const cb_plan_options *options = &session->options->plan;
    const cb_node *scale = cb_get(session->result, "scale");
    if (options->row_seconds == 0) {
        cb_node *machine = cb_get(session->result, "machine");
        cb_put_text(machine, "timings", cb_get_text(scale, "timings"));
        if (cb_get(scale, "cluster") != NULL) {
            cb_put_copy(machine, "cluster", cb_get(scale, "cluster"));
        }
        cb_warn_of_timings(session->context, scale, true);
    } else if (options->message_bytes == 0 && cb_get(session->result, "data") == NULL) {
        return cb_fail(session->context, CB_ERROR_INPUT,
                       "a table does not tell how large the model is: give --message-bytes, the "
                       "bytes of its gradient");
    } else if (scale != NULL) {
        cb_notice(session->context, "--row-seconds stands in place of the timings");
    }
    return CB_OK;
}

static cb_status plan_from_archives(cb_session *session, cb_pool *pool) {
    cb_context *context = session->context;
    const cb_options *options = session->options;
    cb_node *result = session->result;
    cb_sweeps all;
    CB_TRY(cb_merge_archives(context, options->data.sources, result, pool, &all));
    cb_summarize_scale(result, cb_allreduce_named(options->plan.allreduce));
    cb_sweeps chosen;
    CB_TRY(choose_sweeps(session, all, pool, &chosen));
    if (options->plan.sbatch_path != NULL && !cb_has_job(result)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--sbatch: critbatch cannot run the model of a table, or rows=inf, so there "
                       "is no job to write");
    }
    const bool only_merges = cb_get(result, "scale") == NULL && options->plan.row_seconds == 0;
    const cb_sweeps shown = only_merges ? all : chosen;
    for (size_t i = 0; i < shown.count; i++) {
        cb_warn_of_knee(context, &shown.items[i]);
    }
    if (only_merges) {
        if (options->plan.sbatch_path != NULL) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "--sbatch needs timings; add an archive from `critbatch scale`");
        }
        cb_notice(context, "the sweeps are merged; to choose the ranks too, %s",
                  cb_has_job(result) ? "add an archive from `critbatch scale`"
                                     : "give --row-seconds and --message-bytes");
        return CB_OK;
    }
    CB_TRY(check_sweeps(session, all, chosen));
    CB_TRY(take_timings(session));
    CB_TRY(cb_make_plan(context, &options->plan, chosen, result));
    if (cb_has_job(result) &&
        cb_has_text(cb_get(result, "options"), "sampling", cb_sampling_names[CB_SAMPLING_IID])) {
        cb_warn_if_above_rows(context, "the planned batch",
                              cb_get_real(cb_get(result, "plan"), "batch"),
                              cb_get_real(cb_get(result, "data"), "rows"));
    }
    return CB_OK;
}

static cb_status write_job(cb_session *session) {
    cb_context *context = session->context;
    const char *path = session->options->plan.sbatch_path;
    const cb_status status = cb_agree(
        context, context->rank == 0 ? cb_write_job_script(context, path, session->result) : CB_OK);
    return status == CB_ERROR_MACHINE ? cb_session_fail_unsaved(session, status) : status;
}

cb_status cb_command_plan(cb_session *session) {
    cb_pool pool = {0};
    const cb_status status = plan_from_archives(session, &pool);
    cb_pool_release(&pool);
    CB_TRY(cb_agree(session->context, status));
    return session->options->plan.sbatch_path != NULL ? write_job(session) : CB_OK;
}
