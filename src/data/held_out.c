#include "data/held_out.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/arrays.h"
#include "data/files.h"
#include "data/generator_spec.h"
#include "data/rebalance.h"

#include <math.h>

/* The first option given that names held-out files, or NULL. */
static const char *option_for_test_files(const cb_test_options *test) {
    return test->files.count > 0     ? "--test"
           : test->dataset != NULL   ? "--test-dataset"
           : test->y_files.count > 0 ? "--test-y-file"
           : test->y_dataset != NULL ? "--test-y-dataset"
                                     : NULL;
}

bool cb_holds_out(const cb_data_options *options) {
    const cb_test_options *test = &options->test;
    return test->share > 0 || test->arrays.given || option_for_test_files(test) != NULL;
}

static const char *fault_in_files(const cb_data_options *options) {
    const cb_test_options *test = &options->test;
    if (options->arrays.given) {
        return "is for files; with arrays, give held-out arrays or --holdout";
    }
    if (test->files.count == 0 && test->dataset == NULL) {
        return "names the y of held-out rows; name their X with --test or --test-dataset";
    }
    if (test->dataset != NULL && test->y_files.count == 0 && test->y_dataset == NULL &&
        options->y_dataset != NULL) {
        return "would pair other rows with the y of --y-dataset; name theirs with --test-y-dataset";
    }
    return NULL;
}

cb_status cb_check_test_options(cb_context *context, const cb_data_options *options) {
    const cb_test_options *test = &options->test;
    const char *for_files = option_for_test_files(test);
    const char *fault = NULL;
    if (!cb_holds_out(options)) {
        return CB_OK;
    }
    if (options->planted) {
        fault = "needs y to score a model, and --planted ignores y; give one of them";
    } else if (test->share >= 1) {
        fault = "is a share of the rows, and must be below 1";
    } else if (test->share > 0 && (for_files != NULL || test->arrays.given)) {
        fault = "takes the held-out rows from the data, but others were given too; give one kind";
    } else if (cb_is_endless(options)) {
        fault = "is not for rows=inf, whose loss is already that of unseen rows";
    } else if (for_files != NULL) {
        fault = fault_in_files(options);
    } else if (test->arrays.given && !options->arrays.given) {
        fault = "needs the training rows as arrays too";
    }
    const char *subject = test->share > 0     ? "--holdout"
                          : for_files != NULL ? for_files
                                              : "a held-out shard";
    return fault == NULL ? CB_OK : cb_fail(context, CB_ERROR_INPUT, "%s %s", subject, fault);
}

cb_data_options cb_options_for_test(const cb_data_options *options) {
    const cb_test_options *test = &options->test;
    cb_data_options derived = *options;
    derived.is_test = true;
    derived.given = options;
    derived.normalize_rows = false;
    derived.arrays = test->arrays;
    derived.sources = test->files.count > 0 ? test->files : options->sources;
    derived.dataset = test->dataset != NULL ? test->dataset : options->dataset;
    derived.y_files = test->y_files;
    derived.y_dataset = test->y_dataset != NULL ? test->y_dataset : options->y_dataset;
    if (test->y_files.count > 0 || test->y_dataset != NULL) {
        derived.y_column = NULL;
    }
    return derived;
}

/* Cuts the rows into `count` equal stretches and marks one in each, by a hash of its number. Rows
 * that are sorted are then shared out evenly, and no period in them can match the choice. */
static void mark_rows(const cb_shard *x, int64_t count, bool *marks) {
    const uint64_t key = cb_random_key(0, CB_RANDOM_ROWS, 1);
    const double rows = (double)x->total_rows;
    const int64_t end_row = x->first_row + (int64_t)x->rows.count;
    int64_t stretch = (int64_t)fdim((double)x->first_row * (double)count / rows, 1);
    for (int64_t start = 0; stretch < count && start < end_row; stretch++) {
        start = (int64_t)((double)stretch * rows / (double)count);
        const int64_t end = (int64_t)((double)(stretch + 1) * rows / (double)count);
        const double place = cb_uniform(cb_philox(key, (uint64_t)stretch, 0).low);
        const int64_t row = start + (int64_t)(place * (double)(end - start));
        if (row >= x->first_row && row < end_row) {
            marks[row - x->first_row] = true;
        }
    }
}

