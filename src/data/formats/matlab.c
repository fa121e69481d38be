/* MATLAB v7.3: HDF5 behind a header of 512 bytes. An array is stored with its dimensions reversed.
 * A sparse one is a group in compressed-column form: the values `data`, their rows `ir`, and `jc`,
 * where each column starts. */
#include "archive/layout.h"
#include "data/formats/hdf5_file.h"
#include "data/formats/hdf5_sparse.h"

#include <libgen.h>
#include <string.h>

/* The first releases to write it called it 7.0. */
static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return strncmp(head, "MATLAB 7.", strlen("MATLAB 7.")) == 0 &&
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
    const cb_phrase stated = cb_hdf5_text(object, "MATLAB_class");
    const char *name = stated.text;
    const char *stem = name + (name[0] == 'u');
    return name[0] == '\0' || strcmp(name, "double") == 0 || strcmp(name, "single") == 0 ||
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

static const char *inspect_sparse(hid_t group, cb_variable *variable) {
    static const char *const parts[] = {"data", "ir", "jc"};
    *variable = (cb_variable){.extents.count = 2, .parts = parts, .sparse.layout = CB_CSC};
    const char *kind = cb_hdf5_inspect_parts(group, variable);
    int64_t *lengths = variable->sparse.lengths; /* of which the first two may have room to spare */
    lengths[CB_VALUES] = lengths[CB_INNER] =
        (int64_t)cb_smaller((size_t)lengths[CB_VALUES], (size_t)lengths[CB_INNER]);
    const int64_t starts = lengths[CB_OUTER];
    variable->extents.sizes[1] = (uint64_t)starts - 1;
    const bool has_shape =
        cb_read_attribute(group, "MATLAB_sparse", H5T_NATIVE_UINT64, variable->extents.sizes);
    return kind != NULL || (has_shape && starts > 0) ? kind : "a damaged sparse matrix";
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

static cb_status open_matlab(cb_context *context, cb_source *source) {
    static const cb_hdf5_dialect dialect = {
        .noun = "variable", .is_transposed = true, .inspect = inspect, .is_hidden = is_hidden};
    return cb_hdf5_open(context, source, &dialect);
}

const cb_format cb_format_matlab = {.name = "MATLAB v7.3",
                                    .has_datasets = true,
                                    .recognise = recognise,
                                    .open = open_matlab,
                                    .read = cb_hdf5_read};
