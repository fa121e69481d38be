#include "records/summary.h"

#include "methods/label.h"
#include "options/methods.h"
#include "theory/terms.h"

#include <math.h>
#include <string.h>

/* Each list ends with NULL. */
static const char *const OF_ROOT[] = {"created", "updated", "command", "status", NULL};
static const char *const OF_DATA[] = {"sources", "rows", "columns", "checksum", NULL};
static const char *const OF_STATS[] = {"b_c", "d_eff", NULL};
static const char *const OF_RUN[] = {"method",  "batch",           "alpha",
                                     "outcome", "steps_to_target", NULL};
static const char *const OF_SWEEP[] = {"method", "metric", "target", "b_knee", "fit_status", NULL};
static const char *const OF_MODEL[] = {"row_seconds", "fixed_seconds", NULL};
static const char *const OF_PLAN[] = {"method", "ranks", "batch", "alpha", "seconds", NULL};

static bool is_among(const char *key, const char *const *keys) {
    while (*keys != NULL && strcmp(*keys, key) != 0) {
        keys++;
    }
    return *keys != NULL;
}

static bool is_part_for_summary(const cb_node *root, const char *key) {
    static const char *const parts[] = {"tags", "options", "data", "sweeps", "plan", NULL};
    /* A sweep has its runs too, and may have many. */
    const bool has_answer = cb_get(root, "sweeps") != NULL || cb_has_text(root, "command", "sweep");
    return is_among(key, OF_ROOT) || is_among(key, parts) || cb_has_text(root, "command", key) ||
           (strcmp(key, "runs") == 0 && !has_answer);
}

bool cb_is_for_summary(const cb_node *parent, const char *key) {
    static const char *const of_options[] = {"method", NULL};
    static const char *const of_scale[] = {"model", NULL};
    static const struct {
        const char *part;
        const char *const *keys;
    } parts[] = {{"options", of_options}, {"data", OF_DATA},    {"stats", OF_STATS},
                 {"runs", OF_RUN},        {"sweeps", OF_SWEEP}, {"scale", of_scale},
                 {"model", OF_MODEL},     {"plan", OF_PLAN}};
    if (parent->parent == NULL) {
        return is_part_for_summary(parent, key);
    }
    const char *part = parent->key != NULL ? parent->key : parent->parent->key;
    for (size_t i = 0; parent->kind == CB_OBJECT && i < CB_LENGTH(parts); i++) {
        if (strcmp(parts[i].part, part) == 0) {
            return is_among(key, parts[i].keys);
        }
    }
    return true;
}

static void copy_keys(cb_node *object, const cb_node *source, const char *const *keys) {
    for (; *keys != NULL; keys++) {
        cb_put_copy(object, *keys, cb_get(source, *keys));
    }
}

/* Those that ran, which have their workers; or else those that were asked for. */
static void put_methods(const cb_node *result, const cb_node *items, cb_node *summary) {
    const char *labels[CB_MOST_METHODS];
    size_t count = 0;
    for (size_t i = 0; i < cb_count(items) && count < CB_LENGTH(labels); i++) {
        size_t known = 0;
        labels[count] = cb_label_in(cb_item(items, i));
        while (strcmp(labels[known], labels[count]) != 0) {
            known++;
        }
        count += known == count;
    }
    const cb_node *asked = cb_get(cb_get(result, "options"), "method");
    if (count == 0 && cb_count(asked) > 0) {
        cb_put_copy(summary, "methods", asked);
        return;
    }
    if (count == 0 && !cb_has_text(result, "command", "stats")) {
        labels[count++] = CB_DEFAULT_METHOD;
    }
    cb_put_texts(summary, "methods", labels, count, "the labels of the methods");
}

/* The first method's, at its tightest target. */
static const cb_node *main_sweep(const cb_node *sweeps) {
    const cb_node *best = cb_item(sweeps, 0);
    const char *metric = cb_get_text(best, "metric");
    const double sign = strcmp(metric, cb_metric_names[CB_METRIC_TEST_ACCURACY]) == 0 ? -1 : 1;
    for (size_t i = 1; i < cb_count(sweeps); i++) {
        const cb_node *sweep = cb_item(sweeps, i);
        if (strcmp(cb_label_in(sweep), cb_label_in(best)) == 0 &&
            cb_has_text(sweep, "metric", metric) &&
            sign * cb_get_real(sweep, "target") < sign * cb_get_real(best, "target")) {
            best = sweep;
        }
    }
    return best;
}

/* The one with the fewest steps to the target, or else the first. */
static const cb_node *main_run(const cb_node *runs) {
    const cb_node *best = cb_item(runs, 0);
    for (size_t i = 1; i < cb_count(runs); i++) {
        if (cb_get_real(cb_item(runs, i), "steps_to_target") <
            fmin(cb_get_real(best, "steps_to_target"), INFINITY)) {
            best = cb_item(runs, i);
        }
    }
    return best;
}

void cb_summarize_result(const cb_node *result, cb_node *summary) {
    const cb_node *sweeps = cb_get(result, "sweeps");
    const cb_node *runs = cb_get(result, "runs");
    copy_keys(summary, result, OF_ROOT);
    copy_keys(summary, cb_get(result, "data"), OF_DATA);
    put_methods(result, sweeps != NULL ? sweeps : runs, summary);

    const struct {
        const cb_node *source;
        const char *const *keys;
    } answers[] = {{cb_get(result, "plan"), OF_PLAN},
                   {main_sweep(sweeps), OF_SWEEP},
                   {main_run(runs), OF_RUN},
                   {cb_get(cb_get(result, "scale"), "model"), OF_MODEL},
                   {cb_get(result, "stats"), OF_STATS}};
    cb_node *answer = cb_put_object(summary, "answer");
    for (size_t i = 0; i < CB_LENGTH(answers) && cb_count(answer) == 0; i++) {
        if (cb_count(answers[i].source) > 0) {
            copy_keys(answer, answers[i].source, answers[i].keys);
        }
    }
    if (cb_get(answer, "method") != NULL && cb_has_text(answer, "method", "")) {
        cb_put_text(answer, "method", CB_DEFAULT_METHOD);
    }
    cb_put_all(cb_put_object(summary, "tags"), cb_get(result, "tags"));
}
