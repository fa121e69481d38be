/* From the options to a system: gets the raw rows, preprocesses them and describes the result. */
#include "base/collective.h"
#include "data/arrays.h"
#include "data/classes.h"
#include "data/column_range.h"
#include "data/encode.h"
#include "data/files.h"
#include "data/generator.h"
#include "data/generator_spec.h"
#include "data/held_out.h"
#include "data/limits.h"
#include "data/preprocess.h"
#include "data/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct raw_rows {
    cb_raw_system training;
    cb_raw_system test;
    cb_categories categories[2]; /* of each */
} raw_rows;

/* Every key is there, in this order, whatever the source. */
static cb_node *new_description(const cb_data_options *options) {
    static const char *const keys[] = {
        "formats",      "generator",    "rows",          "columns",   "outputs",
        "dropped_rows", "row_type",     "entries",       "bytes",     "checksum",
        "y_source",     "y_mean",       "y_means",       "classes",   "preprocessing",
        "column_names", "column_means", "column_scales", "test_rows", "test_checksum",
        "test"};
    cb_node *description = cb_tree_new(CB_OBJECT);
    cb_put_texts(description, "sources", options->sources.items, options->sources.count,
                 "the files or the generator that gave the rows");
    for (size_t i = 0; i < CB_LENGTH(keys); i++) {
        cb_put_null(description, keys[i]);
    }
    cb_put_texts(description, "formats", NULL, 0, "what was recognised in each source");
    cb_put_int(description, "dropped_rows", 0);
    return description;
}

/* As it took effect, so that command lines which give the same system describe it alike. */
static void describe_preprocessing(const cb_data_options *options, const cb_system *system) {
    cb_node *steps = cb_put_object(system->description, "preprocessing");
    cb_put_real(steps, "divide",
                options->divide != 0 && options->divide != 1 ? options->divide : NAN);
    cb_put_bool(steps, "center", options->center || options->standardize);
    cb_put_bool(steps, "standardize", options->standardize);
    cb_put_bool(steps, "intercept", options->intercept);
    cb_put_bool(steps, "normalize_rows", options->normalize_rows);
    cb_put_bool(steps, "one_hot", options->one_hot);
    cb_put_bool(steps, "planted", system->outputs == 0);
}

static void describe_storage(const cb_context *context, const cb_system *system) {
    static const char *const types[] = {"byte", "float", "double", "sparse"};
    const cb_rows *rows = &system->stored;
    int64_t entries = (int64_t)cb_row_start(rows, rows->count);
    cb_allreduce(context, &entries, 1, MPI_INT64_T, MPI_SUM);
    const bool is_sparse = rows->type == CB_ROWS_SPARSE;
    const size_t per_entry = cb_row_value_size(rows->type) + is_sparse * sizeof *rows->indices;
    const size_t per_row = system->outputs * sizeof(double) + is_sparse * sizeof *rows->starts;
    cb_put_text(system->description, "row_type", types[rows->type]);
    cb_put_int(system->description, "entries", entries);
    cb_put_int(system->description, "bytes",
               entries * (int64_t)per_entry + system->rows * (int64_t)per_row);
}

static void put_checksum(cb_node *description, const char *key, uint64_t checksum) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, checksum);
    cb_put_text(description, key, digits);
}

static cb_status take_test_rows(cb_context *context, const cb_data_options *options,
                                const cb_preprocessing *fit, raw_rows *raw, cb_system *system) {
    const cb_data_options derived = cb_options_for_test(options);
    system->test = CB_TAKE(&system->pool, cb_system, 1);
    CB_TRY(cb_pool_agree(context, &system->pool, "the held-out rows"));
    system->test->units = system->units;
    cb_put_int(system->description, "test_rows", raw->test.x.total_rows);
    put_checksum(system->description, "test_checksum", raw->test.checksum);
    return cb_preprocessing_apply(context, &derived, fit, &raw->test, system->test);
}

