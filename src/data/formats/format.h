/* What a file format must provide. A new one costs one file and one line in formats/source.c.
 *
 * Loading has two phases. First every file is opened, which gives its shape. The loader then knows
 * each rank's shard and which columns are wanted, and has every file read into a sink. Stacking,
 * the choice of columns and the dropping of rows are the loader's work: a reader counts and
 * delivers every row, those with missing cells too. */
#ifndef CB_DATA_FORMATS_FORMAT_H
#define CB_DATA_FORMATS_FORMAT_H

#include "base/context.h"
#include "base/memory.h"
#include "data/formats/stream.h"
#include "data/limits.h"
#include "data/options.h"
#include "kernels/rows.h"

enum {
    CB_HEAD_SIZE = 1 << 16,
    CB_NOTE_SIZE = 1024
};

typedef struct cb_format cb_format;
typedef struct cb_sink cb_sink; /* in sink.h */

/* One input file. */
typedef struct cb_source {
    /* Set by the loader. */
    const char *path;
    const char *dataset;    /* as the user named it, or NULL */
    int64_t skip_lines;     /* --skip-lines */
    bool drop_missing_rows; /* if not, a reader that can name the line refuses a missing cell */
    bool is_y;              /* a --y-file: no column option applies to it, so advise none */
    bool is_test;           /* of held-out rows, whose options have other names */
    const char *y_dataset;  /* of this file, and so no candidate for X; or NULL */
    const cb_data_options *options; /* to repeat in advice; or NULL */
    bool has_categories; /* some columns may hold words: those of --encode, or class names */
    bool lacks_header;   /* so a first line of words over lines of words is a row */
    const cb_format *format;
    cb_stream *stream; /* this rank's own; a new one, at byte 0, for `open` and for `read` */

    /* Set by the format's `open`, alike on all ranks. The loader checks rows and columns against
     * the limits, and refuses a file without any. */
    int64_t rows;
    int64_t columns;       /* as the file stands, wanted or not; a label is not one of them */
    cb_row_type type;      /* what the rows are to be stored as */
    int64_t entries;       /* of a sparse file, roughly, for the memory check; 0 if unknown */
    bool is_in_row_order;  /* of entries: each rank gives just those of its own rows, row by row */
    bool adds_duplicates;  /* of entries: a cell may be given twice */
    char **names;          /* one for each column, or NULL */
    cb_names classes;      /* the names that a vector's values 0, 1 ... stand for, if any */
    bool *is_blank;        /* marks unnamed, empty columns, which are dropped; or NULL */
    int64_t index_columns; /* at the left, which only label the rows */
    bool is_empty;         /* it is refused only for having no rows */
    bool is_table;         /* its columns are variables, so one of them is likely y */
    bool has_labels;       /* each row has a label, which is y unless the user names another */
    char note[CB_NOTE_SIZE]; /* what was recognised and skipped, to follow the format's name */

    /* Set where the width is only the highest index seen (LIBSVM). Before `read`, the loader makes
     * stacked files agree: it may raise `columns`, and lower `first_index` from 1 to 0. */
    bool is_open_ended;
    int first_index;

    void *state;  /* the format's own */
    cb_pool pool; /* for `state` and `names`; released after `close` */
} cb_source;

/* `open` and `read` are called on all ranks and may communicate. The loader calls cb_agree on what
 * they return, so a failure after their last collective call may be local. */
struct cb_format {
    const char *name;  /* for messages: "LIBSVM" */
    bool is_text;      /* --skip-lines applies */
    bool has_datasets; /* --dataset applies */

    /* Local. Whether a file that begins with these unpacked bytes is of this format. `size` is at
     * least 1, and below CB_HEAD_SIZE only if that is the whole file; head[size] is 0. */
    bool (*recognise)(const cb_source *source, const char *head, size_t size);

    /* Finds the shape. Where no header gives it, the ranks scan the file together, and keep in
     * `state` what lets `read` find a row again. */
    cb_status (*open)(cb_context *context, cb_source *source);

    /* Delivers the rows that the sink asks for, which on some ranks are none. Called once.
     * May add to the note. */
    cb_status (*read)(cb_context *context, cb_source *source, cb_sink *sink);

    /* Local; may be NULL. Frees what is not in the pool, also after `open` has failed. */
    void (*close)(cb_source *source);
};

extern const cb_format cb_format_npz;
extern const cb_format cb_format_npy;
extern const cb_format cb_format_safetensors;
extern const cb_format cb_format_idx;
extern const cb_format cb_format_matlab;
extern const cb_format cb_format_hdf5;
extern const cb_format cb_format_matrix_market;
extern const cb_format cb_format_libsvm;
extern const cb_format cb_format_delimited;

#endif
