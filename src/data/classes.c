#include "data/classes.h"

#include "base/collective.h"
#include "data/levels.h"
#include "data/limits.h"

#include <math.h>

/* Whole numbers look like classes if they take this few values, or up to the second figure of them
 * without a gap, from 0 or 1. */
enum {
    FEW_CLASSES = 20,
    MANY_CLASSES = 1000
};

/* A value of y that is no whole number, or -INFINITY. */
static double find_fraction(const cb_context *context, const cb_rows *y) {
    double fraction = -INFINITY;
    for (size_t i = 0; i < y->count && isinf(fraction); i++) {
        const double value = ((const double *)y->values)[i];
        fraction = value != floor(value) ? value : fraction;
    }
    cb_allreduce(context, &fraction, 1, MPI_DOUBLE, MPI_MAX);
    return fraction;
}

static cb_status expand(cb_context *context, const cb_levels *classes, cb_raw_system *raw) {
    const cb_vocabulary *words = &raw->categories->classes;
    const bool has_names = classes->words->count > 0;
    double *labels = raw->y.rows.values;
    cb_shard outputs = {
        .total_rows = raw->y.total_rows,
        .first_row = raw->y.first_row,
        .rows = {.type = CB_ROWS_DOUBLE, .count = raw->y.rows.count, .columns = classes->count}};
    cb_status status = cb_shard_allocate(context, &outputs, 0, "the outputs of --one-hot");
    for (size_t i = 0; status == CB_OK && i < outputs.rows.count; i++) {
        const size_t level = cb_level_of(classes, words, labels[i]);
        if (level < classes->count) {
            ((double *)outputs.rows.values)[i * classes->count + level] = 1;
        }
        if (has_names) {
            labels[i] = (double)level;
        }
    }
    /* Names count as the numbers of their outputs, whatever other words the file had. */
    if (status == CB_OK && has_names) {
        bool is_finite = false;
        status = cb_raw_checksum(context, raw, &is_finite);
    }
    cb_pool_release(&raw->y.pool);
    raw->y = outputs;
    return status;
}

static cb_status describe(cb_context *context, const cb_levels *classes, cb_node *description,
                          cb_pool *pool) {
    static const char meaning[] = "the value of y that each output stands for";
    if (classes->words->count == 0) {
        cb_put_reals(description, "classes", classes->values, classes->count, meaning);
        return CB_OK;
    }
    const char **names = CB_TAKE(pool, const char *, classes->count);
    CB_TRY(cb_pool_agree(context, pool, "the classes of y"));
    for (size_t k = 0; k < classes->count; k++) {
        names[k] = classes->words->words[(size_t)classes->values[k]].text;
    }
    cb_put_texts(description, "classes", names, classes->count, meaning);
    return CB_OK;
}

static cb_status check_test_classes(cb_context *context, const cb_levels *classes, const char *name,
                                    const cb_raw_system *test) {
    const cb_vocabulary *words = &test->categories->classes;
    if (classes->words->count > 0 && words->count == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the classes of the training rows are names, and %s has only numbers", name);
    }
    double unknown = 0;
    double lowest = INFINITY;
    for (size_t i = 0; i < test->y.rows.count; i++) {
        const double label = ((const double *)test->y.rows.values)[i];
        if (cb_level_of(classes, words, label) == classes->count) {
            unknown++;
            lowest = fmin(lowest, label);
        }
    }
    cb_sum(context, &unknown, 1);
    cb_allreduce(context, &lowest, 1, MPI_DOUBLE, MPI_MIN);
    cb_phrase rooms[3];
    if (unknown == (double)test->y.total_rows) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "no held-out row from %s has a class of the training rows, which run from "
                       "%s to %s; its lowest is %s",
                       name, cb_cell_name(classes->words, classes->values[0], &rooms[0]),
                       cb_cell_name(classes->words, classes->values[classes->count - 1], &rooms[1]),
                       cb_cell_name(words, lowest, &rooms[2]));
    }
    if (unknown > 0) {
        cb_warn(context, "test_class_unseen",
                "the training rows lack the class of %s from %s, such as class %s; all outputs "
                "of such a row are 0, and it counts as a miss",
                cb_phrase_counted(unknown, "held-out row").text, name,
                cb_cell_name(words, lowest, &rooms[0]));
    }
    return CB_OK;
}

static cb_status find_and_expand(cb_context *context, cb_raw_system *training,
                                 const char *test_name, cb_raw_system *test, cb_pool *pool) {
    const double fraction = find_fraction(context, &training->y.rows);
    if (!isinf(fraction)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--one-hot needs whole class numbers or names, but y holds %.15g", fraction);
    }
    cb_levels classes = {.words = &training->categories->classes};
    CB_TRY(cb_find_levels(context, &training->y.rows, 0, CB_MAX_CATEGORIES, pool, &classes));
    if (classes.count > CB_MAX_CATEGORIES) {
        return cb_refuse_many_classes(context);
    }
    if (classes.words->count > 0 && classes.count > FEW_CLASSES &&
        (int64_t)classes.count == training->y.total_rows) {
        cb_warn(context, "y_names_rows",
                "no two rows have the same class, so y may hold their names, such as '%.200s'",
                classes.words->words[0].text);
    }
    CB_TRY(describe(context, &classes, training->description, pool));
    if (test != NULL) {
        CB_TRY(check_test_classes(context, &classes, test_name, test));
        CB_TRY(expand(context, &classes, test));
    }
    return expand(context, &classes, training);
}

cb_status cb_make_one_hot(cb_context *context, cb_raw_system *training, const char *test_name,
                          cb_raw_system *test) {
    if (training->y.rows.columns == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--one-hot needs a y; name it with --y-column, --y-file or --y-dataset");
    }
    if (training->y.rows.columns > 1) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--one-hot needs one column of classes, but y has %zu columns",
                       training->y.rows.columns);
    }
    cb_pool pool = {0};
    const cb_status status = find_and_expand(context, training, test_name, test, &pool);
    cb_pool_release(&pool);
    return status;
}

/* Two classes need no warning: one output fits them as well as two. */
static bool look_like_classes(const cb_levels *set, int64_t rows) {
    if (set->count < 3 || set->count > MANY_CLASSES || rows < 2 * (int64_t)set->count) {
        return false;
    }
    const double first = set->values[0];
    const double span = set->values[set->count - 1] - first + 1;
    return (set->count <= FEW_CLASSES && span <= 2 * FEW_CLASSES) ||
           ((first == 0 || first == 1) && span == (double)set->count);
}

cb_status cb_warn_of_classes(cb_context *context, const cb_raw_system *raw) {
    if (raw->y.rows.columns != 1 || !isinf(find_fraction(context, &raw->y.rows))) {
        return CB_OK;
    }
    cb_pool pool = {0};
    cb_levels set = {0};
    const cb_status status = cb_find_levels(context, &raw->y.rows, 0, MANY_CLASSES, &pool, &set);
    if (status == CB_OK && look_like_classes(&set, raw->y.total_rows)) {
        cb_warn(context, "y_looks_like_classes",
                "y takes only %zu whole values, from %.15g to %.15g, and is fitted as a quantity; "
                "if they are class numbers, give --one-hot",
                set.count, set.values[0], set.values[set.count - 1]);
    }
    cb_pool_release(&pool);
    return status;
}
