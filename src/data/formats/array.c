#include "data/formats/array.h"

#include <inttypes.h>

enum {
    TILE_VALUES = 1 << 18,
    /* Of a column-major tile. Not a power of two, whose columns would share cache sets. */
    TILE_ROWS = 4000
};

typedef struct array_file {
    cb_array array;
    int64_t start; /* of the values, of all arrays */
    int64_t end;
} array_file;

typedef struct array_reader {
    cb_context *context;
    cb_source *source;
    const array_file *file;
    unsigned char *raw; /* a tile of numbers that need decoding */
    char *tile;
    uint32_t *tile_columns;
} array_reader;

void cb_extents_append(char *text, size_t size, const cb_extents *extents) {
    for (size_t d = 0; d < extents->count; d++) {
        cb_text_append(text, size, "%s%" PRIu64, d > 0 ? " x " : "", extents->sizes[d]);
    }
}

cb_status cb_extents_apply(cb_context *context, const cb_extents *extents, cb_source *source) {
    if (extents->count == 0) {
        return cb_fail(context, CB_ERROR_INPUT, "%s holds a single number, not a matrix",
                       source->path);
    }
    double columns = 1; /* which cannot wrap round */
    for (size_t d = 1; d < extents->count; d++) {
        columns = extents->sizes[d] == 0 ? 0 : columns * (double)extents->sizes[d];
    }
    if (extents->sizes[0] > (uint64_t)CB_MAX_ROWS || columns > (double)CB_MAX_COLUMNS) {
        char shape[CB_NOTE_SIZE] = "";
        cb_extents_append(shape, sizeof shape, extents);
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s declares the shape %s, which is too large: the limits are %" PRId64
                       " rows and %" PRId64 " columns",
                       source->path, shape, CB_MAX_ROWS, CB_MAX_COLUMNS);
    }
    source->rows = (int64_t)extents->sizes[0];
    source->columns = (int64_t)columns;
    return CB_OK;
}

cb_status cb_array_read_header(cb_context *context, cb_source *source, void *bytes, size_t size) {
    size_t got = 0;
    CB_TRY(cb_stream_read(source->stream, bytes, size, &got));
    if (got < size) {
        return cb_fail(context, CB_ERROR_INPUT, "%s is truncated: it ends inside its %s header",
                       source->path, source->format->name);
    }
    return CB_OK;
}

static cb_status check_length(cb_context *context, const cb_source *source, int64_t length) {
    const array_file *file = source->state;
    if (length == file->end) {
        return CB_OK;
    }
    const bool is_short = length < file->end;
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s %s: its header promises %" PRId64 " rows in %" PRId64 " bytes, and %" PRId64
                   " bytes follow it; %s",
                   source->path, is_short ? "is truncated" : "goes on after its array",
                   source->rows, file->end - file->start, length - file->start,
                   is_short ? "fetch or copy the file again"
                            : "save each array to a file of its own, and name them all");
}

cb_status cb_array_open(cb_context *context, cb_source *source, const cb_array *array) {
    CB_TRY(cb_extents_apply(context, &array->extents, source));
    const double bytes =
        (double)source->rows * (double)source->columns * (double)array->number.size;
    if (bytes > 0x1p62) {
        return cb_fail(context, CB_ERROR_INPUT, "%s declares a shape that is too large: %s",
                       source->path, cb_phrase_bytes(bytes).text);
    }
    array_file *file = CB_TAKE(&source->pool, array_file, 1);
    CB_TRY(cb_pool_check(context, &source->pool, "an array's header"));
    file->array = *array;
    file->start = cb_stream_tell(source->stream);
    file->end = file->start + array->bytes_before + array->bytes_after +
                source->rows * source->columns * (int64_t)array->number.size;
    source->state = file;
    source->type = cb_number_row_type(array->number);

    cb_text_append(source->note, CB_NOTE_SIZE, "%s, ", cb_number_name(array->number).text);
    cb_extents_append(source->note, CB_NOTE_SIZE, &array->extents);
    if (array->is_column_major) {
        cb_text_append(source->note, CB_NOTE_SIZE, ", Fortran order");
    }
    const int64_t length = cb_stream_length(source->stream);
    return length < 0 ? CB_OK : check_length(context, source, length);
}

/* Reads `count` values, the first being number `first` of the file, in the source's type. */
static cb_status read_values(const array_reader *reader, int64_t first, size_t count,
                             char *values) {
    const cb_number_type number = reader->file->array.number;
    const bool is_native = cb_number_is_native(number);
    cb_stream *stream = reader->source->stream;
    const int64_t start = reader->file->start + reader->file->array.bytes_before;
    CB_TRY(cb_stream_seek(stream, start + first * (int64_t)number.size));
    for (size_t done = 0; done < count; done += TILE_VALUES) {
        const size_t piece = cb_smaller(count - done, TILE_VALUES);
        void *target = values + done * cb_row_value_size(reader->source->type);
        size_t got = 0;
        CB_TRY(cb_stream_read(stream, is_native ? target : reader->raw, piece * number.size, &got));
        if (got < piece * number.size) {
            return check_length(reader->context, reader->source, cb_stream_tell(stream));
        }
        if (!is_native) {
            cb_numbers_decode(number, reader->raw, piece, target);
        }
    }
    return CB_OK;
}

