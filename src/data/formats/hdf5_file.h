/* What the readers of HDF5 and of MATLAB v7.3 share. Every rank opens the file for itself with the
 * serial library, so only what says so is collective. */
#ifndef CB_DATA_FORMATS_HDF5_FILE_H
#define CB_DATA_FORMATS_HDF5_FILE_H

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

/* Whether the head has HDF5's signature, at the start or behind a user block. */
bool cb_hdf5_has_signature(const char *head, size_t size);

/* A format's `open`: picks the variable that the user named, or the only one that can be meant. */
cb_status cb_hdf5_open(cb_context *context, cb_source *source, const cb_hdf5_dialect *dialect);

/* A format's `read`. Collective. */
cb_status cb_hdf5_read(cb_context *context, cb_source *source, cb_sink *sink);

/* Fails with the innermost cause on HDF5's error stack, so call it straight after the failure. */
cb_status cb_hdf5_fail(cb_context *context, const cb_source *source);

/* In hdf5_dataset.c. */

/* A dialect's `inspect` for plain datasets. */
const char *cb_hdf5_inspect(hid_t object, cb_variable *variable);

/* Reads an attribute that is a string, of fixed length or not; "" if there is none. */
cb_phrase cb_hdf5_text(hid_t object, const char *name);

/* Reads the sink's rows. */
cb_status cb_hdf5_read_dense(cb_context *context, const cb_source *source, hid_t dataset,
                             cb_sink *sink);

/* In hdf5_storage.c. Refuses a dataset with a missing filter or a missing virtual source, and warns
 * of parts that were never written. */
cb_status cb_hdf5_check(cb_context *context, const cb_source *source, hid_t dataset);

/* In hdf5_names.c. Gives the source the names that its dataset or sparse group has, if any. */
cb_status cb_hdf5_find_names(cb_context *context, cb_source *source, hid_t object);

/* In hdf5_sparse.c. */

/* Sets the type and the lengths of a variable that has its `parts`. Returns as `inspect` does. */
const char *cb_hdf5_inspect_parts(hid_t group, cb_variable *variable);

cb_status cb_hdf5_open_sparse(cb_context *context, cb_source *source, hid_t group);

/* Collective. */
cb_status cb_hdf5_read_sparse(hid_t group, cb_sink *sink);

/* In netcdf.c. */

/* Finds the chosen dataset's packing, and widens the source's type for it. */
void cb_packing_find(cb_source *source, hid_t dataset);

/* In place, on values of the source's type. */
void cb_unpack(const cb_source *source, void *values, size_t count);

#endif
