#include "data/formats/hdf5_names.h"

/* NULL unless the attribute is such a list, of at least one name. */
static char **read_names(hid_t object, const char *key, cb_pool *pool, size_t *count) {
    const hid_t attribute = H5Aopen(object, key, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const hid_t stored = H5Aget_type(attribute);
    const hid_t type = H5Tcopy(stored); /* to be given room for a final zero */
    char **names = NULL;
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
        H5Sget_simple_extent_npoints(space) > 0) {
        *count = (size_t)H5Sget_simple_extent_npoints(space);
        const size_t size = H5Tget_size(type) + 1;
        char *texts = cb_pool_take(pool, *count, size);
        const bool is_read = texts != NULL && H5Tset_size(type, size) >= 0 &&
                             H5Tset_strpad(type, H5T_STR_NULLTERM) >= 0 &&
                             H5Aread(attribute, type, texts) >= 0;
        names = is_read ? CB_TAKE(pool, char *, *count) : NULL;
        for (size_t i = 0; names != NULL && i < *count; i++) {
            names[i] = texts + i * size;
        }
    }
    H5Tclose(type);
    H5Tclose(stored);
    H5Sclose(space);
    H5Aclose(attribute);
    return names;
}

cb_status cb_hdf5_find_names(cb_context *context, cb_source *source, hid_t object) {
    size_t count = 0;
    char **names = read_names(object, "column_names", &source->pool, &count);
    if (names != NULL && count == (size_t)source->columns) {
        source->names = names;
        source->is_table = true;
    }
    names = read_names(object, "class_names", &source->pool, &count);
    if (names != NULL && source->is_y && source->has_categories && source->columns == 1) {
        source->classes = (cb_names){(const char *const *)names, count};
    }
    return cb_pool_check(context, &source->pool, "the names of the columns and classes");
}
