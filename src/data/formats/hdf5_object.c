#include "data/formats/hdf5_object.h"

#include "archive/layout.h"

#include <string.h>

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0 && error->desc != NULL) {
        cb_text_append(cause, CB_NOTE_SIZE, ": %s", error->desc);
    }
    return 0;
}

cb_status cb_hdf5_fail(cb_context *context, const cb_source *source) {
    char cause[CB_NOTE_SIZE] = "";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    if (strstr(cause, "version") != NULL) {
        return cb_fail(
            context, CB_ERROR_INPUT,
            "%s seems to be written by a newer HDF5 than the %d.%d that critbatch was "
            "built with%s; write it again without libver='latest', or build with a newer one",
            source->path, H5_VERS_MAJOR, H5_VERS_MINOR, cause);
    }
    return cb_fail(context, CB_ERROR_INPUT,
                   "%s is damaged, incomplete or still being written; HDF5 cannot read it%s",
                   source->path, cause);
}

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

cb_phrase cb_hdf5_text(hid_t object, const char *name) {
    cb_phrase text = {""};
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute);
    char *held = NULL;
    if (H5Tis_variable_str(type) > 0 && cb_read_attribute(object, name, type, &held)) {
        text = cb_phrase_of("%s", held != NULL ? held : "");
        H5free_memory(held);
    } else if (H5Tget_class(type) == H5T_STRING && H5Tget_size(type) < sizeof text.text) {
        cb_read_attribute(object, name, type, text.text);
    }
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}
