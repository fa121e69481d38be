/* Where a reader puts one file's rows. Rows and columns count from 0, in the file as it stands. A
 * missing cell is NAN. A reader uses one way of delivery for the whole file. */
#ifndef CB_DATA_FORMATS_SINK_H
#define CB_DATA_FORMATS_SINK_H

#include "data/categories.h"
#include "data/formats/format.h"

enum {
    CB_COLUMN_DROPPED = -1,
    CB_COLUMN_Y = -2 /* the first output; the next is one less */
};

struct cb_sink {
    /* This rank wants the file's rows from `first_row` up to `end_row`. The ranges of the ranks
     * follow one another and cover the file. */
    int64_t first_row;
    int64_t end_row;

    /* The rest is the loader's. */
    cb_context *context;
    const cb_source *source;
    const int32_t *places; /* each column's place in the shard, or a CB_COLUMN_; NULL for as is */
    bool wants_labels;
    int64_t rows_before; /* in the files stacked above this one */
    struct cb_shard *shard;
    double *y;                 /* the shard's, where y is a column or the labels */
    size_t outputs;            /* in a row of `y` */
    cb_categories *categories; /* NULL unless all the stacked files can hold words */
};

/* A column that is not wanted need not be parsed, and may hold text. */
static inline bool cb_sink_wants(const cb_sink *sink, size_t column) {
    return sink->places == NULL || sink->places[column] != CB_COLUMN_DROPPED;
}

static inline bool cb_sink_is_y(const cb_sink *sink, size_t column) {
    return sink->places != NULL && sink->places[column] <= CB_COLUMN_Y;
}

/* Local. NULL, unless the column holds categories: its cells are then their words' codes. */
cb_vocabulary *cb_sink_words(const cb_sink *sink, size_t column);

/* Local. A dense row: a cell for each of the file's columns, of which only the wanted are looked
 * at. Rows come in rising order. Fails only for want of memory. */
cb_status cb_sink_dense_row(cb_sink *sink, int64_t row, const double *cells);

/* Local. `count` whole dense rows, one after another, in the source's type. */
void cb_sink_rows(cb_sink *sink, int64_t first_row, size_t count, const void *values);

/* Local. A piece of `rows` values of each of `count` columns, one piece after another, in the
 * source's type. Pieces come in any order. */
void cb_sink_columns(cb_sink *sink, int64_t first_row, size_t rows, const uint32_t *columns,
                     size_t count, const void *values);

/* Local. Where the wanted rows may be written outright, in the source's type; NULL if they must go
 * through the functions above. */
void *cb_sink_memory(const cb_sink *sink);

/* Local. A sparse row, with `columns` strictly rising and below the source's. Zeros may be among
 * the values. Rows come in rising order. Fails only for want of memory. */
cb_status cb_sink_sparse_row(cb_sink *sink, int64_t row, const uint32_t *columns,
                             const double *values, size_t count);

/* Local. The label of a row, for a source that has them. */
void cb_sink_label(cb_sink *sink, int64_t row, double label);

typedef struct cb_entry {
    int64_t row;
    int64_t column;
    double value;
} cb_entry;

/* Gives this rank's next entries, at most `capacity` (which is thousands), and none only when it
 * has no more. They must lie inside the source's shape. Local, and not called again after that. */
typedef cb_status (*cb_entry_reader)(void *reader, cb_entry *entries, size_t capacity,
                                     size_t *count);

/* Collective. For a file that is not in row order: any rank may read any entry, and they travel to
 * their owners in bounded chunks. Cells that nobody gives are zero. In a sparse source, a cell that
 * is given twice is refused, unless the source adds duplicates. If one rank's `next` fails, all
 * ranks fail with it. */
cb_status cb_sink_entries(cb_sink *sink, cb_entry_reader next, void *reader);

#endif
