/* MATLAB v7.3: HDF5 behind a header of 512 bytes. An array is stored with its dimensions reversed.
 * A sparse one is a group in compressed-column form: the values `data`, their rows `ir`, and `jc`,
 * where each column starts. */
#include "archive/layout.h"
#include "base/collective.h"
#include "data/formats/hdf5_file.h"

#include <libgen.h>
#include <math.h>
#include <string.h>

enum {
    /* Of entries. Reading many at once spares unpacking a chunk over and over. */
    WINDOW = 1 << 18
};

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return strncmp(head, "MATLAB 7.3", strlen("MATLAB 7.3")) == 0 &&
           cb_hdf5_has_signature(head, size);
}

/* "#refs#" and "#subsystem#" hold the insides of cells and objects. */
static bool is_hidden(const char *path) {
    return path[0] == '#';
}

static bool has_attribute(hid_t object, const char *name) {
    return H5Aexists(object, name) > 0;
}

/* Characters, and the handles of tables and strings, are stored as integers too. */
static bool has_numeric_class(hid_t object) {
    char name[32] = "";
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, sizeof name);
    const bool is_read = cb_read_attribute(object, "MATLAB_class", type, name);
    H5Tclose(type);
    const char *stem = name + (name[0] == 'u');
    return !is_read || strcmp(name, "double") == 0 || strcmp(name, "single") == 0 ||
           strcmp(name, "logical") == 0 || strncmp(stem, "int", strlen("int")) == 0;
}

static bool is_sparse_group(hid_t object) {
    return has_attribute(object, "MATLAB_sparse");
}

static bool is_inside_sparse(hid_t object) {
    char path[CB_NOTE_SIZE] = "";
    H5Iget_name(object, path, sizeof path);
    return H5Aexists_by_name(object, dirname(path), "MATLAB_sparse", H5P_DEFAULT) > 0;
}

/* The length of one of a sparse group's vectors; 0 if it is absent, or not of real numbers. */
static uint64_t part_length(hid_t group, const char *name) {
    const hid_t part = H5Dopen2(group, name, H5P_DEFAULT);
    cb_variable vector = {0};
    const bool is_vector =
        part >= 0 && cb_hdf5_inspect(part, &vector) == NULL && vector.extents.count == 1;
    H5Dclose(part);
    return is_vector ? vector.extents.sizes[0] : 0;
}

static const char *inspect_sparse(hid_t group, cb_variable *variable) {
    uint64_t rows = 0;
    const uint64_t starts = part_length(group, "jc");
    if (!cb_read_attribute(group, "MATLAB_sparse", H5T_NATIVE_UINT64, &rows) || starts == 0) {
        return "a damaged sparse matrix";
    }
    *variable = (cb_variable){.extents = {2, {rows, starts - 1}},
                              .number = {.kind = CB_NUMBER_FLOAT, .size = sizeof(double)},
                              .is_sparse = true};
    const bool is_complex = H5Lexists(group, "data", H5P_DEFAULT) > 0 &&
                            part_length(group, "data") == 0 && part_length(group, "ir") > 0;
    return is_complex ? "not made of real numbers" : NULL;
}

static const char *inspect(hid_t object, cb_variable *variable) {
    if (!has_numeric_class(object)) {
        return "text, a struct, a cell array or an object";
    }
    if (has_attribute(object, "MATLAB_empty")) {
        return "empty";
    }
    if (is_sparse_group(object)) {
        return inspect_sparse(object, variable);
    }
    if (is_inside_sparse(object)) {
        return "a part of a sparse variable";
    }
    const char *kind = cb_hdf5_inspect(object, variable);
    uint64_t *sizes = variable->extents.sizes;
    for (size_t d = 0, last = variable->extents.count - 1; d < variable->extents.count / 2; d++) {
        const uint64_t size = sizes[d];
        sizes[d] = sizes[last - d];
        sizes[last - d] = size;
    }
    return kind;
}