static cb_status read_row_major(const array_reader *reader, cb_sink *sink) {
    const cb_source *source = reader->source;
    const size_t rows = (size_t)(sink->end_row - sink->first_row);
    const size_t columns = (size_t)source->columns;
    const size_t tile_rows = columns < TILE_VALUES ? TILE_VALUES / columns : 1;
    char *memory = cb_sink_memory(sink);
    for (size_t done = 0; done < rows; done += tile_rows) {
        cb_progress(reader->context, "reading", (double)done / (double)rows);
        const size_t count = cb_smaller(rows - done, tile_rows);
        const int64_t row = sink->first_row + (int64_t)done;
        char *values = memory != NULL ? memory + done * columns * cb_row_value_size(source->type)
                                      : reader->tile;
        CB_TRY(read_values(reader, row * source->columns, count * columns, values));
        if (memory == NULL) {
            cb_sink_rows(sink, row, count, values);
        }
    }
    return CB_OK;
}

/* Columns are numbered with the last index running fastest, however the file is ordered. */
static uint32_t column_of_piece(const cb_extents *extents, uint64_t piece) {
    uint64_t column = 0;
    for (size_t d = 1; d < extents->count; d++) {
        column = column * extents->sizes[d] + piece % extents->sizes[d];
        piece /= extents->sizes[d];
    }
    return (uint32_t)column;
}

static cb_status read_column_major(const array_reader *reader, cb_sink *sink) {
    const cb_source *source = reader->source;
    const size_t rows = (size_t)(sink->end_row - sink->first_row);
    const size_t columns = (size_t)source->columns;
    /* A compressed stream only goes forward: its tile takes whole pieces, or a part of one. */
    const bool can_seek = cb_stream_size(source->stream) >= 0;
    const size_t tile_rows = cb_smaller(rows, can_seek ? TILE_ROWS : TILE_VALUES);
    const size_t tile_columns = TILE_VALUES / tile_rows;
    for (size_t first = 0; first < columns; first += tile_columns) {
        cb_progress(reader->context, "reading", (double)first / (double)columns);
        const size_t width = cb_smaller(columns - first, tile_columns);
        for (size_t done = 0; done < rows; done += tile_rows) {
            const size_t height = cb_smaller(rows - done, tile_rows);
            const int64_t row = sink->first_row + (int64_t)done;
            for (size_t j = 0; j < width; j++) {
                reader->tile_columns[j] = column_of_piece(&reader->file->array.extents, first + j);
                CB_TRY(read_values(reader, (int64_t)(first + j) * source->rows + row, height,
                                   reader->tile + j * height * cb_row_value_size(source->type)));
            }
            cb_sink_columns(sink, row, height, reader->tile_columns, width, reader->tile);
        }
    }
    return CB_OK;
}

static cb_status read_share(cb_context *context, cb_source *source, cb_sink *sink, cb_pool *pool) {
    const array_file *file = source->state;
    const size_t columns = (size_t)source->columns;
    const size_t tile_values = cb_smaller(TILE_VALUES, (size_t)source->rows * columns);
    const array_reader reader = {
        .context = context,
        .source = source,
        .file = file,
        .raw = cb_pool_take(pool, tile_values, file->array.number.size),
        .tile =
            cb_pool_take(pool, cb_larger(tile_values, columns), cb_row_value_size(source->type)),
        .tile_columns = CB_TAKE(pool, uint32_t, cb_smaller(columns, TILE_VALUES))};
    CB_TRY(cb_pool_check(context, pool, "reading an array"));
    CB_TRY(file->array.is_column_major ? read_column_major(&reader, sink)
                                       : read_row_major(&reader, sink));
    if (sink->end_row < source->rows) {
        return CB_OK;
    }
    /* The rank with the last row has a compressed stream's checksum verified. */
    CB_TRY(cb_stream_seek(source->stream, INT64_MAX));
    return check_length(context, source, cb_stream_tell(source->stream));
}

cb_status cb_array_read(cb_context *context, cb_source *source, cb_sink *sink) {
    if (sink->first_row == sink->end_row) {
        return CB_OK;
    }
    cb_pool pool = {0};
    const cb_status status = read_share(context, source, sink, &pool);
    cb_pool_release(&pool);
    return status;
}
