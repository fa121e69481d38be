#include "data/formats/hdf5_sparse.h"

#include "data/formats/hdf5_storage.h"

typedef struct part_reader {
    cb_sink *sink;
    hid_t group;
} part_reader;

/* MATLAB leaves out the vectors that are empty. */
const char *cb_hdf5_inspect_parts(hid_t group, cb_variable *variable) {
    variable->sparse.height = variable->sparse.width = 1;
    variable->number = (cb_number_type){.kind = CB_NUMBER_FLOAT, .size = sizeof(double)};
    for (size_t part = 0; part < CB_SPARSE_PARTS; part++) {
        if (H5Lexists(group, variable->parts[part], H5P_DEFAULT) > 0) {
            const hid_t dataset = H5Dopen2(group, variable->parts[part], H5P_DEFAULT);
            cb_variable vector = {0};
            const char *kind = cb_hdf5_inspect(dataset, &vector);
            H5Dclose(dataset);
            if (kind != NULL || vector.extents.count != 1) {
                return "a sparse matrix that is damaged or not made of real numbers";
            }
            variable->number = part == CB_VALUES ? vector.number : variable->number;
            variable->sparse.lengths[part] = (int64_t)vector.extents.sizes[0];
        }
    }
    return NULL;
}

cb_status cb_hdf5_open_sparse(cb_context *context, cb_source *source, hid_t group) {
    const cb_variable *variable = &((const cb_hdf5_choice *)source->state)->variable;
    cb_status status = cb_sparse_open(context, source, &variable->sparse);
    for (size_t part = 0; part < CB_SPARSE_PARTS && status == CB_OK; part++) {
        const hid_t dataset = H5Dopen2(group, variable->parts[part], H5P_DEFAULT);
        status = dataset < 0 ? CB_OK : cb_hdf5_check(context, source, dataset);
        H5Dclose(dataset);
    }
    return status;
}

static cb_status read_part(void *state, cb_sparse_part part, int64_t first, size_t count,
                           double *values) {
    const part_reader *reader = state;
    const cb_hdf5_choice *choice = reader->sink->source->state;
    const hsize_t start = (hsize_t)first;
    const hsize_t length = count;
    const hid_t dataset = H5Dopen2(reader->group, choice->variable.parts[part], H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    const hid_t memory = H5Screate_simple(1, &length, NULL);
    const bool is_read =
        H5Sget_simple_extent_ndims(space) == 1 &&
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &length, NULL) >= 0 &&
        H5Dread(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values) >= 0;
    const cb_status status =
        is_read ? CB_OK : cb_hdf5_fail(reader->sink->context, reader->sink->source);
    H5Sclose(memory);
    H5Sclose(space);
    H5Dclose(dataset);
    return status;
}

cb_status cb_hdf5_read_sparse(hid_t group, cb_sink *sink) {
    const cb_hdf5_choice *choice = sink->source->state;
    return cb_sparse_read(sink, &choice->variable.sparse, read_part, &(part_reader){sink, group});
}
