#include "scaling/merge.h"

#include "archive/archive.h"
#include "experiment/knee.h"
#include "methods/label.h"
#include "records/step_sizes.h"
#include "scaling/job_script.h"
#include "scaling/runs_table.h"
#include "scaling/scale_summary.h"
#include "session/same_experiment.h"

#include <math.h>
#include <string.h>

typedef struct merger {
    cb_context *context;
    cb_node *result;
    const char *data_path; /* of the first archive that had data */
    const char *scale_path;
} merger;

/* Of two items for one batch, the one that is worth more stays; of equals, the first. */
typedef double worth_function(cb_context *context, cb_node *item);

static double worth_of_point(cb_context *context, cb_node *item) {
    cb_sweep_point point;
    cb_load_point(context, item, &point); /* checked before */
    if (isnan(cb_steps_of_point(&point))) {
        return point.outcome == CB_OUTCOME_STOPPED ? 0 : 1;
    }
    return isnan(point.steps) ? 2 : 3;
}

/* Among the rows of tables, the fewest steps count. */
static double worth_of_run(cb_context *context, cb_node *item) {
    (void)context;
    return -fmin(cb_get_real(item, "steps"), INFINITY);
}

static double worth_of_batch(cb_context *context, cb_node *item) {
    cb_step_sizes sizes;
    return cb_load_step_sizes(context, item, &sizes) == CB_OK && !isnan(sizes.alpha_max);
}

/* The worthiest item of the least batch above `after`, or NULL. */
static cb_node *next_item(cb_context *context, const cb_node *const lists[2], int64_t after,
                          worth_function *worth) {
    cb_node *next = NULL;
    int64_t least = INT64_MAX;
    for (size_t list = 0; list < 2; list++) {
        for (size_t i = 0; i < cb_count(lists[list]); i++) {
            cb_node *item = cb_item(lists[list], i);
            const int64_t batch = cb_get_int(item, "batch");
            if (batch > after && (batch < least || (batch == least &&
                                                    worth(context, item) > worth(context, next)))) {
                next = item;
                least = batch;
            }
        }
    }
    return next;
}

/* Joins the lists called `key` in two objects, by rising batch. */
static cb_status merge_by_batch(merger *self, cb_node *into, const cb_node *from, const char *key,
                                worth_function *worth) {
    const cb_node *const lists[2] = {cb_get(into, key), cb_get(from, key)};
    if (lists[1] == NULL) {
        return CB_OK;
    }
    cb_node *merged = cb_tree_new(CB_LIST);
    for (const cb_node *item = next_item(self->context, lists, 0, worth); item != NULL;
         item = next_item(self->context, lists, cb_get_int(item, "batch"), worth)) {
        cb_put_all(cb_append(merged), item);
    }
    const bool failed = merged == NULL || cb_tree_failed(merged);
    cb_put_copy(into, key, merged);
    cb_tree_free(&merged);
    return failed ? cb_fail(self->context, CB_ERROR_MACHINE, "there is no memory left to merge in")
                  : CB_OK;
}

static cb_node *sweep_like(cb_node *result, const cb_node *model) {
    cb_node *sweeps = cb_get(result, "sweeps");
    if (sweeps == NULL) {
        sweeps = cb_put_list(result, "sweeps");
    }
    for (size_t i = 0; i < cb_count(sweeps); i++) {
        cb_node *sweep = cb_item(sweeps, i);
        if (cb_tree_equal(cb_get(sweep, "target"), cb_get(model, "target")) &&
            cb_has_text(sweep, "metric", cb_get_text(model, "metric")) &&
            strcmp(cb_label_in(sweep), cb_label_in(model)) == 0) {
            return sweep;
        }
    }
    cb_node *sweep = cb_append(sweeps);
    cb_put_all(sweep, model);
    return sweep;
}

static cb_status take_data(merger *self, const char *path, const cb_node *archive) {
    if (self->data_path != NULL) {
        const cb_differences differences =
            cb_compare_problems(cb_get(self->result, "data"), cb_get(self->result, "options"),
                                cb_get(archive, "data"), cb_get(archive, "options"));
        if (differences.text[0] == '\0') {
            return CB_OK;
        }
        return cb_fail(self->context, CB_ERROR_INPUT, "%s and %s are not of the same data: %s",
                       self->data_path, path, differences.text);
    }
    self->data_path = path;
    cb_put_copy(self->result, "data", cb_get(archive, "data"));
    cb_copy_data_options(cb_get(self->result, "options"), cb_get(archive, "options"));
    return CB_OK;
}

static void take_stats(merger *self, const cb_node *archive) {
    if (cb_get(self->result, "stats") == NULL && cb_get(archive, "stats") != NULL) {
        cb_put_copy(self->result, "stats", cb_get(archive, "stats"));
    }
    cb_node *machine = cb_get(self->result, "machine");
    const cb_node *theirs = cb_get(archive, "machine");
    if (isnan(cb_get_real(machine, "stats_seconds")) && cb_get_real(theirs, "stats_seconds") >= 0) {
        const char *ranks_key = cb_get(theirs, "stats_ranks") != NULL ? "stats_ranks" : "ranks";
        cb_put_real(machine, "stats_seconds", cb_get_real(theirs, "stats_seconds"));
        cb_put_int(machine, "stats_ranks", cb_get_int(theirs, ranks_key));
    }
}

