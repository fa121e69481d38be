#include "data/formats/hdf5_storage.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_VIRTUAL = 8
};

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

static void try_place(hid_t *file, const char *folder, size_t length, const char *name,
                      hid_t access) {
    char path[2 * PATH_MAX] = "";
    cb_text_append(path, sizeof path, "%.*s%s%s", (int)length, folder, length > 0 ? "/" : "", name);
    *file = *file >= 0 ? *file : H5Fopen(path, H5F_ACC_RDONLY, access);
}

/* Opens a source of a virtual dataset, as and where HDF5 does: at an absolute name as it stands,
 * in the folders of HDF5_VDS_PREFIX, beside the dataset's own file, and in the working directory.
 */
static hid_t open_virtual_source(hid_t dataset, const char *name) {
    const hid_t own = H5Iget_file_id(dataset);
    if (strcmp(name, ".") == 0) {
        return own;
    }
    const hid_t access = H5Fget_access_plist(own);
    hid_t file = H5I_INVALID_HID;
    if (name[0] == '/') {
        try_place(&file, "", 0, name, access);
        name = basename(name);
    }
    const char *prefixes = getenv("HDF5_VDS_PREFIX");
    for (const char *at = prefixes; at != NULL && *at != '\0'; at += strspn(at, ":")) {
        try_place(&file, at, strcspn(at, ":"), name, access);
        at += strcspn(at, ":");
    }
    char folder[PATH_MAX] = "";
    H5Fget_name(dataset, folder, sizeof folder);
    const size_t length = (size_t)(basename(folder) - folder);
    if (prefixes != NULL && strncmp(prefixes, "${ORIGIN}", strlen("${ORIGIN}")) == 0) {
        folder[length] = '\0';
        cb_text_append(folder, sizeof folder, ".%s", prefixes + strlen("${ORIGIN}"));
        try_place(&file, folder, strlen(folder), name, access);
    }
    try_place(&file, folder, length, name, access);
    try_place(&file, "", 0, name, access);
    H5Pclose(access);
    H5Fclose(own);
    return file;
}

#if H5_VERSION_GE(1, 10, 7)
/* The share of the values that are in no mapping, or in no chunk that was written. */
static double share_absent(hid_t dataset, hid_t properties, hid_t space, size_t mappings) {
    hsize_t sizes[H5S_MAX_RANK];
    hsize_t chunk[H5S_MAX_RANK];
    hsize_t written = 0;
    const int dimensions = H5Sget_simple_extent_dims(space, sizes, NULL);
    if (H5Pget_chunk(properties, H5S_MAX_RANK, chunk) == dimensions &&
        H5Dget_num_chunks(dataset, space, &written) >= 0) {
        double share = (double)written;
        for (int d = 0; d < dimensions; d++) {
            share /= ceil((double)sizes[d] / (double)chunk[d]);
        }
        return share < 1 - 1e-12 ? 1 - share : 0;
    }
    if (H5Pget_layout(properties) != H5D_VIRTUAL) {
        return H5Dget_storage_size(dataset) == 0 && H5Pget_external_count(properties) == 0;
    }
    /* A mapping of everything, or one without end, cannot be taken away and leaves no gap. */
    const hsize_t origin[H5S_MAX_RANK] = {0};
    bool has_gaps = H5Sselect_hyperslab(space, H5S_SELECT_SET, origin, NULL, sizes, NULL) >= 0;
    for (size_t i = 0; i < mappings && has_gaps; i++) {
        const hid_t mapped = H5Pget_virtual_vspace(properties, i);
        has_gaps = H5Sget_select_npoints(mapped) > 0 &&
                   H5Smodify_select(space, H5S_SELECT_NOTB, mapped) >= 0;
        H5Sclose(mapped);
    }
    return has_gaps
               ? (double)H5Sget_select_npoints(space) / (double)H5Sget_simple_extent_npoints(space)
               : 0;
}
#else
#define share_absent(...) 0
#endif

static void warn_of_gaps(cb_context *context, hid_t dataset, hid_t properties, size_t mappings) {
    const hid_t space = H5Dget_space(dataset);
    const double share = H5Sget_simple_extent_npoints(space) > 0
                             ? share_absent(dataset, properties, space, mappings)
                             : 0;
    H5Sclose(space);
    if (share > 0) {
        char path[PATH_MAX] = "";
        char name[CB_NOTE_SIZE] = "";
        H5Fget_name(dataset, path, sizeof path);
        H5Iget_name(dataset, name, sizeof name);
        cb_warn(context, "unwritten_values",
                "%s: about %.3g%% of '%s' was never written%s, and is read as HDF5's fill value; "
                "check that whatever wrote it finished",
                path, 100 * share, name, mappings > 0 ? " or mapped to a source" : "");
    }
}

static cb_status check_storage(cb_context *context, const cb_source *source, hid_t dataset,
                               int depth);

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
    if (status == CB_OK && context->rank == 0) {
        warn_of_gaps(context, dataset, properties, parts);
    }
    H5Pclose(properties);
    return status;
}

cb_status cb_hdf5_check(cb_context *context, const cb_source *source, hid_t dataset) {
    return check_storage(context, source, dataset, 0);
}
