#include "data/formats/sparse.h"

#include "base/collective.h"

#include <string.h>

enum {
    /* Of values. Reading many at once spares unpacking a chunk over and over. */
    WINDOW = 1 << 18
};

static const char *const LAYOUTS[] = {"csr", "csc", "bsr", "coo", "dia"};

/* A rank reads its own rows of CSR. Of the rest it reads an even share, whatever rows that is in.
 */
typedef struct sparse_reader {
    cb_sink *sink;
    const cb_sparse *matrix;
    cb_part_reader read;
    void *file;
    cb_status status; /* after a failure all values are 0 */
    double *windows[CB_SPARSE_PARTS];
    int64_t window_starts[CB_SPARSE_PARTS];
    int64_t line; /* the row or column that holds value number `next` */
    int64_t first;
    int64_t next;
    int64_t end;
} sparse_reader;

cb_sparse_layout cb_sparse_find_layout(const char *stated, const uint64_t shape[2], int64_t outer) {
    const bool fits_rows = (uint64_t)outer == shape[0] + 1;
    if (stated[0] == '\0' && fits_rows != ((uint64_t)outer == shape[1] + 1)) {
        return fits_rows ? CB_CSR : CB_CSC;
    }
    cb_sparse_layout layout = CB_CSR;
    while (layout < CB_SPARSE_LAYOUTS && strncmp(stated, LAYOUTS[layout], 3) != 0) {
        layout++;
    }
    return layout;
}

static cb_status damaged(cb_context *context, const cb_source *source, const char *fault) {
    return cb_fail(context, CB_ERROR_INPUT, "%s: the sparse matrix is damaged: %s", source->path,
                   fault);
}

cb_status cb_sparse_open(cb_context *context, cb_source *source, const cb_sparse *matrix) {
    const int64_t *lengths = matrix->lengths;
    const int64_t outer[] = {[CB_CSR] = source->rows + 1,
                             [CB_CSC] = source->columns + 1,
                             [CB_BSR] = source->rows / matrix->height + 1,
                             [CB_COO] = lengths[CB_VALUES],
                             [CB_DIA] = 0};
    if (lengths[CB_OUTER] != outer[matrix->layout] || lengths[CB_VALUES] < 0 ||
        lengths[CB_INNER] != lengths[CB_VALUES] / matrix->height / matrix->width) {
        return damaged(context, source, "the lengths of its arrays do not fit its shape");
    }
    source->type = CB_ROWS_SPARSE;
    source->entries = lengths[CB_VALUES];
    source->is_in_row_order = matrix->layout == CB_CSR;
    source->adds_duplicates = true;
    cb_text_append(source->note, CB_NOTE_SIZE, ", %s", LAYOUTS[matrix->layout]);
    return CB_OK;
}

static double value_at(sparse_reader *reader, cb_sparse_part part, int64_t at) {
    int64_t *start = &reader->window_starts[part];
    if (reader->status == CB_OK && (at < *start || at >= *start + WINDOW)) {
        *start = at;
        const size_t count = cb_smaller(WINDOW, (size_t)(reader->matrix->lengths[part] - at));
        reader->status = reader->read(reader->file, part, at, count, reader->windows[part]);
    }
    return reader->status == CB_OK ? reader->windows[part][at - *start] : 0;
}

static int64_t index_at(sparse_reader *reader, cb_sparse_part part, int64_t at, int64_t least,
                        int64_t most) {
    const double index = value_at(reader, part, at);
    if (index >= (double)least && index <= (double)most && index == (double)(int64_t)index) {
        return (int64_t)index;
    }
    if (reader->status == CB_OK) {
        reader->status = damaged(reader->sink->context, reader->sink->source,
                                 "an index lies outside it, or is out of order");
    }
    return least;
}