/* Two scales may come from different machines, so they are never mixed. */
static void take_scale(merger *self, const char *path, const cb_node *scale) {
    const cb_node *held = cb_get(self->result, "scale");
    if (held != NULL && !cb_tree_equal(held, scale)) {
        cb_warn(self->context, "scale_replaced",
                "both %s and %s hold a scale; the plan takes the timings of %s", self->scale_path,
                path, path);
    }
    self->scale_path = path;
    cb_put_copy(self->result, "scale", scale);
}

static cb_status check_archive(cb_context *context, const char *path, const cb_node *archive) {
    cb_pool pool = {0};
    cb_sweeps sweeps;
    cb_status status = cb_load_sweeps(context, cb_get(archive, "sweeps"), &pool, &sweeps);
    cb_pool_release(&pool);
    if (status == CB_OK && cb_get(archive, "scale") != NULL) {
        status = cb_check_scale(context, cb_get(archive, "scale"));
    }
    return status == CB_ERROR_INPUT
               ? cb_fail(context, status, "%s is damaged: %s", path, context->journal->message)
               : status;
}

static cb_status take_sweeps(merger *self, const char *path, const cb_node *sweeps) {
    for (size_t i = 0; i < cb_count(sweeps); i++) {
        const cb_node *sweep = cb_item(sweeps, i);
        const cb_node *first = cb_item(cb_get(self->result, "sweeps"), 0);
        const bool is_table = cb_get(sweep, "table") != NULL;
        if (first != NULL && is_table != (cb_get(first, "table") != NULL)) {
            return cb_fail(self->context, CB_ERROR_INPUT,
                           "%s: the runs of a table have a goal of their own, so they cannot be "
                           "merged with sweeps or predictions",
                           path);
        }
        CB_TRY(merge_by_batch(self, sweep_like(self->result, sweep), sweep, "points",
                              is_table ? worth_of_run : worth_of_point));
    }
    return CB_OK;
}

static cb_status take_archive(merger *self, const char *path, const cb_node *archive) {
    const cb_node *sweeps = cb_get(archive, "sweeps");
    const cb_node *scale = cb_get(archive, "scale");
    const bool has_timings = cb_count(cb_get(scale, "points")) > 0;
    if (!cb_has_text(archive, "status", "complete")) {
        cb_warn(self->context, "unfinished_archive",
                "%s is not complete (its status is %s), so only what it holds so far is used", path,
                cb_get_text(archive, "status"));
    } else if (cb_count(sweeps) == 0 && !has_timings) {
        cb_warn(self->context, "unused_archive",
                "%s, an archive of %s, holds neither steps against batch nor timings", path,
                cb_get_text(archive, "command"));
    }
    CB_TRY(check_archive(self->context, path, archive));
    if (cb_count(cb_get(archive, "data")) == 0) {
        return cb_has_text(archive, "command", "plan") ? take_sweeps(self, path, sweeps) : CB_OK;
    }
    CB_TRY(take_data(self, path, archive));
    take_stats(self, archive);
    CB_TRY(merge_by_batch(self, self->result, archive, "batches", worth_of_batch));
    CB_TRY(take_sweeps(self, path, sweeps));
    if (has_timings) {
        take_scale(self, path, scale);
    }
    return CB_OK;
}

static cb_status take_file(merger *self, const char *path) {
    cb_node *tree = NULL;
    cb_status status = cb_archive_read(self->context, path, &tree);
    if (status == CB_OK) {
        status = take_archive(self, path, tree);
    } else if (status == CB_ERROR_INPUT && cb_may_be_table(path)) {
        tree = cb_tree_new(CB_LIST);
        status = cb_read_runs_table(self->context, path, tree);
        status = status == CB_OK ? take_sweeps(self, path, tree) : status;
    }
    cb_tree_free(&tree);
    return status;
}

double cb_most_merged_batch(const cb_node *result) {
    const bool shuffles =
        cb_has_text(cb_get(result, "options"), "sampling", cb_sampling_names[CB_SAMPLING_SHUFFLE]);
    return shuffles ? cb_get_real(cb_get(result, "data"), "rows") : INFINITY;
}

static void refit(const cb_node *result, cb_sweep *sweep) {
    sweep->measured = CB_NO;
    for (size_t i = 0; i < sweep->point_count; i++) {
        cb_sweep_point *point = &sweep->points[i];
        point->run = CB_ABSENT; /* the runs stay in their own archives */
        cb_save_point(point);
        sweep->measured = isnan(point->steps) ? sweep->measured : CB_YES;
    }
    cb_fit_knee(sweep, cb_most_merged_batch(result));
}

cb_status cb_merge_archives(cb_context *context, cb_names paths, cb_node *result, cb_pool *pool,
                            cb_sweeps *sweeps) {
    merger self = {.context = context, .result = result};
    cb_put_texts(cb_get(result, "options"), "archives", paths.items, paths.count,
                 "the archives that were merged");
    for (size_t i = 0; i < paths.count; i++) {
        CB_TRY(take_file(&self, paths.items[i]));
    }
    CB_TRY(cb_load_sweeps(context, cb_get(result, "sweeps"), pool, sweeps));
    if (sweeps->count == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "no archive holds steps against batch; add one from `critbatch sweep`, or "
                       "from `critbatch predict` without --alpha, or a table of training runs");
    }
    for (size_t i = 0; i < sweeps->count; i++) {
        refit(result, &sweeps->items[i]);
    }
    return CB_OK;
}
