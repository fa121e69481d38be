#include "data/stack.h"

#include "base/collective.h"

#include <math.h>
#include <string.h>

/* A LIBSVM file shows neither its width nor its first index for certain, so files that are stacked
 * share what any of them shows. */
static void widen_open_ended(cb_stack *stack) {
    bool from_zero = false;
    for (size_t i = 0; i < stack->count; i++) {
        const cb_source *source = &stack->files[i].source;
        from_zero = from_zero || (source->is_open_ended && source->first_index == 0);
    }
    int64_t widest = 0;
    for (size_t i = 0; i < stack->count; i++) {
        cb_source *source = &stack->files[i].source;
        if (source->is_open_ended && from_zero) {
            source->columns += source->first_index;
            source->first_index = 0;
        }
        widest = source->columns > widest ? source->columns : widest;
    }
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->files[i].source.is_open_ended) {
            stack->files[i].source.columns = widest;
        }
    }
}

cb_status cb_stack_open(cb_context *context, cb_names paths, const cb_source *settings,
                        cb_stack *stack) {
    stack->files = CB_TAKE(&stack->pool, cb_stacked_file, paths.count);
    CB_TRY(cb_pool_agree(context, &stack->pool, "the list of files"));
    for (size_t i = 0; i < paths.count; i++) {
        cb_stacked_file *file = &stack->files[stack->count++];
        *file = (cb_stacked_file){.source = *settings, .position = i, .rows_before = stack->rows};
        file->source.path = paths.items[i];
        const cb_status status = cb_source_open(context, &file->source);
        if (status == CB_ERROR_INPUT && paths.count > 1 &&
            !cb_any(context, !file->source.is_empty)) {
            cb_source_close(&file->source);
            stack->count--;
            continue;
        }
        CB_TRY(status);
        stack->rows += file->source.rows;
    }
    if (stack->count == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s has no rows of data, and nor has any file stacked with it",
                       paths.items[0]);
    }
    widen_open_ended(stack);
    return CB_OK;
}

static int64_t clamped(int64_t value, int64_t highest) {
    return value < 0 ? 0 : value > highest ? highest : value;
}

static cb_sink sink_for(cb_context *context, const cb_stacked_file *file, cb_shard *shard) {
    const int64_t first = shard->first_row - file->rows_before;
    return (cb_sink){.first_row = clamped(first, file->source.rows),
                     .end_row = clamped(first + (int64_t)shard->rows.count, file->source.rows),
                     .context = context,
                     .source = &file->source,
                     .places = file->places,
                     .rows_before = file->rows_before,
                     .shard = shard};
}

cb_shard cb_stack_plan(const cb_context *context, const cb_stack *stack) {
    cb_row_type type = CB_ROWS_BYTE;
    double entries = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const cb_source *source = &stack->files[i].source;
        type = source->type > type ? source->type : type;
        entries += (double)source->entries;
    }
    cb_shard shard = cb_shard_plan(context, type, stack->rows, stack->columns);
    /* With a little to spare, even shards need not grow. */
    shard.capacity = (size_t)fmin(0x1p60, 1.05 * entries / context->ranks);
    return shard;
}

static cb_status append_as_sparse(cb_context *context, const cb_shard *dense, cb_shard *sparse) {
    const cb_rows *rows = &dense->rows;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = (size_t)(dense->first_row - sparse->first_row) + i;
        CB_TRY(cb_shard_open_row(context, sparse, row, rows->columns));
        for (size_t j = 0; j < rows->columns; j++) {
            cb_shard_add_entry(sparse, (uint32_t)j,
                               cb_value_at(rows->type, rows->values, i * rows->columns + j));
        }
    }
    return CB_OK;
}

