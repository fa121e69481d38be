#include "data/test_columns.h"

#include <inttypes.h>
#include <string.h>

/* The columns of a LIBSVM file that lie before and after those of the training files. */
typedef struct overhang {
    int64_t before;
    int64_t after;
} overhang;

/* An index means the same column in both. Leaves the source with the training files' width. */
static overhang trim(cb_source *source, const cb_raw_system *training) {
    if (!source->is_open_ended) {
        return (overhang){0};
    }
    if (training->is_open_ended && training->first_index < source->first_index) {
        source->columns++;
        source->first_index = 0;
    }
    const int64_t before = training->is_open_ended && source->first_index < training->first_index;
    const int64_t after = source->columns - before - training->file_columns;
    if (after > 0 && !training->is_open_ended) {
        return (overhang){0};
    }
    source->columns = training->file_columns;
    return (overhang){before, after > 0 ? after : 0};
}

/* No training row has such a column, so its weight is 0 in any model, and it can be dropped. */
static cb_status drop_overhang(cb_context *context, cb_stacked_file *file, overhang unseen,
                               cb_pool *pool) {
    cb_source *source = &file->source;
    const int64_t shared = source->columns;
    source->columns += unseen.before + unseen.after;
    int32_t *places = CB_TAKE(pool, int32_t, source->columns);
    CB_TRY(cb_pool_agree(context, pool, "the choice of columns"));
    for (int64_t j = -unseen.before; j < shared + unseen.after; j++) {
        places[j + unseen.before] = j < 0 || j >= shared   ? CB_COLUMN_DROPPED
                                    : file->places == NULL ? (int32_t)j
                                                           : file->places[j];
    }
    file->places = places;
    const int64_t first = source->first_index + unseen.before;
    cb_warn(context, "test_columns_unseen",
            "%s has indices outside the training rows' %" PRId64 " to %" PRId64
            "; no model has a weight for them, so they are left out%s",
            source->path, first, first + shared - 1,
            unseen.before > 0 ? ". Index 0 is among them: if only this file counts from 0, its "
                                "columns are shifted and its scores are wrong"
                              : "");
    return CB_OK;
}

static cb_status check_names(cb_context *context, const cb_stack *stack, const cb_node *names) {
    const cb_stacked_file *file = stack->files;
    for (size_t j = 0; stack->names != NULL && j < cb_count(names) && j < stack->columns; j++) {
        if (strcmp(stack->names[j], names->texts[j]) != 0) {
            while (file->source.names == NULL) {
                file++;
            }
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s: column %" PRId64 " is '%.200s' where the training rows have "
                           "'%.200s'; held-out rows need the same names, in the same order",
                           file->source.path, cb_file_column_at(file, (int32_t)j) + 1,
                           stack->names[j], names->texts[j]);
        }
    }
    return CB_OK;
}

cb_status cb_select_like(cb_context *context, cb_stack *stack, const cb_data_options *options,
                         const cb_raw_system *training) {
    overhang *unseen = CB_TAKE(&stack->pool, overhang, stack->count);
    CB_TRY(cb_pool_agree(context, &stack->pool, "the list of files"));
    for (size_t i = 0; i < stack->count; i++) {
        unseen[i] = trim(&stack->files[i].source, training);
    }
    CB_TRY(cb_stack_select(context, stack, options));
    for (size_t i = 0; i < stack->count; i++) {
        if (unseen[i].before + unseen[i].after > 0) {
            CB_TRY(drop_overhang(context, &stack->files[i], unseen[i], &stack->pool));
        }
    }
    if (stack->columns != training->x.rows.columns) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s gives %s of X, and the training rows have %zu; held-out rows need the "
                       "same columns",
                       stack->files[0].source.path,
                       cb_phrase_counted((double)stack->columns, "column").text,
                       training->x.rows.columns);
    }
    CB_TRY(check_names(context, stack, cb_get(training->description, "column_names")));
    if (!cb_encodes_just(training->categories, stack->categories->places,
                         stack->categories->count)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: --encode means other columns of X here than in the training rows; "
                       "choose them by name",
                       stack->files[0].source.path);
    }
    return CB_OK;
}