/* Where value number `next` lies, which for DIA may be outside the matrix. */
static cb_entry place_of_next(sparse_reader *reader) {
    const cb_sparse *matrix = reader->matrix;
    const int64_t rows = reader->sink->source->rows;
    const int64_t columns = reader->sink->source->columns;
    const int64_t size = matrix->height * matrix->width;
    const int64_t item = size == 1 ? reader->next : reader->next / size;
    const int64_t within = reader->next - item * size;
    if (matrix->layout == CB_DIA) {
        const int64_t offset = index_at(reader, CB_INNER, item, -CB_MAX_ROWS, CB_MAX_ROWS);
        return (cb_entry){.row = within - offset, .column = within};
    }
    if (matrix->layout == CB_COO) {
        const int64_t row = index_at(reader, CB_OUTER, item, 0, rows - 1);
        return (cb_entry){.row = row, .column = index_at(reader, CB_INNER, item, 0, columns - 1)};
    }
    while (reader->status == CB_OK &&
           value_at(reader, CB_OUTER, reader->line + 1) <= (double)item) {
        reader->line++;
    }
    if (matrix->layout == CB_CSC) {
        return (cb_entry){.row = index_at(reader, CB_INNER, item, 0, rows - 1),
                          .column = reader->line};
    }
    const int64_t block = index_at(reader, CB_INNER, item, 0, columns / matrix->width - 1);
    return (cb_entry){.row = reader->line * matrix->height + within / matrix->width,
                      .column = block * matrix->width + within % matrix->width};
}

static cb_status next_entries(void *state, cb_entry *entries, size_t capacity, size_t *count) {
    sparse_reader *reader = state;
    const cb_source *source = reader->sink->source;
    cb_progress(reader->sink->context, "reading",
                (double)(reader->next - reader->first) / (double)(reader->end - reader->first + 1));
    for (*count = 0; *count < capacity && reader->next < reader->end && reader->status == CB_OK;
         reader->next++) {
        cb_entry *entry = &entries[*count];
        *entry = place_of_next(reader);
        entry->value = value_at(reader, CB_VALUES, reader->next);
        *count += entry->row >= 0 && entry->row < source->rows && entry->column < source->columns;
    }
    return reader->status;
}

static cb_status find_share(sparse_reader *reader, cb_pool *pool) {
    const cb_sink *sink = reader->sink;
    const cb_sparse *matrix = reader->matrix;
    for (size_t part = 0; part < CB_SPARSE_PARTS; part++) {
        reader->windows[part] =
            CB_TAKE(pool, double, cb_smaller(WINDOW, (size_t)matrix->lengths[part]));
        reader->window_starts[part] = -WINDOW;
    }
    CB_TRY(cb_pool_check(sink->context, pool, "reading a sparse matrix"));
    int64_t end = matrix->lengths[CB_INNER];
    if (matrix->layout != CB_COO && matrix->layout != CB_DIA) {
        const int64_t items = end;
        reader->line = matrix->layout == CB_CSR ? sink->first_row : 0;
        const int64_t last =
            matrix->layout == CB_CSR ? sink->end_row : matrix->lengths[CB_OUTER] - 1;
        reader->first = end =
            index_at(reader, CB_OUTER, reader->line, 0, reader->line > 0 ? items : 0);
        for (int64_t line = reader->line; line < last && reader->status == CB_OK; line++) {
            end = index_at(reader, CB_OUTER, line + 1, end, items);
        }
    }
    if (matrix->layout != CB_CSR) {
        const int64_t values = end * matrix->height * matrix->width;
        reader->first = cb_share_start(values, sink->context->rank, sink->context->ranks);
        end = cb_share_start(values, sink->context->rank + 1, sink->context->ranks);
    }
    reader->next = reader->first;
    reader->end = end;
    return reader->status;
}

cb_status cb_sparse_read(cb_sink *sink, const cb_sparse *matrix, cb_part_reader read, void *file) {
    sparse_reader reader = {.sink = sink, .matrix = matrix, .read = read, .file = file};
    cb_pool pool = {0};
    cb_status status = cb_agree(sink->context, find_share(&reader, &pool));
    if (status == CB_OK) {
        status = cb_sink_entries(sink, next_entries, &reader);
    }
    cb_pool_release(&pool);
    return status;
}
