/* One dense HDF5 dataset: its type, whether it can be trusted, and its rows by hyperslab. */
#include "data/formats/hdf5_file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLAB_BYTES = 4 << 20,
    DEEPEST_VIRTUAL = 8
};

static const char *inspect_type(hid_t type, cb_number_type *number) {
    number->size = H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_FLOAT:
        number->kind = CB_NUMBER_FLOAT;
        return NULL;
    case H5T_INTEGER:
        number->kind = H5Tget_sign(type) == H5T_SGN_NONE ? CB_NUMBER_UNSIGNED : CB_NUMBER_SIGNED;
        return NULL;
    case H5T_ENUM: /* which is how h5py stores booleans */
        number->kind = number->size == 1 && H5Tget_nmembers(type) == 2 &&
                               H5Tget_member_index(type, "TRUE") >= 0
                           ? CB_NUMBER_BOOL
                           : CB_NUMBER_SIGNED;
        number->size = number->kind == CB_NUMBER_BOOL ? 1 : sizeof(int64_t);
        return NULL;
    case H5T_STRING:
        return "text";
    case H5T_COMPOUND:
        return "made of records or complex numbers";
    default:
        return "not made of real numbers";
    }
}

const char *cb_hdf5_inspect(hid_t object, cb_variable *variable) {
    if (H5Iget_type(object) != H5I_DATASET) {
        return "a group";
    }
    const hid_t type = H5Dget_type(object);
    const char *kind = inspect_type(type, &variable->number);
    H5Tclose(type);

    const hid_t space = H5Dget_space(object);
    hsize_t sizes[H5S_MAX_RANK];
    const int count = H5Sget_simple_extent_dims(space, sizes, NULL);
    H5Sclose(space);
    for (int d = 0; d < count; d++) {
        variable->extents.sizes[d] = sizes[d];
    }
    variable->extents.count = count < 0 ? 0 : (size_t)count;
    return count < 0 ? "damaged" : kind;
}

static cb_status check_filters(cb_context *context, const cb_source *source, hid_t properties) {
    for (int i = 0; i < H5Pget_nfilters(properties); i++) {
        char name[64] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s is compressed with the HDF5 filter '%s' (%d), which is not "
                           "installed; point HDF5_PLUGIN_PATH at its plugin, or save the data "
                           "again with compression='gzip'",
                           source->path, name, (int)filter);
        }
    }
    return CB_OK;
}

/* Opens a source of a virtual dataset, looking where HDF5 does: at an absolute name as it stands,
 * under HDF5_VDS_PREFIX, beside the dataset's own file, and in the working directory. */
static hid_t open_virtual_source(hid_t dataset, const char *name) {
    if (strcmp(name, ".") == 0) {
        return H5Iget_file_id(dataset);
    }
    char folder[PATH_MAX] = "";
    H5Fget_name(dataset, folder, sizeof folder);
    char *slash = strrchr(folder, '/');
    *(slash != NULL ? slash + 1 : folder) = '\0';
    const bool is_absolute = name[0] == '/';
    const char *const places[] = {is_absolute ? "" : NULL, getenv("HDF5_VDS_PREFIX"),
                                  folder[0] != '\0' ? folder : NULL, "."};
    hid_t file = H5I_INVALID_HID;
    for (size_t i = 0; i < CB_LENGTH(places) && file < 0; i++) {
        if (places[i] != NULL) {
            char path[2 * PATH_MAX] = "";
            cb_text_append(path, sizeof path, "%s/%s", places[i],
                           is_absolute && i > 0 ? strrchr(name, '/') + 1 : name);
            file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
        }
    }
    return file;
}

static cb_status check_storage(cb_context *context, const cb_source *source, hid_t dataset,
                               int depth);

/* HDF5 fills in for a source that it cannot find, and reports nothing. */
static cb_status check_virtual_source(cb_context *context, const cb_source *source, hid_t dataset,
                                      hid_t properties, size_t index, int depth) {
    char file_name[PATH_MAX] = "";
    char name[PATH_MAX] = "";
    H5Pget_virtual_filename(properties, index, file_name, sizeof file_name);
    H5Pget_virtual_dsetname(properties, index, name, sizeof name);
    if (strstr(file_name, "%b") != NULL || strstr(name, "%b") != NULL) {
        return CB_OK; /* a numbered series, which ends where its sources do */
    }
    const hid_t file = open_virtual_source(dataset, file_name);
    const hid_t part = H5Dopen2(file, name, H5P_DEFAULT);
    cb_status status = CB_OK;
    if (part >= 0 && depth < DEEPEST_VIRTUAL) {
        status = check_storage(context, source, part, depth + 1);
    } else {
        status = cb_fail(context, CB_ERROR_INPUT,
                         "%s holds a virtual dataset whose source '%s' in %s cannot be read, and "
                         "HDF5 would give fill values for it; put that file beside this one",
                         source->path, name, file_name);
    }
    H5Dclose(part);
    H5Fclose(file);
    return status;
}