static cb_status preprocess(cb_context *context, const cb_data_options *options,
                            cb_preprocessing *fit, raw_rows *raw, cb_system *system) {
    CB_TRY(cb_preprocessing_fit(context, options, &raw->training, fit));
    bool *is_used = NULL;
    CB_TRY(cb_check_columns(context, options, &raw->training, fit->x.max_distances, fit->divisors,
                            &fit->pool, &is_used));
    CB_TRY(cb_preprocessing_apply(context, options, fit, &raw->training, system));
    if (options->normalize_rows && is_used != NULL) {
        CB_TRY(cb_check_normalised_columns(context, options, system, is_used, &fit->pool));
    }
    CB_TRY(cb_preprocessing_keep(context, options, fit, system));
    return cb_holds_out(options) ? take_test_rows(context, options, fit, raw, system) : CB_OK;
}

static cb_status expand_categories(cb_context *context, const cb_data_options *options,
                                   raw_rows *raw) {
    const cb_data_options derived = cb_options_for_test(options);
    const char *x_name = cb_data_name(&derived);
    const char *y_name = derived.y_files.count > 0 ? derived.y_files.items[0] : x_name;
    cb_raw_system *test = cb_holds_out(options) ? &raw->test : NULL;
    /* X comes first, since a checksum is of y before --one-hot. */
    CB_TRY(cb_encode_columns(context, options, &raw->training, x_name, test));
    return options->one_hot ? cb_make_one_hot(context, &raw->training, y_name, test)
                            : cb_warn_of_classes(context, &raw->training);
}

static cb_status take_rows(cb_context *context, const cb_data_options *options, raw_rows *raw,
                           cb_system *system) {
    cb_raw_system *training = &raw->training;
    if (cb_holds_out(options)) {
        if (options->test.share == 0) {
            raw->test.description = cb_put_object(system->description, "test");
            cb_names files = cb_options_for_test(options).sources;
            cb_put_texts(raw->test.description, "sources", files.items, files.count,
                         "the files that gave the held-out rows");
        }
        CB_TRY(cb_get_held_out(context, options, training, &raw->test));
        cb_remove(raw->test.description, "column_names");
    }
    CB_TRY(expand_categories(context, options, raw));
    cb_preprocessing fit = {0};
    const cb_status status = preprocess(context, options, &fit, raw, system);
    cb_pool_release(&fit.pool);
    CB_TRY(status);
    cb_put_int(system->description, "rows", system->rows);
    describe_storage(context, system);
    return CB_OK;
}

static void take_bins(const cb_raw_system *raw, cb_system *system) {
    const cb_bins *bins = &raw->bins;
    system->bins = *bins;
    system->stored = raw->x.rows;
    system->columns = raw->x.rows.columns;
    system->outputs = raw->y.rows.columns;
    if (system->outputs > 0) {
        system->constant_fit_loss =
            (bins->eigenvalues[0] * bins->signal_moments[0] + bins->noise2) / 2;
    }
}

static cb_status finish(cb_context *context, const cb_data_options *options, raw_rows *raw,
                        cb_system *system) {
    if (raw->training.bins.count > 0) {
        take_bins(&raw->training, system);
    } else {
        CB_TRY(take_rows(context, options, raw, system));
    }
    system->ridge = options->ridge;
    put_checksum(system->description, "checksum", raw->training.checksum);
    cb_put_int(system->description, "columns", (int64_t)system->columns);
    cb_put_int(system->description, "outputs", (int64_t)system->outputs);
    describe_preprocessing(options, system);
    if (cb_any(context, cb_tree_failed(system->description))) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the description of the data");
    }
    return CB_OK;
}

static cb_status check_given_alike(cb_context *context, bool is_given, const char *what) {
    bool first_has_arrays = is_given;
    cb_broadcast(context, &first_has_arrays, sizeof first_has_arrays);
    if (first_has_arrays != is_given) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "rank %d gave %s and rank %d did not; all must, if only with 0 rows",
                       first_has_arrays ? 0 : context->rank, what,
                       first_has_arrays ? context->rank : 0);
    }
    return CB_OK;
}

