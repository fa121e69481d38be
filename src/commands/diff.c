/* `diff`: what differs between two archives, apart from timings and provenance. */
#include "commands/commands.h"
#include "session/same_experiment.h"

#include <math.h>
#include <string.h>

/* Of the largest value in an array. Ranks, kernels and libraries round differently. */
static const double TOLERANCE = 1e-6;

typedef struct comparison {
    cb_node *list;
    char path[256];
    double y_size; /* a bound on the rms of the fitted y; 0 without a solution */
} comparison;

static void add_numbers(comparison *self, const char *suffix, double first, double second) {
    cb_node *item = cb_append(self->list);
    char key[sizeof self->path + sizeof(cb_phrase)] = "";
    cb_text_append(key, sizeof key, "%s%s", self->path, suffix);
    cb_put_text(item, "key", key);
    cb_put_real(item, "first", first);
    cb_put_real(item, "second", second);
}

static bool holds_numbers(const cb_node *node) {
    return node->kind == CB_REAL || node->kind == CB_REALS || node->kind == CB_INTS;
}

static double number_at(const cb_node *node, size_t index) {
    return node->kind == CB_REAL    ? node->real
           : node->kind == CB_REALS ? node->reals[index]
                                    : (double)node->integers[index];
}

static double y_size_of(const cb_node *stats) {
    const cb_node *solution = cb_get(stats, "solution");
    double squares = 0;
    for (size_t i = 0; i < cb_count(solution) && solution->kind == CB_REALS; i++) {
        squares += solution->reals[i] * solution->reals[i];
    }
    return sqrt(fmax(0, squares * cb_get_real(stats, "lambda_max")));
}

/* Where the fit is exact these figures are rounding errors, so they are held to the size of y. */
static double least_size(const comparison *self, const cb_node *figure) {
    return strcmp(figure->key, "bias") == 0 ? self->y_size
           : figure->kind == CB_REAL && strstr(figure->key, "_loss") != NULL
               ? TOLERANCE * self->y_size * self->y_size
               : 0;
}

/* The noise scale of a run that has converged is a ratio of rounding errors. */
static size_t telling_count(const cb_node *figure) {
    if (figure->kind == CB_REAL) {
        return 1;
    }
    const double *loss = strcmp(figure->key, "b_simple") == 0
                             ? cb_get_reals(figure->parent, "loss", figure->count)
                             : NULL;
    size_t count = 0;
    while (count < figure->count &&
           (loss == NULL || !(loss[count] < TOLERANCE * TOLERANCE * loss[0]))) {
        count++;
    }
    return count;
}

/* Notes the first pair that differs. */
static void compare_numbers(comparison *self, const cb_node *first, const cb_node *second) {
    const size_t count = telling_count(first);
    double largest = least_size(self, first);
    for (size_t i = 0; i < count && first->kind != CB_INTS; i++) {
        const double size = fabs(number_at(first, i));
        largest = isfinite(size) ? fmax(largest, size) : largest;
    }
    for (size_t i = 0; i < count; i++) {
        const double a = number_at(first, i);
        const double b = number_at(second, i);
        if (a != b && !(isnan(a) && isnan(b)) && !(fabs(a - b) <= TOLERANCE * largest)) {
            add_numbers(self, first->kind == CB_REAL ? "" : cb_phrase_of("/%zu", i).text, a, b);
            return;
        }
    }
}

/* Timings, and the name of a table's file. */
static bool is_set_aside(const char *key) {
    return strstr(key, "seconds") != NULL || strstr(key, "core_hours") != NULL ||
           strcmp(key, "recommendation") == 0 || strcmp(key, "table") == 0;
}

static void compare_nodes(comparison *self, const char *key, const cb_node *first,
                          const cb_node *second);

