#include "data/formats/hdf5_dataset.h"

#include "data/formats/netcdf.h"
#include "data/shard.h"

enum {
    SLAB_BYTES = 4 << 20,
    BLANK_ROWS = 3 /* at the end, to look unwritten */
};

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

/* HDF5 does not know how much of a chunk, or of a dataset without chunks, was written. */
static cb_status warn_of_blank_end(slab_reader *reader, cb_pool *pool) {
    const cb_source *source = reader->source;
    const cb_hdf5_choice *choice = source->state;
    if (reader->context->rank > 0 || choice->variable.number.kind != CB_NUMBER_FLOAT ||
        reader->row_axis > 0 || source->columns == 1 || source->rows <= BLANK_ROWS) {
        return CB_OK;
    }
    const size_t count = BLANK_ROWS * (size_t)source->columns;
    void *values = cb_pool_take(pool, count, cb_row_value_size(source->type));
    CB_TRY(cb_pool_check(reader->context, pool, "reading a dataset"));
    CB_TRY(read_slab(reader, source->rows - BLANK_ROWS, BLANK_ROWS, values));
    double fill = 0;
    const hid_t properties = H5Dget_create_plist(reader->dataset);
    H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &fill);
    H5Pclose(properties);
    for (size_t i = 0; i < count; i++) {
        if (cb_value_at(source->type, values, i) != fill) {
            return CB_OK;
        }
    }
    cb_warn(
        reader->context, "unwritten_values",
        "%s: the last rows of '%s' are all %g, HDF5's fill value, as if they were never written",
        source->path, choice->name, fill);
    return CB_OK;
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
        char *values = memory != NULL ? memory + done * row_bytes : slab;
        CB_TRY(read_slab(reader, row, count, values));
        cb_unpack(reader->source, values, count * columns);
        if (is_transposed) {
            cb_sink_columns(sink, row, count, every_column, columns, slab);
        } else if (memory == NULL) {
            cb_sink_rows(sink, row, count, slab);
        }
        row += (int64_t)count;
    }
    return warn_of_blank_end(reader, pool);
}

cb_status cb_hdf5_read_dense(cb_context *context, const cb_source *source, hid_t dataset,
                             cb_sink *sink) {
    const cb_hdf5_choice *choice = source->state;
    slab_reader reader = {
        .context = context, .source = source, .dataset = dataset, .space = H5Dget_space(dataset)};
    reader.dimensions = H5Sget_simple_extent_dims(reader.space, reader.sizes, NULL);
    reader.row_axis = choice->dialect->is_transposed ? reader.dimensions - 1 : 0;
    cb_pool pool = {0};
    const cb_status status =
        reader.dimensions < 1 ? cb_hdf5_fail(context, source) : read_slabs(&reader, sink, &pool);
    cb_pool_release(&pool);
    H5Sclose(reader.space);
    return status;
}
