#include "data/files.h"

#include "base/collective.h"
#include "data/check_values.h"
#include "data/rebalance.h"
#include "data/stack.h"
#include "data/test_columns.h"

#include <inttypes.h>

typedef struct traits {
    size_t texts;
    size_t with_datasets;
    size_t with_labels;
    size_t tables;
} traits;

static traits traits_of(const cb_stack *stack) {
    traits sum = {0};
    for (size_t i = 0; i < stack->count; i++) {
        const cb_source *source = &stack->files[i].source;
        sum.texts += source->format->is_text;
        sum.with_datasets += source->format->has_datasets;
        sum.with_labels += source->has_labels;
        sum.tables += source->is_table;
    }
    return sum;
}

static bool has_y_files(const cb_data_options *options, const cb_stack *x) {
    const bool is_inherited = options->is_test && options->test.y_dataset == NULL;
    return options->y_files.count > 0 ||
           (options->y_dataset != NULL && (!is_inherited || traits_of(x).with_datasets > 0));
}

/* What the names of the options for these files begin with. */
static const char *prefix_for(const cb_stack *stack) {
    return stack->files[0].source.is_test ? "--test-" : "--";
}

static cb_status refuse_option(cb_context *context, const char *option, const char *kinds,
                               const cb_stack *stack) {
    const cb_source *source = &stack->files[0].source;
    return cb_fail(context, CB_ERROR_INPUT, "%s%s is for %s files, and the format of %s is %s",
                   prefix_for(stack), option, kinds, source->path, source->format->name);
}

/* An option that held-out files only inherit need not suit their format. */
static cb_status open_x(cb_context *context, const cb_data_options *options,
                        const cb_raw_system *training, cb_stack *x) {
    const cb_source settings = {.dataset = options->dataset,
                                .skip_lines = options->skip_lines,
                                .drop_missing_rows = options->drop_missing_rows,
                                .is_test = options->is_test,
                                .y_dataset = options->y_dataset,
                                .options = options};
    CB_TRY(cb_stack_open(context, options->sources, &settings, x));
    const traits has = traits_of(x);
    const char *dataset = options->is_test ? options->test.dataset : options->dataset;
    if (dataset != NULL && has.with_datasets == 0) {
        return refuse_option(context, "dataset", "HDF5, MATLAB, .npz and safetensors", x);
    }
    if (options->skip_lines > 0 && has.texts == 0 && options->y_files.count == 0 &&
        !options->is_test) {
        return refuse_option(context, "skip-lines", "text", x);
    }
    x->wants_labels = has.with_labels > 0 && options->y_column == NULL &&
                      !has_y_files(options, x) && !options->planted;
    if (x->wants_labels && has.with_labels < x->count) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "only some of the stacked files have labels; give y for all rows with "
                       "%sy-file%s",
                       prefix_for(x),
                       options->is_test ? "" : ", or ignore the labels with --planted");
    }
    return training == NULL ? cb_stack_select(context, x, options)
                            : cb_select_like(context, x, options, training);
}

/* A y of one row with a value for each row of X, as MATLAB and a one-line text file give it. */
static bool is_one_row(const cb_stack *x, const cb_stack *y) {
    return y->rows == 1 && x->rows > 1 && (int64_t)y->columns == x->rows;
}

/* Julia, R and Fortran store a matrix with its dimensions reversed. */
static const char *hint_at_transpose(const cb_stack *x, const cb_stack *y) {
    const int64_t outputs = (int64_t)y->columns;
    if (x->files[0].source.columns == (y->rows == 1 ? outputs : y->rows)) {
        return "; X has a column for each y, so it looks transposed: save it with a row for each";
    }
    return outputs == x->rows ? "; y has a column for each row of X, so it looks transposed" : "";
}

static cb_status open_y(cb_context *context, const cb_data_options *options, const cb_stack *x,
                        cb_stack *y) {
    const cb_source settings = {.dataset = options->y_dataset,
                                .skip_lines = traits_of(x).texts == 0 ? options->skip_lines : 0,
                                .drop_missing_rows = options->drop_missing_rows,
                                .is_y = true,
                                .is_test = options->is_test};
    const cb_names paths = options->y_files.count > 0 ? options->y_files : options->sources;
    CB_TRY(cb_stack_open(context, paths, &settings, y));
    const traits has = traits_of(y);
    const bool is_inherited = options->is_test && options->test.y_dataset == NULL;
    if (options->y_dataset != NULL && has.with_datasets == 0 && !is_inherited) {
        return refuse_option(context, "y-dataset", "HDF5, MATLAB, .npz and safetensors", y);
    }
    if (has.with_labels > 0) {
        return refuse_option(context, "y-file", "vector and matrix", y);
    }
    CB_TRY(cb_stack_select(context, y, &(cb_data_options){0}));
    if (y->rows != x->rows && !is_one_row(x, y)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "y has the wrong length: it has %" PRId64 " rows (%s%s: %s), and X has "
                       "%" PRId64 " (%s%s: %s)%s",
                       y->rows, paths.items[0], y->count > 1 ? ", the first file" : "",
                       y->files[0].source.note, x->rows, options->sources.items[0],
                       x->count > 1 ? ", the first file" : "", x->files[0].source.note,
                       hint_at_transpose(x, y));
    }
    return CB_OK;
}

