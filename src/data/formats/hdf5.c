/* HDF5: any numeric dataset, with one row for each first index, and SciPy's CSR and CSC as groups,
 * the way AnnData, h5sparse and 10x Genomics write them. */
#include "data/formats/hdf5_file.h"
#include "data/formats/hdf5_sparse.h"

#include <string.h>

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    return cb_hdf5_has_signature(head, size);
}

static bool has(hid_t group, const char *name) {
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

/* The shape is an attribute or a dataset. */
static bool read_shape(hid_t group, uint64_t shape[2]) {
    const char *name = H5Aexists(group, "shape") > 0 ? "shape" : "h5sparse_shape";
    const hid_t attribute = H5Aopen(group, name, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(group, "shape", H5P_DEFAULT);
    const hid_t space = attribute >= 0 ? H5Aget_space(attribute) : H5Dget_space(dataset);
    const bool is_read = H5Sget_simple_extent_npoints(space) == 2 &&
                         (attribute >= 0 ? H5Aread(attribute, H5T_NATIVE_UINT64, shape)
                                         : H5Dread(dataset, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL,
                                                   H5P_DEFAULT, shape)) >= 0;
    H5Sclose(space);
    H5Dclose(dataset);
    H5Aclose(attribute);
    return is_read;
}

static const char *inspect(hid_t object, cb_variable *variable) {
    if (H5Iget_type(object) != H5I_GROUP || !has(object, "indptr")) {
        return cb_hdf5_inspect(object, variable);
    }
    static const char *const parts[] = {"data", "indices", "indptr"};
    *variable = (cb_variable){.extents.count = 2, .parts = parts};
    const char *kind = cb_hdf5_inspect_parts(object, variable);
    if (kind != NULL || !read_shape(object, variable->extents.sizes)) {
        return kind != NULL ? kind : "a sparse matrix without the attribute 'shape'";
    }
    static const char *const keys[] = {"encoding-type", "h5sparse_format", "format"};
    cb_phrase stated = {""};
    for (size_t i = 0; i < CB_LENGTH(keys) && stated.text[0] == '\0'; i++) {
        stated = cb_hdf5_text(object, keys[i]);
    }
    cb_sparse *sparse = &variable->sparse;
    sparse->layout =
        cb_sparse_find_layout(stated.text, variable->extents.sizes, sparse->lengths[CB_OUTER]);
    return sparse->layout <= CB_CSC
               ? NULL
               : "a sparse matrix whose attribute 'format' must say csr or csc";
}

/* Whatever other matrices an AnnData file has were derived from X. */
static const char *usual_name(hid_t file) {
    const bool is_anndata = strcmp(cb_hdf5_text(file, "encoding-type").text, "anndata") == 0 ||
                            (has(file, "X") && has(file, "obs") && has(file, "var"));
    return is_anndata ? "X" : NULL;
}

static cb_status open_hdf5(cb_context *context, cb_source *source) {
    static const cb_hdf5_dialect dialect = {
        .noun = "dataset", .inspect = inspect, .usual_name = usual_name};
    return cb_hdf5_open(context, source, &dialect);
}

const cb_format cb_format_hdf5 = {.name = "HDF5",
                                  .has_datasets = true,
                                  .recognise = recognise,
                                  .open = open_hdf5,
                                  .read = cb_hdf5_read};
