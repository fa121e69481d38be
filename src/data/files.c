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

static void warn_of_empty_files(cb_context *context, cb_names paths, const cb_stack *stack) {
    size_t first = 0;
    while (first < stack->count && stack->files[first].position == first) {
        first++;
    }
    const size_t count = paths.count - stack->count;
    if (count > 0) {
        cb_warn(context, "empty_file", "%s%s has no rows of data, and is passed over",
                paths.items[first],
                count > 1 ? cb_phrase_of(", like %zu more,", count - 1).text : "");
    }
}

/* An option that held-out files only inherit need not suit their format. */
static cb_status open_x(cb_context *context, const cb_data_options *options,
                        const cb_raw_system *training, cb_stack *x) {
    const cb_source settings = {.dataset = options->dataset,
                                .skip_lines = options->skip_lines,
                                .drop_missing_rows = options->drop_missing_rows,
                                .is_test = options->is_test,
                                .y_dataset = options->y_dataset,
                                .has_categories = options->encode.count > 0 ||
                                                  (options->one_hot && options->y_column != NULL),
                                .options = options};
    CB_TRY(cb_stack_open(context, options->sources, &settings, x));
    warn_of_empty_files(context, options->sources, x);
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

/* A class name that occurs only on the first line looks like a header. So where y has too few rows,
 * this takes its files without their headers instead, if that gives a class for each row of X. */
static bool reopen_without_header(cb_context *context, cb_names paths, cb_source settings,
                                  const cb_stack *x, cb_stack *y) {
    cb_stack other = {.categories = y->categories};
    settings.lacks_header = true;
    const bool suits = cb_stack_open(context, paths, &settings, &other) == CB_OK &&
                       other.rows > y->rows &&
                       (other.rows == 1 ? other.files[0].source.columns : other.rows) == x->rows;
    cb_stack_close(suits ? y : &other);
    if (suits) {
        *y = other;
    }
    if (suits && y->rows > 1) {
        cb_warn(context, "header_in_doubt",
                "%s: the first line is read as a class, since X has as many rows as there are "
                "lines, though no other line has that class; if it is a header, a row is missing",
                paths.items[0]);
    }
    return suits;
}

static cb_status open_y(cb_context *context, const cb_data_options *options, const cb_stack *x,
                        cb_stack *y) {
    const cb_source settings = {.dataset = options->y_dataset,
                                .skip_lines = traits_of(x).texts == 0 ? options->skip_lines : 0,
                                .drop_missing_rows = options->drop_missing_rows,
                                .is_y = true,
                                .is_test = options->is_test,
                                .has_categories = options->one_hot,
                                .options = options};
    const cb_names paths = options->y_files.count > 0 ? options->y_files : options->sources;
    const cb_status status = cb_stack_open(context, paths, &settings, y);
    const bool may_lack_header =
        options->one_hot && y->rows < x->rows && (status == CB_OK || status == CB_ERROR_INPUT);
    if (!may_lack_header || !reopen_without_header(context, paths, settings, x, y)) {
        CB_TRY(status);
    }
    if (options->y_files.count > 0) {
        warn_of_empty_files(context, paths, y);
    }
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
    }
    for (size_t k = 0; k < x->outputs && !options->planted; k++) {
        const int64_t column = cb_file_column_at(&x->files[0], CB_COLUMN_Y - (int32_t)k);
        cb_text_append(text, sizeof text, "%s%" PRId64,
                       k > 0            ? ", "
                       : x->outputs > 1 ? "columns "
                                        : "column ",
                       column + 1);
        if (x->files[0].source.names != NULL) {
            cb_text_append(text, sizeof text, " (%s)", x->files[0].source.names[column]);
        }
    }
    cb_put_text(description, "y_source", text[0] != '\0' ? text : NULL);
}

static cb_status describe_x(cb_context *context, const cb_data_options *options, cb_stack *x,
                            cb_raw_system *raw) {
    const size_t count = options->sources.count;
    const char **notes = CB_TAKE(&x->pool, const char *, count);
    CB_TRY(cb_pool_agree(context, &x->pool, "the description of the data"));
    for (size_t i = 0, opened = 0; i < count; i++) {
        const bool has_rows = opened < x->count && x->files[opened].position == i;
        notes[i] = has_rows ? x->files[opened++].source.note : "no rows";
    }
    cb_put_texts(raw->description, "formats", notes, count,
                 "what was recognised in each source, and what was skipped");
    if (x->names != NULL) {
        cb_raw_name_columns(options, x->names, x->columns, raw->description);
    }
    cb_put_int(raw->description, "dropped_rows", x->rows - raw->x.total_rows);
    return CB_OK;
}

/* Encoding moves the columns, so those without a name are called after their number in the file. */
static cb_status keep_names(cb_context *context, const cb_stack *x, cb_categories *categories) {
    const cb_stacked_file *file = &x->files[0];
    cb_pool *pool = &categories->pool;
    const char **names = categories->names = CB_TAKE(pool, const char *, x->columns);
    for (int64_t j = 0; names != NULL && j < file->source.columns; j++) {
        const int32_t place = file->places[j];
        if (place >= 0) {
            const bool is_named = x->names != NULL && x->names[place][0] != '\0';
            names[place] = cb_pool_text(
                pool, is_named ? x->names[place] : cb_phrase_of("column %" PRId64, j + 1).text);
        }
    }
    return cb_pool_agree(context, pool, "the names of the columns");
}

static cb_status read_stacks(cb_context *context, const cb_data_options *options,
                             const cb_raw_system *training, cb_stack *x, cb_stack *y,
                             cb_raw_system *raw) {
    const cb_source *first = &x->files[0].source;
    raw->file_columns = first->columns;
    raw->is_open_ended = first->is_open_ended;
    raw->first_index = first->first_index;
    const size_t outputs = options->planted ? 0 : x->wants_labels + x->outputs;
    if (has_y_files(options, x) && !options->planted) {
        CB_TRY(open_y(context, options, x, y));
        CB_TRY(read_y(context, x, y, &raw->y));
    }
    raw->x = cb_stack_plan(context, x);
    CB_TRY(cb_raw_allocate(context, options, outputs, raw));
    CB_TRY(cb_stack_read(context, x, &raw->x, outputs > 0 ? raw->y.rows.values : NULL));
    CB_TRY(raw->categories->count > 0 ? keep_names(context, x, raw->categories) : CB_OK);
    CB_TRY(cb_settle_categories(context, options->sources.items[0],
                                training == NULL ? NULL : training->categories, raw->categories,
                                &raw->x.rows, &raw->y.rows));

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
    raw->categories->has_classes = options->one_hot;
    cb_stack x = {.categories = raw->categories};
    cb_stack y = {.categories = raw->categories};
    cb_status status = open_x(context, options, training, &x);
    if (status == CB_OK) {
        status = read_stacks(context, options, training, &x, &y, raw);
    }
    cb_stack_close(&x);
    cb_stack_close(&y);
    return status;
}
