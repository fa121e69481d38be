/* An object in an HDF5 file: what it holds, its attributes, and why it cannot be read. Every rank
 * opens the file for itself with the serial library, so nothing here is collective. */
#ifndef CB_DATA_FORMATS_HDF5_OBJECT_H
#define CB_DATA_FORMATS_HDF5_OBJECT_H

#include "data/formats/array.h"
#include "data/formats/sparse.h"

#include <hdf5.h>

/* A numeric array in a file, as its format sees it. */
typedef struct cb_variable {
    cb_extents extents; /* rows first */
    cb_number_type number;
    const char *const *parts; /* the datasets in a sparse matrix's group; NULL if it is dense */
    cb_sparse sparse;
} cb_variable;

/* NetCDF's packing: a stored value x stands for x * scale + offset, or marks a missing one. */
typedef struct cb_packing {
    bool applies;
    double wrap; /* added to a negative value, where the type only passes for signed */
    double scale;
    double offset;
    double marks[8];
    size_t mark_count;
} cb_packing;

/* Where the formats differ. */
typedef struct cb_hdf5_dialect {
    const char *noun;   /* "dataset" */
    bool is_transposed; /* rows lie along the last dimension */

    /* Fills `variable` and returns NULL, or else says what the object is: "text". */
    const char *(*inspect)(hid_t object, cb_variable *variable);

    /* Whether a path belongs to the format's own bookkeeping; may be NULL. */
    bool (*is_hidden)(const char *path);

    /* The name of X, where the kind of file has a rule for it, or else NULL; may be NULL. */
    const char *(*usual_name)(hid_t file);
} cb_hdf5_dialect;

/* A source's state. */
typedef struct cb_hdf5_choice {
    const cb_hdf5_dialect *dialect;
    const char *name;
    cb_variable variable;
    cb_packing packing;
} cb_hdf5_choice;

/* Fails with the innermost cause on HDF5's error stack, so call it straight after the failure. */
cb_status cb_hdf5_fail(cb_context *context, const cb_source *source);

/* A dialect's `inspect` for plain datasets. */
const char *cb_hdf5_inspect(hid_t object, cb_variable *variable);

/* Reads an attribute that is a string, of fixed length or not; "" if there is none. */
cb_phrase cb_hdf5_text(hid_t object, const char *name);

#endif