static cb_status check_options(cb_context *context, const cb_data_options *options) {
    CB_TRY(cb_agree(context, check_given_alike(context, options->arrays.given, "arrays")));
    CB_TRY(cb_agree(context,
                    check_given_alike(context, options->test.arrays.given, "held-out arrays")));
    if (options->one_hot && options->planted) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--one-hot uses y and --planted ignores it; give one");
    }
    if (options->ridge > CB_MAX_RIDGE) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--ridge %g is too large: its square would overflow unless it is at most %g",
                       options->ridge, CB_MAX_RIDGE);
    }
    return cb_agree(context, cb_check_test_options(context, options));
}

static cb_status take_test_arrays(cb_context *all, const cb_context *part,
                                  const cb_data_options *options, cb_raw_system *test) {
    const cb_data_options derived = cb_options_for_test(options);
    const cb_status status = cb_take_arrays(all, part, &derived, test);
    if (status == CB_ERROR_INPUT) {
        cb_explain(all, "in the held-out arrays, %s", all->journal->message);
    }
    return status;
}

static cb_status read_sources(cb_context *context, const cb_data_options *options,
                              cb_raw_system *raw) {
    if (options->sources.count == 0) {
        return cb_fail(context, CB_ERROR_INPUT, "no data was named: give a file or a generator");
    }
    bool has_generator = false;
    for (size_t i = 0; i < options->sources.count; i++) {
        has_generator = has_generator || cb_is_generator(options->sources.items[i]);
    }
    cb_broadcast(context, &has_generator, sizeof has_generator); /* nodes may see unlike files */
    return has_generator ? cb_generate(context, options, raw)
                         : cb_read_files(context, options, NULL, raw);
}

static cb_status load(cb_context *all, cb_context *part, const cb_data_options *options,
                      raw_rows *raw, cb_system *system) {
    cb_raw_system *training = &raw->training;
    CB_TRY(check_options(all, options));
    if (options->arrays.given) {
        CB_TRY(cb_take_arrays(all, part, options, training));
    }
    if (options->test.arrays.given) {
        CB_TRY(take_test_arrays(all, part, options, &raw->test));
    }
    if (part == NULL) {
        return CB_OK;
    }
    training->description = system->description = new_description(options);
    CB_TRY(options->arrays.given ? cb_finish_arrays(part, options, training)
                                 : read_sources(part, options, training));
    return finish(part, options, raw, system);
}

static void hand_over(const cb_raw_system *raw, cb_system *system) {
    system->stored_pool = raw->x.pool;
    system->y_pool = raw->y.pool;
}

static cb_status load_and_keep(cb_context *all, cb_context *part, const cb_data_options *options,
                               cb_system *system) {
    *system = (cb_system){0};
    raw_rows raw = {0};
    raw.training.categories = &raw.categories[0];
    raw.test.categories = &raw.categories[1];
    const cb_status status = load(all, part, options, &raw, system);
    cb_categories_release(&raw.categories[0]);
    cb_categories_release(&raw.categories[1]);
    hand_over(&raw.training, system);
    if (system->test != NULL) {
        hand_over(&raw.test, system->test);
    } else {
        cb_pool_release(&raw.test.x.pool);
        cb_pool_release(&raw.test.y.pool);
    }
    return status;
}

cb_status cb_system_load(cb_context *context, const cb_data_options *options, cb_system *system) {
    return load_and_keep(context, context, options, system);
}

cb_status cb_system_load_part(cb_context *all, cb_context *part, const cb_data_options *options,
                              cb_system *system) {
    /* The parts load at once, so each one's check of the memory must count the others' copies. */
    const cb_context node = cb_ranks_on_node(all);
    double loading = part != NULL;
    cb_sum(&node, &loading, 1);
    if (part == NULL) {
        return load_and_keep(all, NULL, options, system);
    }
    const double tenants = part->node_tenants;
    part->node_tenants = loading / cb_ranks_on_node(part).ranks;
    const cb_status status = load_and_keep(all, part, options, system);
    part->node_tenants = tenants;
    return status;
}