static cb_status read_y(cb_context *context, const cb_stack *x, cb_stack *y, cb_shard *shard) {
    CB_TRY(cb_stack_read_whole(context, y, shard));
    if (!is_one_row(x, y)) {
        return y->columns > 1 ? cb_warn_of_row_numbers(context, y, shard) : CB_OK;
    }
    shard->rows.count *= shard->rows.columns;
    shard->rows.columns = 1;
    return cb_shard_rebalance(context, shard);
}

static void describe_y(const cb_data_options *options, const cb_stack *x, const cb_stack *y,
                       cb_node *description) {
    char text[CB_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < y->count; i++) {
        const cb_source *source = &y->files[i].source;
        cb_text_append(text, sizeof text, "%s%s (%s)", i > 0 ? ", " : "", source->path,
                       source->note);
    }
    if (x->wants_labels) {
        cb_text_append(text, sizeof text, "the labels");
    } else if (options->y_column != NULL && !options->planted) {
        const int64_t column = cb_file_column_at(&x->files[0], CB_COLUMN_Y);
        cb_text_append(text, sizeof text, "column %" PRId64, column + 1);
        if (x->files[0].source.names != NULL) {
            cb_text_append(text, sizeof text, " (%s)", x->files[0].source.names[column]);
        }
    }
    cb_put_text(description, "y_source", text[0] != '\0' ? text : NULL);
}

static cb_status describe_x(cb_context *context, const cb_data_options *options, cb_stack *x,
                            cb_raw_system *raw) {
    const size_t name_count = x->names == NULL ? 0 : x->columns + options->intercept;
    const char **notes = CB_TAKE(&x->pool, const char *, x->count);
    const char **names = CB_TAKE(&x->pool, const char *, name_count);
    CB_TRY(cb_pool_agree(context, &x->pool, "the description of the data"));
    for (size_t i = 0; i < x->count; i++) {
        notes[i] = x->files[i].source.note;
    }
    for (size_t j = 0; j < name_count; j++) {
        names[j] = j < x->columns ? x->names[j] : "(intercept)";
    }
    cb_put_texts(raw->description, "formats", notes, x->count,
                 "what was recognised in each source, and what was skipped");
    if (name_count > 0) {
        cb_put_texts(raw->description, "column_names", names, name_count,
                     "the name of each column of X");
    }
    cb_put_int(raw->description, "dropped_rows", x->rows - raw->x.total_rows);
    return CB_OK;
}

static cb_status read_stacks(cb_context *context, const cb_data_options *options, cb_stack *x,
                             cb_stack *y, cb_raw_system *raw) {
    const cb_source *first = &x->files[0].source;
    raw->file_columns = first->columns;
    raw->is_open_ended = first->is_open_ended;
    raw->first_index = first->first_index;
    const bool y_is_inside = x->wants_labels || (options->y_column != NULL && !options->planted);
    if (has_y_files(options, x) && !options->planted) {
        CB_TRY(open_y(context, options, x, y));
        CB_TRY(read_y(context, x, y, &raw->y));
    }
    raw->x = cb_stack_plan(context, x);
    CB_TRY(cb_raw_allocate(context, options, y_is_inside, raw));
    CB_TRY(cb_stack_read(context, x, &raw->x, y_is_inside ? raw->y.rows.values : NULL));

    bool is_finite = false;
    CB_TRY(options->is_test ? CB_OK : cb_warn_of_row_numbers(context, x, &raw->x));
    CB_TRY(cb_raw_checksum(context, raw, &is_finite));
    if (!is_finite) {
        CB_TRY(cb_refuse_bad_value(context, x, y, raw));
        CB_TRY(cb_drop_missing_rows(context, raw));
    }
    if (raw->x.total_rows == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "every row of %s has a missing value, so --missing drop-row leaves none; "
                       "leave out the columns with the gaps by --drop-columns",
                       options->sources.items[0]);
    }
    if (raw->y.rows.columns == 0 && !options->planted && traits_of(x).tables > 0 &&
        !options->is_test) {
        cb_warn(context, "table_without_y",
                "no y was named, so the whole table in %s is X and the problem is planted; name y "
                "with --y-column, or give --planted if this is meant",
                options->sources.items[0]);
    }
    describe_y(options, x, y, raw->description);
    return describe_x(context, options, x, raw);
}

cb_status cb_read_files(cb_context *context, const cb_data_options *options,
                        const cb_raw_system *training, cb_raw_system *raw) {
    if (options->y_column != NULL && (options->y_files.count > 0 || options->y_dataset != NULL)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--y-column and %s both name y; to leave a column out, use --drop-columns",
                       options->y_files.count > 0 ? "--y-file" : "--y-dataset");
    }
    cb_stack x = {0};
    cb_stack y = {0};
    cb_status status = open_x(context, options, training, &x);
    if (status == CB_OK) {
        status = read_stacks(context, options, &x, &y, raw);
    }
    cb_stack_close(&x);
    cb_stack_close(&y);
    return status;
}
