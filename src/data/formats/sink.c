#include "data/formats/sink.h"

#include "data/shard.h"

static size_t row_in_shard(const cb_sink *sink, int64_t row) {
    return (size_t)(sink->rows_before + row - sink->shard->first_row);
}

static int32_t place_of(const cb_sink *sink, size_t column) {
    return sink->places == NULL ? (int32_t)column : sink->places[column];
}

/* A dense shard's type is wide enough for all its sources, so nothing is rounded here. */
static inline void put_cell(const cb_sink *sink, size_t row, size_t column, double value) {
    const int32_t place = place_of(sink, column);
    if (place >= 0) {
        cb_shard_put(sink->shard, row, (size_t)place, value);
    } else if (place <= CB_COLUMN_Y) {
        sink->y[row * sink->outputs + (size_t)(CB_COLUMN_Y - place)] = value;
    }
}

cb_vocabulary *cb_sink_words(const cb_sink *sink, size_t column) {
    if (sink->categories == NULL || !cb_sink_wants(sink, column)) {
        return NULL;
    }
    if (sink->source->is_y || cb_sink_is_y(sink, column)) {
        return sink->categories->has_classes ? &sink->categories->classes : NULL;
    }
    return cb_words_at(sink->categories, (size_t)place_of(sink, column));
}

cb_status cb_sink_dense_row(cb_sink *sink, int64_t row, const double *cells) {
    const size_t at = row_in_shard(sink, row);
    const size_t columns = (size_t)sink->source->columns;
    if (sink->shard->rows.type == CB_ROWS_SPARSE) {
        CB_TRY(cb_shard_open_row(sink->context, sink->shard, at, columns));
    }
    for (size_t j = 0; j < columns; j++) {
        put_cell(sink, at, j, cells[j]);
    }
    return CB_OK;
}

void cb_sink_rows(cb_sink *sink, int64_t first_row, size_t count, const void *values) {
    const size_t first = row_in_shard(sink, first_row);
    const size_t columns = (size_t)sink->source->columns;
    const cb_row_type type = sink->source->type;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < columns; j++) {
            put_cell(sink, first + i, j, cb_value_at(type, values, i * columns + j));
        }
    }
}

void cb_sink_columns(cb_sink *sink, int64_t first_row, size_t rows, const uint32_t *columns,
                     size_t count, const void *values) {
    /* So few columns at a time that the cache keeps a line of each from one row to the next. */
    const size_t band = 64;
    const size_t first = row_in_shard(sink, first_row);
    const cb_row_type type = sink->source->type;
    for (size_t start = 0; start < count; start += band) {
        const size_t end = cb_smaller(start + band, count);
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = start; j < end; j++) {
                put_cell(sink, first + i, columns[j], cb_value_at(type, values, j * rows + i));
            }
        }
    }
}

void *cb_sink_memory(const cb_sink *sink) {
    const cb_rows *rows = &sink->shard->rows;
    if (sink->places != NULL || rows->type != sink->source->type ||
        sink->first_row == sink->end_row) {
        return NULL;
    }
    return (char *)rows->values +
           row_in_shard(sink, sink->first_row) * rows->columns * cb_row_value_size(rows->type);
}

cb_status cb_sink_sparse_row(cb_sink *sink, int64_t row, const uint32_t *columns,
                             const double *values, size_t count) {
    const size_t at = row_in_shard(sink, row);
    if (sink->shard->rows.type == CB_ROWS_SPARSE) {
        CB_TRY(cb_shard_open_row(sink->context, sink->shard, at, count));
    }
    for (size_t k = 0; k < count; k++) {
        put_cell(sink, at, columns[k], values[k]);
    }
    return CB_OK;
}

void cb_sink_label(cb_sink *sink, int64_t row, double label) {
    if (sink->wants_labels) {
        sink->y[row_in_shard(sink, row)] = label;
    }
}