/* A dense file may come in any order and sparse rows cannot, so it goes by way of a dense shard. */
static cb_status read_dense_among_sparse(cb_context *context, cb_source *source, cb_sink sink) {
    cb_shard *sparse = sink.shard;
    cb_shard dense = {.first_row = sink.rows_before + sink.first_row,
                      .rows = {.type = source->type,
                               .count = (size_t)(sink.end_row - sink.first_row),
                               .columns = sparse->rows.columns}};
    sink.shard = &dense;
    if (sink.y != NULL && dense.rows.count > 0) {
        sink.y += (size_t)(dense.first_row - sparse->first_row) * sink.outputs;
    }
    cb_status status = cb_shard_allocate(context, &dense, 0, source->path);
    if (status == CB_OK) {
        status = cb_source_read(context, source, &sink);
    }
    if (status == CB_OK) {
        status = cb_agree(context, append_as_sparse(context, &dense, sparse));
    }
    cb_pool_release(&dense.pool);
    return status;
}

static bool can_hold_words(const cb_stack *stack) {
    bool can = true;
    for (size_t i = 0; i < stack->count; i++) {
        const cb_source *source = &stack->files[i].source;
        can &= source->format == &cb_format_delimited || source->classes.count > 0;
    }
    return can;
}

/* Local. Leaves the numbers of named classes as a reader of text would have left the names. */
static cb_status code_classes(const cb_sink *sink) {
    const cb_names names = sink->source->classes;
    double *cells = sink->shard->rows.values;
    for (int64_t row = sink->first_row; row < sink->end_row; row++) {
        double *cell = &cells[sink->rows_before + row - sink->shard->first_row];
        if (isnan(*cell)) {
            continue;
        }
        if (*cell < 0 || *cell >= (double)names.count || *cell != floor(*cell) ||
            strlen(names.items[(size_t)*cell]) > CB_MAX_WORD_BYTES) {
            return cb_fail(sink->context, CB_ERROR_INPUT,
                           "%s: class %g has no name of at most %d bytes in 'class_names'",
                           sink->source->path, *cell, CB_MAX_WORD_BYTES);
        }
        const cb_word word = {.text = names.items[(size_t)*cell], .number = NAN, .is_name = true};
        *cell = cb_vocabulary_add(&sink->categories->classes, word);
    }
    return CB_OK;
}

cb_status cb_stack_read(cb_context *context, cb_stack *stack, cb_shard *shard, double *y) {
    const bool is_sparse = shard->rows.type == CB_ROWS_SPARSE;
    cb_categories *categories = can_hold_words(stack) ? stack->categories : NULL;
    for (size_t i = 0; i < stack->count; i++) {
        cb_source *source = &stack->files[i].source;
        cb_sink sink = sink_for(context, &stack->files[i], shard);
        sink.wants_labels = stack->wants_labels;
        sink.y = y;
        sink.outputs = stack->outputs;
        sink.categories = categories;
        CB_TRY(is_sparse && source->type != CB_ROWS_SPARSE
                   ? read_dense_among_sparse(context, source, sink)
                   : cb_source_read(context, source, &sink));
        if (categories != NULL && source->classes.count > 0) {
            CB_TRY(cb_agree(context, code_classes(&sink)));
        }
    }
    if (is_sparse) {
        cb_shard_close_rows(shard, shard->rows.count);
    }
    return CB_OK;
}

cb_status cb_stack_read_whole(cb_context *context, cb_stack *stack, cb_shard *shard) {
    *shard = cb_shard_plan(context, CB_ROWS_DOUBLE, stack->rows, stack->columns);
    CB_TRY(cb_shard_allocate(context, shard, 0, stack->files[0].source.path));
    return cb_stack_read(context, stack, shard, NULL);
}

const cb_stacked_file *cb_stack_file_of(const cb_stack *stack, int64_t row) {
    size_t i = stack->count - 1;
    while (stack->files[i].rows_before > row) {
        i--;
    }
    return &stack->files[i];
}

int64_t cb_file_column_at(const cb_stacked_file *file, int32_t place) {
    if (file->places == NULL) {
        return place >= 0 ? place : -1;
    }
    int64_t column = file->source.columns - 1;
    while (column >= 0 && file->places[column] != place) {
        column--;
    }
    return column;
}

void cb_stack_close(cb_stack *stack) {
    for (size_t i = 0; i < stack->count; i++) {
        cb_source_close(&stack->files[i].source);
    }
    cb_pool_release(&stack->pool);
    *stack = (cb_stack){0};
}