static cb_status read_part(cb_context *context, const cb_source *source, hid_t group,
                           const char *name, hid_t type, hsize_t first, hsize_t count,
                           void *values) {
    const hid_t part = H5Dopen2(group, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(part);
    const hid_t memory = H5Screate_simple(1, &count, NULL);
    const bool is_read =
        H5Sget_simple_extent_ndims(space) == 1 &&
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
        H5Dread(part, type, memory, space, H5P_DEFAULT, values) >= 0;
    const cb_status status = is_read ? CB_OK : cb_hdf5_fail(context, source);
    H5Sclose(memory);
    H5Sclose(space);
    H5Dclose(part);
    return status;
}

static cb_status damaged(cb_context *context, const cb_source *source, const char *fault) {
    const cb_hdf5_choice *choice = source->state;
    return cb_fail(context, CB_ERROR_INPUT, "%s: the sparse variable '%s' is damaged: %s",
                   source->path, choice->name, fault);
}

static cb_status check(cb_context *context, cb_source *source, hid_t object) {
    if (source->type != CB_ROWS_SPARSE) {
        return cb_hdf5_check(context, source, object);
    }
    CB_TRY(read_part(context, source, object, "jc", H5T_NATIVE_INT64, (hsize_t)source->columns, 1,
                     &source->entries));
    const uint64_t entries = (uint64_t)source->entries;
    if (entries > part_length(object, "data") || entries > part_length(object, "ir")) {
        return damaged(context, source, "it has fewer values than its columns count");
    }
    return CB_OK;
}

/* Each rank reads an even share of the entries, whatever rows they are in. */
typedef struct sparse_reader {
    cb_context *context;
    const cb_source *source;
    hid_t group;
    int64_t *column_starts;
    int64_t column;
    int64_t next;
    int64_t end;

    int64_t window_start;
    int64_t window_end;
    int64_t *rows;
    double *values;
} sparse_reader;

static cb_status move_window(sparse_reader *reader) {
    const double share = (double)reader->source->entries / reader->context->ranks;
    cb_progress(reader->context, "reading", fdim(1, (double)(reader->end - reader->next) / share));
    reader->window_start = reader->next;
    reader->window_end = reader->end - reader->next < WINDOW ? reader->end : reader->next + WINDOW;
    const hsize_t count = (hsize_t)(reader->window_end - reader->window_start);
    CB_TRY(read_part(reader->context, reader->source, reader->group, "ir", H5T_NATIVE_INT64,
                     (hsize_t)reader->next, count, reader->rows));
    return read_part(reader->context, reader->source, reader->group, "data", H5T_NATIVE_DOUBLE,
                     (hsize_t)reader->next, count, reader->values);
}

static cb_status next_entries(void *state, cb_entry *entries, size_t capacity, size_t *count) {
    sparse_reader *reader = state;
    for (*count = 0; *count < capacity && reader->next < reader->end; reader->next++) {
        if (reader->next >= reader->window_end) {
            CB_TRY(move_window(reader));
        }
        while (reader->column_starts[reader->column + 1] <= reader->next) {
            reader->column++;
        }
        const int64_t at = reader->next - reader->window_start;
        if (reader->rows[at] < 0 || reader->rows[at] >= reader->source->rows) {
            return damaged(reader->context, reader->source, "a row index lies outside it");
        }
        entries[(*count)++] = (cb_entry){reader->rows[at], reader->column, reader->values[at]};
    }
    return CB_OK;
}

static cb_status prepare(sparse_reader *reader, cb_pool *pool) {
    cb_context *context = reader->context;
    const cb_source *source = reader->source;
    reader->next = cb_share_start(source->entries, context->rank, context->ranks);
    reader->end = cb_share_start(source->entries, context->rank + 1, context->ranks);
    int64_t *starts = reader->column_starts = CB_TAKE(pool, int64_t, source->columns + 1);
    reader->rows = CB_TAKE(pool, int64_t, WINDOW);
    reader->values = CB_TAKE(pool, double, WINDOW);
    CB_TRY(cb_pool_check(context, pool, "reading a sparse variable"));
    CB_TRY(read_part(context, source, reader->group, "jc", H5T_NATIVE_INT64, 0,
                     (hsize_t)source->columns + 1, starts));
    bool is_ordered = starts[0] == 0 && starts[source->columns] == source->entries;
    for (int64_t j = 0; j < source->columns; j++) {
        is_ordered = is_ordered && starts[j] <= starts[j + 1];
    }
    return is_ordered ? CB_OK : damaged(context, source, "its columns start out of order");
}

static cb_status read_variable(cb_context *context, cb_source *source, hid_t object,
                               cb_sink *sink) {
    if (source->type != CB_ROWS_SPARSE) {
        return cb_hdf5_read_dense(context, source, object, true, sink);
    }
    sparse_reader reader = {.context = context, .source = source, .group = object};
    cb_pool pool = {0};
    cb_status status = cb_agree(context, prepare(&reader, &pool));
    if (status == CB_OK) {
        status = cb_sink_entries(sink, next_entries, &reader);
    }
    cb_pool_release(&pool);
    return status;
}

static cb_status open_matlab(cb_context *context, cb_source *source) {
    static const cb_hdf5_dialect dialect = {.noun = "variable",
                                            .inspect = inspect,
                                            .is_hidden = is_hidden,
                                            .check = check,
                                            .read = read_variable};
    return cb_hdf5_open(context, source, &dialect);
}

const cb_format cb_format_matlab = {.name = "MATLAB v7.3",
                                    .has_datasets = true,
                                    .recognise = recognise,
                                    .open = open_matlab,
                                    .read = cb_hdf5_read};