static cb_status move_rows(cb_context *context, cb_shard *from, const bool *marks, cb_shard *to) {
    *to = (cb_shard){.rows = {.type = from->rows.type, .columns = from->rows.columns},
                     .has_spare_column = from->has_spare_column};
    for (size_t i = 0; i < from->rows.count; i++) {
        to->rows.count += marks[i];
        to->capacity += marks[i] ? cb_row_length(&from->rows, i) : 0;
    }
    CB_TRY(cb_shard_allocate(context, to, 0, "the held-out rows"));
    cb_copy_marked_rows(&from->rows, marks, true, &to->rows);
    CB_TRY(cb_shard_rebalance(context, to));
    return cb_shard_drop_rows(context, from, marks);
}

static cb_status split(cb_context *context, double share, cb_raw_system *training,
                       cb_raw_system *test, cb_pool *pool) {
    const int64_t rows = training->x.total_rows;
    const int64_t count = llround(share * (double)rows);
    if (count == 0 || count == rows) {
        return cb_fail(context, CB_ERROR_INPUT, "--holdout %g of %s leaves no row to %s on", share,
                       cb_phrase_counted((double)rows, "row").text, count == 0 ? "test" : "train");
    }
    bool *marks = CB_TAKE(pool, bool, training->x.rows.count);
    CB_TRY(cb_pool_agree(context, pool, "the list of held-out rows"));
    mark_rows(&training->x, count, marks);
    CB_TRY(move_rows(context, &training->x, marks, &test->x));
    CB_TRY(move_rows(context, &training->y, marks, &test->y));
    bool is_finite = false;
    CB_TRY(cb_raw_checksum(context, training, &is_finite));
    return cb_raw_checksum(context, test, &is_finite);
}

static cb_status check_shape(cb_context *context, const cb_data_options *options,
                             const cb_raw_system *training, const cb_raw_system *test) {
    const char *name = cb_data_name(options);
    const size_t outputs = test->y.rows.columns;
    if (test->x.rows.columns != training->x.rows.columns) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the held-out rows from %s have %s, and the training rows have %zu", name,
                       cb_phrase_counted((double)test->x.rows.columns, "column").text,
                       training->x.rows.columns);
    }
    if (outputs == 0) {
        return cb_fail(context, CB_ERROR_INPUT, "the held-out rows from %s have no y; %s", name,
                       options->arrays.given ? "give it with cb_options_set_test_y"
                                             : "name it with --test-y-file or --test-y-dataset");
    }
    if (outputs != training->y.rows.columns) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the held-out y from %s has %s, and the training y has %zu",
                       options->y_files.count > 0 ? options->y_files.items[0] : name,
                       cb_phrase_counted((double)outputs, "column").text, training->y.rows.columns);
    }
    return CB_OK;
}

cb_status cb_get_held_out(cb_context *context, const cb_data_options *options,
                          cb_raw_system *training, cb_raw_system *test) {
    if (training->y.rows.columns == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "held-out rows need y to score a model, and the rows from %s have none",
                       cb_data_name(options));
    }
    if (options->test.share > 0) {
        test->categories = training->categories;
        cb_pool pool = {0};
        const cb_status status = split(context, options->test.share, training, test, &pool);
        cb_pool_release(&pool);
        return status;
    }
    const cb_data_options derived = cb_options_for_test(options);
    CB_TRY(derived.arrays.given ? cb_finish_arrays(context, &derived, test)
                                : cb_read_files(context, &derived, training, test));
    return check_shape(context, &derived, training, test);
}