static void compare_values(comparison *self, const cb_node *first, const cb_node *second) {
    if (first->kind == CB_OBJECT && second->kind == CB_OBJECT) {
        for (size_t i = 0; i < first->count; i++) {
            const char *key = first->children[i]->key;
            if (!is_set_aside(key)) {
                compare_nodes(self, key, first->children[i], cb_get(second, key));
            }
        }
    } else if (first->count != second->count) {
        add_numbers(self, " (length)", (double)first->count, (double)second->count);
    } else if (first->kind == CB_LIST && second->kind == CB_LIST) {
        for (size_t i = 0; i < first->count; i++) {
            compare_nodes(self, cb_phrase_of("%zu", i).text, cb_item(first, i), cb_item(second, i));
        }
    } else if (first->kind == second->kind && holds_numbers(first)) {
        compare_numbers(self, first, second);
    } else if (!cb_tree_equal(first, second)) {
        cb_add_difference(self->list, self->path, first, second);
    }
}

/* A key that only one has comes from a later version, or from an option that differs. */
static void compare_nodes(comparison *self, const char *key, const cb_node *first,
                          const cb_node *second) {
    if (first == NULL || second == NULL) {
        return;
    }
    const size_t length = strlen(self->path);
    cb_text_append(self->path, sizeof self->path, "%s%s", length > 0 ? "/" : "", key);
    compare_values(self, first, second);
    self->path[length] = '\0';
}

/* The answers come first. A plan follows from its timings, so it counts only where they are alike.
 */
static void compare_results(cb_context *context, const cb_node *first, const cb_node *second,
                            cb_node *list) {
    static const char *const parts[] = {"status", "plan", "sweeps", "stats", "batches", "runs"};
    comparison self = {.list = list, .y_size = y_size_of(cb_get(first, "stats"))};
    const bool same_timings = cb_tree_equal(cb_get(cb_get(first, "scale"), "points"),
                                            cb_get(cb_get(second, "scale"), "points"));
    if ((cb_get(first, "plan") == NULL) != (cb_get(second, "plan") == NULL)) {
        cb_add_difference(list, "plan/ranks", cb_get(cb_get(first, "plan"), "ranks"),
                          cb_get(cb_get(second, "plan"), "ranks"));
    }
    for (size_t i = 0; i < CB_LENGTH(parts); i++) {
        if (same_timings || strcmp(parts[i], "plan") != 0) {
            compare_nodes(&self, parts[i], cb_get(first, parts[i]), cb_get(second, parts[i]));
        } else if (cb_get(first, "plan") != NULL && cb_get(second, "plan") != NULL) {
            cb_notice(
                context,
                "the plans rest on different timings, so their choices of ranks are not compared");
        }
    }
}

static void compare_archives(cb_context *context, const cb_node *first, const cb_node *second,
                             cb_node *result) {
    cb_list_data_differences(first, second, cb_put_list(result, "data"));
    cb_list_option_differences(first, second, cb_put_list(result, "options"));
    compare_results(context, first, second, cb_put_list(result, "results"));
    const size_t causes = cb_count(cb_get(result, "data")) + cb_count(cb_get(result, "options"));
    const size_t effects = cb_count(cb_get(result, "results"));
    cb_put_bool(result, "same", causes + effects == 0);
    if (causes == 0 && effects > 0 && cb_has_text(first, "command", "plan")) {
        cb_notice(context, "a plan does not hold the options of its sweeps, such as --seed; for "
                           "those, compare the archives that it was made from");
    }
}

cb_status cb_command_diff(cb_context *context, const cb_options *options, cb_node **result) {
    const cb_names paths = options->data.sources;
    cb_node *archives[2] = {NULL, NULL};
    cb_status status = CB_OK;
    for (size_t i = 0; status == CB_OK && i < CB_LENGTH(archives); i++) {
        status = cb_archive_read(context, paths.items[i], &archives[i]);
    }
    if (status == CB_OK) {
        *result = cb_tree_new(CB_OBJECT);
        cb_put_text(*result, "command", "diff");
        cb_put_texts(*result, "archives", paths.items, paths.count, "the first and the second");
        compare_archives(context, archives[0], archives[1], *result);
    }
    cb_tree_free(&archives[0]);
    cb_tree_free(&archives[1]);
    return status;
}