static cb_status check_storage(cb_context *context, const cb_source *source, hid_t dataset,
                               int depth) {
    const hid_t properties = H5Dget_create_plist(dataset);
    cb_status status = check_filters(context, source, properties);
    size_t parts = 0;
    if (H5Pget_layout(properties) == H5D_VIRTUAL) {
        H5Pget_virtual_count(properties, &parts);
    }
    for (size_t i = 0; i < parts && status == CB_OK; i++) {
        status = check_virtual_source(context, source, dataset, properties, i, depth);
    }
    H5Pclose(properties);
    return status;
}

cb_status cb_hdf5_check(cb_context *context, cb_source *source, hid_t dataset) {
    return check_storage(context, source, dataset, 0);
}

typedef struct slab_reader {
    cb_context *context;
    const cb_source *source;
    hid_t dataset;
    hid_t space;
    int dimensions;
    int row_axis;
    hsize_t sizes[H5S_MAX_RANK];
} slab_reader;

/* Whole chunks, so that none is unpacked twice. */
static int64_t rows_per_slab(const slab_reader *reader, size_t row_bytes) {
    hsize_t chunk[H5S_MAX_RANK];
    const hid_t properties = H5Dget_create_plist(reader->dataset);
    const bool is_chunked = H5Pget_layout(properties) == H5D_CHUNKED &&
                            H5Pget_chunk(properties, H5S_MAX_RANK, chunk) == reader->dimensions;
    H5Pclose(properties);
    const int64_t unit = is_chunked ? (int64_t)chunk[reader->row_axis] : 1;
    const int64_t fitting = (int64_t)(SLAB_BYTES / row_bytes);
    return fitting > unit ? fitting / unit * unit : unit;
}

static cb_status read_slab(slab_reader *reader, int64_t first_row, size_t rows, void *values) {
    const cb_row_type type = reader->source->type;
    const hid_t memory_type = type == CB_ROWS_BYTE    ? H5T_NATIVE_UINT8
                              : type == CB_ROWS_FLOAT ? H5T_NATIVE_FLOAT
                                                      : H5T_NATIVE_DOUBLE;
    hsize_t start[H5S_MAX_RANK] = {0};
    start[reader->row_axis] = (hsize_t)first_row;
    reader->sizes[reader->row_axis] = rows;
    const hid_t memory = H5Screate_simple(reader->dimensions, reader->sizes, NULL);
    const bool is_read =
        H5Sselect_hyperslab(reader->space, H5S_SELECT_SET, start, NULL, reader->sizes, NULL) >= 0 &&
        H5Dread(reader->dataset, memory_type, memory, reader->space, H5P_DEFAULT, values) >= 0;
    const cb_status status = is_read ? CB_OK : cb_hdf5_fail(reader->context, reader->source);
    H5Sclose(memory);
    return status;
}

static cb_status read_slabs(slab_reader *reader, cb_sink *sink, cb_pool *pool) {
    const bool is_transposed = reader->row_axis > 0;
    const size_t columns = (size_t)reader->source->columns;
    const size_t row_bytes = columns * cb_row_value_size(reader->source->type);
    const int64_t rows = sink->end_row - sink->first_row;
    const int64_t step = rows_per_slab(reader, row_bytes);
    char *memory = is_transposed ? NULL : cb_sink_memory(sink);
    char *slab =
        cb_pool_take(pool, memory != NULL ? 0 : (size_t)(step < rows ? step : rows), row_bytes);
    uint32_t *every_column = CB_TAKE(pool, uint32_t, is_transposed ? columns : 0);
    CB_TRY(cb_pool_check(reader->context, pool, "reading a dataset"));
    for (uint32_t j = 0; is_transposed && j < columns; j++) {
        every_column[j] = j;
    }
    for (int64_t row = sink->first_row; row < sink->end_row;) {
        const size_t done = (size_t)(row - sink->first_row);
        cb_progress(reader->context, "reading", (double)done / (double)rows);
        if (cb_is_signalled(reader->context)) {
            return cb_fail_as_signalled(reader->context);
        }
        const int64_t edge = (row / step + 1) * step;
        const size_t count = (size_t)((edge < sink->end_row ? edge : sink->end_row) - row);
        CB_TRY(read_slab(reader, row, count, memory != NULL ? memory + done * row_bytes : slab));
        if (is_transposed) {
            cb_sink_columns(sink, row, count, every_column, columns, slab);
        } else if (memory == NULL) {
            cb_sink_rows(sink, row, count, slab);
        }
        row += (int64_t)count;
    }
    return CB_OK;
}

cb_status cb_hdf5_read_dense(cb_context *context, const cb_source *source, hid_t dataset,
                             bool is_transposed, cb_sink *sink) {
    slab_reader reader = {
        .context = context, .source = source, .dataset = dataset, .space = H5Dget_space(dataset)};
    reader.dimensions = H5Sget_simple_extent_dims(reader.space, reader.sizes, NULL);
    reader.row_axis = is_transposed ? reader.dimensions - 1 : 0;
    cb_pool pool = {0};
    const cb_status status =
        reader.dimensions < 1 ? cb_hdf5_fail(context, source) : read_slabs(&reader, sink, &pool);
    cb_pool_release(&pool);
    H5Sclose(reader.space);
    return status;
}
